package starter

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/arm"
	"toolfit/internal/harness/evals"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/surface"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// This file makes an arm with the user's skills and one without. For a program that has no skill, it drafts one.

// looksAround are the programs without which an agent cannot find the files that it is given.
var looksAround = []string{"ls", "cat", "mkdir"}

func (d *draft) addSkills(ctx context.Context, dirs []string) error {
	skills, err := d.readSkills(dirs)
	if err != nil {
		return err
	}

	var names, paths, allowed, scripts []string
	for _, skill := range skills {
		names = append(names, skill.Name)
		paths = append(paths, d.pathFor(skill.Dir))
		allowed = slices.Concat(allowed, looksAround, programsUsedBy(skill))
		scripts = append(scripts, sortedKeys(arm.ScriptsOf(skill))...)
		if err := d.addEvals(skill); err != nil {
			return err
		}
	}

	program := ""
	if d.CLI != "" {
		if program, err = d.addProgram(); err != nil {
			return err
		}
		allowed = append(allowed, program)
	}
	if len(skills) == 0 && program == "" {
		return nil
	}
	if len(skills) == 0 {
		if d.files[path.Join("skills", program, skillfile.Name)], err = draftSkill(ctx, program, d.CLI); err != nil {
			return err
		}
		names = []string{program}
		paths = []string{path.Join("skills", program)}
		d.note("The skill in skills/%s is a draft from the program's help. Add examples of your own tasks to it.", program)
	}

	env := d.programsEnv(program)
	d.addArm("skill", "With the skill. A program that is not allowed here counts as leaving the surface.",
		"skill: "+yamlfile.Flow(paths)+"\n"+shellOf(slices.Concat(allowed, scripts))+env)
	d.addArm("no-skill", "The same programs without it.", shellOf(allowed)+env)
	d.subjects = append(d.subjects, "with and without the skill "+phrase.Series(names))
	d.addSkillExample(names[0], program)
	return nil
}

func shellOf(allowed []string) string {
	return "shell: {allow: " + yamlfile.Flow(slices.Compact(slices.Sorted(slices.Values(allowed)))) + "}\n"
}

// readSkills leaves out those that an arm would refuse, unless nothing else is left.
func (d *draft) readSkills(dirs []string) (skills []*skillfile.Skill, err error) {
	for _, dir := range dirs {
		skill, readErr := skillfile.Read(dir)
		switch {
		case readErr != nil:
			err = readErr
			d.note("Left out: %v", readErr)
		case slices.ContainsFunc(skills, func(other *skillfile.Skill) bool { return other.Name == skill.Name }):
			d.note("Left out: %s, since another skill is named %s too.", dir, skill.Name)
		default:
			skills = append(skills, skill)
		}
	}

	if len(skills) == 0 && d.CLI == "" && d.armNames == nil {
		return nil, err
	}
	return skills, nil
}

func (d *draft) addEvals(skill *skillfile.Skill) error {
	sets, err := evals.Find(skill.Dir)
	if err != nil {
		return err
	}

	for _, set := range sets {
		d.note("%s gives %s.", set.Name, phrase.Count(len(set.Cases), "task"))
	}
	if sets != nil {
		d.evals = append(d.evals, d.pathFor(skill.Dir))
	}
	return nil
}

// addProgram returns the name by which the shell knows the program of --cli.
func (d *draft) addProgram() (string, error) {
	found, err := exec.LookPath(d.CLI)
	name := filepath.Base(d.CLI)
	switch {
	case err != nil && strings.Contains(d.CLI, " "):
		return "", usererror.Errorf("--cli takes a program's name or path, with no arguments")
	case err != nil:
		return "", usererror.Errorf("--cli: there is no program %s that can be run; install it, or give its path", d.CLI)
	case strings.Contains(name, " "):
		return "", usererror.Errorf("--cli: a shell cannot call %q by its bare name; make a link to it without a space", name)
	case name != d.CLI:
		found, _ = filepath.Abs(found)
		d.programs[name] = experiment.Program{Any: []string{found}}
	}
	return name, nil
}

// programsEnv returns the arms' key env, or "".
func (d *draft) programsEnv(program string) string {
	if len(d.env) == 0 || program == "" && d.MCP != "" {
		return ""
	}

	entry := mcpconfig.Entry{Env: d.env}.ReplaceSecrets(func(secret mcpconfig.Secret) string {
		return d.variableFor("the shell", experiment.Borrowed{}, secret)
	})
	return fmt.Sprintf("env: %s  # The model can read these.\n", yamlfile.Flow(entry.Env))
}

var (
	shellBlock   = lazyregexp.New("(?ms)^\\s*```+ *(?:sh|bash|shell|zsh|console)\\b[^\\n]*\\n(.*?)^\\s*```")
	interpreters = map[string]string{".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "bash", ".rb": "ruby"}
	// neverAllowed would make a surface of everything, or cannot work in a trial.
	neverAllowed = []string{"sudo", "su", "env", "xargs", "docker", "apt", "apt-get", "brew"}
)

// programsUsedBy returns those of this machine that a skill's examples and scripts need.
func programsUsedBy(skill *skillfile.Skill) []string {
	var names []string
	for _, block := range shellBlock.FindAllStringSubmatch(skill.Body, -1) {
		// A block may not parse as a whole, for the sake of a <placeholder>.
		for line := range strings.Lines(block[1]) {
			command, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "$ "), "<")
			names = append(names, surface.Programs(command)...)
		}
	}
	_ = fs.WalkDir(os.DirFS(skill.Dir), "scripts", func(name string, _ fs.DirEntry, _ error) error {
		names = append(names, interpreters[filepath.Ext(name)])
		return nil
	})

	return slices.DeleteFunc(names, func(name string) bool {
		_, err := exec.LookPath(name)
		isThere := err == nil || name == "cd"
		return !isThere || strings.Contains(name, "/") || slices.Contains(neverAllowed, name)
	})
}
