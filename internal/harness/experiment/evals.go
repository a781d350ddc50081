package experiment

import (
	"fmt"
	"os"
	"strconv"

	"toolfit/internal/harness/evals"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/suggest"
)

// This file makes tasks of the evals and trigger sets that the key evals names.

func (e *Experiment) loadEvals() error {
	for i, written := range e.Evals {
		key := []string{"evals", strconv.Itoa(i)}
		sets, err := e.readSets(written, key)
		if err != nil {
			return err
		}

		for _, set := range sets {
			if err := e.addSet(set, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Experiment) locate(path string) string {
	home, _ := os.UserHomeDir()
	variables := e.NewVariables()
	variables.Values["experiment.dir"] = e.Dir
	filled, _ := variables.Expand(path) // one that is not set leads to no file
	return surface.Locate(filled, e.Dir, home)
}

func (e *Experiment) readSets(written string, key []string) (sets []*evals.Set, err error) {
	path := e.locate(written)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, e.At(key, "there is no %s; name a skill's folder, or a file of evals", path)
	case !info.IsDir():
		set, err := evals.Read(path)
		return []*evals.Set{set}, err
	}

	for _, skill := range skillfile.Find(path) {
		found, err := evals.Find(skill)
		if err != nil {
			return nil, err
		}
		sets = append(sets, found...)
	}
	if sets == nil {
		return nil, e.At(key, "no skill in %s has evals/evals.json or a trigger set", path)
	}
	return sets, nil
}

func (e *Experiment) addSet(set *evals.Set, key []string) error {
	for _, skipped := range set.Skipped {
		e.Warnings = append(e.Warnings, skipped.Error())
	}

	withSkill, known := e.armsWithSkill(set.Skill)
	for _, c := range set.Cases {
		// Authors repeat ids, and a skill may have several sets.
		name := c.Name
		for n := 2; e.hasTaskLike(c.Name); n++ {
			c.Name = fmt.Sprintf("%s.%d", name, n)
		}
		t, err := task.FromEval(set, c)
		if err != nil {
			return err
		}

		if t.Trigger != nil && withSkill == nil {
			return e.At(key, "%s is a trigger set for the skill %q, which no arm has; %s",
				set.Path, set.Skill, suggest.Clause(set.Skill, known))
		}
		if t.Trigger != nil {
			t.Arms = withSkill
		}
		e.Tasks = append(e.Tasks, t)
	}
	return nil
}

// armsWithSkill also returns the names of all the arms' skills.
func (e *Experiment) armsWithSkill(name string) (arms, known []string) {
	for _, arm := range e.Order {
		for _, written := range arm.Skill {
			for _, dir := range skillfile.Find(skillfile.DirOf(e.locate(written))) {
				skill, err := skillfile.Read(dir)
				if err != nil {
					continue // the arm says so when it is installed
				}

				known = append(known, skill.Name)
				if skill.Name == name {
					arms = append(arms, arm.Name)
				}
			}
		}
	}
	return arms, known
}
