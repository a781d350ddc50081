package preflight

import (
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

// CheckWatched returns an error if a task asks about a skill or a tool that none of the arms offers.
func CheckWatched(tasks []*task.Task, arms []*Examined) error {
	var skills, tools []string
	for _, arm := range arms {
		if !arm.Found.Ran() {
			return nil // it may be the one that has it
		}
		skills = append(skills, arm.abilities.Skills...)
		tools = append(tools, arm.abilities.Tools...)
	}

	for _, t := range tasks {
		for _, watched := range t.Watched {
			name, known := watched.Tool, tools
			if watched.Skill != "" {
				name, known = watched.Skill, skills
			}
			if !slices.Contains(known, name) {
				known = slices.Compact(slices.Sorted(slices.Values(known)))
				return watched.At(fmt.Errorf("no arm offers %s; %s", watched.Ability, suggest.Clause(name, known)))
			}
		}
	}
	return nil
}
