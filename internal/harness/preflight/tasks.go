package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
	"toolfit/internal/support/suggest"
)

// This file holds the names in the tasks against what the arms really have, before anything is paid for.

// checkTasks is for the tasks that have the same variables as the one that a trial was set up with, and so the same servers.
func (e *Examined) checkTasks(ctx context.Context, started *trial.Trial, tasks []*task.Task, like *task.Task) error {
	offered, err := started.Offered(ctx)
	if err != nil {
		return err
	}
	e.abilities.Skills = append(e.abilities.Skills, offered.Skills...)
	e.abilities.Tools = append(e.abilities.Tools, offered.Tools...)

	for _, t := range tasks {
		if !t.CallsTools || !t.RunsOn(e.Settings.Name) || !maps.Equal(t.Vars, like.Vars) {
			continue
		}
		catalog, err := started.Catalog(ctx)
		if err != nil {
			return err
		}
		if err := t.CheckCalls(catalog); err != nil {
			return err
		}
	}
	return nil
}

// Unoffered returns a user's error for each skill or tool that a task asks about and none of the arms offers.
func Unoffered(tasks []*task.Task, arms []*Examined) (mistakes []error) {
	var skills, tools []string
	for _, arm := range arms {
		skills = append(skills, arm.abilities.Skills...)
		tools = append(tools, arm.abilities.Tools...)
	}

	for _, t := range tasks {
		for _, watched := range t.Watched {
			name := cmp.Or(watched.Skill, watched.Tool)
			known := tools
			if watched.Skill != "" {
				known = skills
			}

			if !slices.Contains(known, name) {
				known = slices.Compact(slices.Sorted(slices.Values(known)))
				why := fmt.Errorf("no arm here offers %s, so this tests nothing; %s", watched.Ability, suggest.Clause(name, known))
				mistakes = append(mistakes, watched.At(why))
			}
		}
	}
	return mistakes
}
