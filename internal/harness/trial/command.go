package trial

import (
	"context"
	"encoding/json"
	"slices"

	"toolfit/internal/harness/mcpcli"
	"toolfit/internal/harness/task"
)

// A commandActor plays a solution's calls of a server that its arm offers as a command.
// So one solution serves every arm that is made from a server.
type commandActor struct {
	task.Actor
	ctx   context.Context
	trial *Trial

	skillsLoaded []string
}

// Do runs the command for each such call. Like a model, it first loads the skill that is named after the command.
func (a *commandActor) Do(steps ...task.Step) ([]task.Outcome, error) {
	steps = slices.Clone(steps)
	for i, step := range steps {
		var err error
		switch step.Action {
		case task.Skill:
			a.skillsLoaded = append(a.skillsLoaded, step.Subject)
		case task.Call:
			steps[i], err = a.asCommand(step)
		}
		if err != nil {
			return nil, err
		}
	}
	return a.Actor.Do(steps...)
}

func (a *commandActor) asCommand(step task.Step) (task.Step, error) {
	catalog, err := a.trial.Catalog(a.ctx)
	if err != nil {
		return step, err
	}
	server, tool, err := task.FindTool(catalog, step.Subject)
	if err != nil && !a.trial.Settings.OffersMCP() {
		return step, err
	}
	if err != nil || a.trial.Settings.MCP[server].CLI == "" {
		return step, nil
	}

	command := a.trial.Settings.MCP[server].CLI
	if slices.Contains(a.trial.Surface.Skills, command) && !slices.Contains(a.skillsLoaded, command) {
		if _, err := a.Do(task.Step{Action: task.Skill, Subject: command}); err != nil {
			return step, err
		}
	}

	line := mcpcli.Tools(catalog[server]).CommandLine(command, tool, json.RawMessage(step.Content))
	return task.Step{Action: task.Shell, Subject: line}, nil
}
