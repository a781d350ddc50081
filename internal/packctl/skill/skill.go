// Package skill writes a pack as an Agent Skill: instructions, the pack, the
// program, and Claude Code's permission rules for them.
package skill

import (
	"os"
	"path/filepath"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// Rules is the file, in a skill's folder, with the permission rules.
const Rules = "claude-settings.json"

// What else a skill's folder holds.
const (
	instructionsFile = "SKILL.md"
	packFolder       = "pack"
	scriptsFolder    = "scripts"
)

// Options say what skill to write.
type Options struct {
	Pack   string // the pack's folder
	Out    string // the skill's folder, whose name is the skill's
	Target string // optional: a file for the skill to name and the rules to guard
	Binary string // the packctl to ship
	Store  review.Store
	Force  bool // replace a skill that packctl wrote in Out
}

// The form of a skill's name, which the Agent Skills format sets.
var validName = lazyregexp.New(`^[a-z0-9]+(-[a-z0-9]+)*$`)

const maxName = 64

// Write writes the skill.
func Write(o Options) error {
	p, err := pack.Load(o.Pack, pack.Options{})
	if err != nil {
		return err
	}

	out, _ := filepath.Abs(o.Out)
	name := filepath.Base(out)
	if !validName.MatchString(name) || len(name) > maxName {
		return usererror.Errorf("a skill is named after its folder, "+
			"so --out must end in small letters, digits and hyphens, like install-%s", p.Name)
	}
	if !mayWriteTo(out, o.Force) {
		return cli.Refusal(o.Out + " is not empty. Name a new folder; " +
			"or, to replace a skill that packctl wrote there, add --force.")
	}

	// It is made beside its place, since the pack or the program may come from the skill that it replaces.
	if err := os.MkdirAll(filepath.Dir(out), 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(out), ".packctl-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	if err := build(staging, out, p, o); err != nil {
		return err
	}
	return moveIntoPlace(staging, out)
}

// mayWriteTo reports whether a folder is empty or, with force, holds a skill that packctl wrote.
func mayWriteTo(dir string, force bool) bool {
	entries, _ := os.ReadDir(dir)
	if len(entries) == 0 {
		return true
	}

	_, err := os.Stat(filepath.Join(dir, Rules))
	return force && err == nil
}

// build writes, into staging, the skill that is to stand in out.
func build(staging, out string, p *pack.Pack, o Options) error {
	program := "packctl"
	if strings.HasSuffix(o.Binary, ".exe") {
		program += ".exe"
	}
	target := o.Target
	if target != "" {
		target, _ = filepath.Abs(target)
	}
	store, _ := filepath.Abs(string(o.Store))

	if err := copyFile(o.Binary, filepath.Join(staging, scriptsFolder, program), 0o777); err != nil {
		return err
	}
	if err := copyPack(p, o.Pack, filepath.Join(staging, packFolder)); err != nil {
		return err
	}

	text := instructions(p, filepath.Base(out), program, target)
	if err := os.WriteFile(filepath.Join(staging, instructionsFile), []byte(text), 0o666); err != nil {
		return err
	}
	rules := permissionRules(filepath.Join(out, scriptsFolder, program), store, target)
	return os.WriteFile(filepath.Join(staging, Rules), rules, 0o666)
}

// moveIntoPlace replaces the parts of a skill, and leaves whatever else a person has put beside them.
func moveIntoPlace(staging, out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}

	for _, name := range []string{scriptsFolder, packFolder, instructionsFile, Rules} {
		place := filepath.Join(out, name)
		if err := os.RemoveAll(place); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(staging, name), place); err != nil {
			return err
		}
	}
	return nil
}
