package arm

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/support/skillfile"
)

// scriptFolders are where in a skill its programs may be.
var scriptFolders = []string{".", "bin", "scripts"}

func (a *Arm) readSkills() error {
	e := a.Experiment()
	dirs, err := experiment.Fill(e, a.Variables(), a.Settings.Skill, a.Settings.Key("skill")...)
	if err != nil {
		return err
	}

	for i, dir := range dirs {
		key := a.Settings.Key("skill", strconv.Itoa(i))
		dir = skillfile.DirOf(absolute(dir, e.Dir))
		found := slices.DeleteFunc(skillfile.Find(dir), func(skill string) bool {
			_, err := os.Stat(filepath.Join(skill, skillfile.Name))
			return err != nil
		})
		if len(found) == 0 {
			return e.At(key, "there is no SKILL.md in %s; name a skill's folder", dir)
		}

		for _, folder := range found {
			if err := a.addSkill(folder, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *Arm) addSkill(dir string, key []string) error {
	skill, err := skillfile.Read(dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(a.Skills, func(other *skillfile.Skill) bool { return other.Name == skill.Name }) {
		return a.Experiment().At(key, "the arm has two skills named %s; give each its own arm", skill.Name)
	}

	a.Skills = append(a.Skills, skill)
	a.findScripts(skill)
	return nil
}

func (a *Arm) findScripts(skill *skillfile.Skill) {
	for name, inSkill := range ScriptsOf(skill) {
		a.Scripts[name] = filepath.Join(skill.Name, inSkill)
		a.AgentMounts.AddInterpreter(filepath.Join(skill.Dir, inSkill))
	}
}

// ScriptsOf returns the programs that a skill brings, each with its path in the skill.
func ScriptsOf(skill *skillfile.Skill) map[string]string {
	scripts := map[string]string{}
	for _, folder := range scriptFolders {
		entries, _ := os.ReadDir(filepath.Join(skill.Dir, folder))
		for _, entry := range entries {
			path, _ := filepath.Abs(filepath.Join(skill.Dir, folder, entry.Name()))
			if _, err := exec.LookPath(path); err == nil && entry.Name() != skillfile.Name {
				scripts[entry.Name()] = filepath.Join(folder, entry.Name())
			}
		}
	}
	return scripts
}
