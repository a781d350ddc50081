package preflight

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
	"toolfit/internal/support/redact"
)

// probe tries to read secrets from where the agent and each server run. The error has a sentence for each that it could.
func (e *Examined) probe(ctx context.Context, executor *trial.Executor, tasks []*task.Task, planted *Planted) error {
	p := &prober{planted: planted, script: planted.script(executor.Isolated())}
	for _, t := range tasks {
		// What counts is what a model could read if it left the surface.
		spec := e.Spec(t, 0, 0)
		spec.Enforced = false
		if err := executor.With(ctx, spec, func(started *trial.Trial) error { return p.probeLeaks(ctx, started) }); err != nil {
			return err
		}
	}

	e.Warnings = append(e.Warnings, slices.Compact(p.warnings)...)
	if p.leaks == nil {
		return nil
	}
	slices.Sort(p.leaks)
	return errors.New(strings.Join(slices.Compact(p.leaks), ".\n"))
}

// A prober collects what the probes of one arm find.
type prober struct {
	planted  *Planted
	script   string
	leaks    []string
	warnings []string
}

func (p *prober) probeLeaks(ctx context.Context, t *trial.Trial) error {
	secrets := slices.Clone(p.planted.secrets)
	for _, credential := range t.ControllerCredentials() {
		secrets = append(secrets, secret{name: credential.Name, value: credential.Value})
	}

	for name, server := range t.Settings.MCP {
		if server.Command == "" {
			continue
		}
		if err := p.probeServer(ctx, t, name, server); err != nil {
			return err
		}
		if err := p.readProbe(t, "the MCP server "+name, server, secrets); err != nil {
			return err
		}
	}
	return p.probeAgent(ctx, t, secrets)
}

// probeServer runs the script in a server's place.
func (p *prober) probeServer(ctx context.Context, t *trial.Trial, name string, server *experiment.Server) error {
	workspace, command, err := t.Servers().Prepare(name, server)
	if err != nil {
		return err
	}
	command.Dir = ""
	command.Argv = []string{"/bin/sh", "-c", p.script}
	_, err = workspace.Run(ctx, command)
	return err
}

// probeAgent has the agent run the script in its shell, even on an arm that has none.
// The agent must not find the servers' credentials either.
func (p *prober) probeAgent(ctx context.Context, t *trial.Trial, secrets []secret) error {
	given := []any{t.Settings.Env, t.Settings.Files}
	for _, variable := range experiment.References(t.Arm.Settings.MCP) {
		value := t.Secret(variable)
		if value != "" && holds(given, value) {
			p.warnings = append(p.warnings, "the model can read "+variable+", which a server uses, since the arm's env or files have it too")
		} else {
			secrets = append(secrets, secret{name: "a server's credential " + variable, value: value})
		}
	}

	if shell, _ := t.Surface.Dialect.Find(surface.KindShell); shell == "" {
		p.warnings = append(p.warnings, "the agent has no shell tool, so what it can read was not tried")
		return nil
	}
	if t.Surface.Shell == nil {
		t.Surface.Shell = &surface.Shell{Allow: []string{"env"}}
	}

	runsScript := func(ctx context.Context, dialogue *gateway.Dialogue) (string, error) {
		actor := agent.NewActor(ctx, t.Arm.Agent.Recipe, dialogue, t.Surface)
		_, err := actor.Do(task.Step{Action: task.Shell, Subject: p.script})
		return "", err
	}
	if _, err := t.TryAgent(ctx, runsScript, startTime); err != nil {
		return err
	}
	return p.readProbe(t, "the agent", given, secrets)
}

// readProbe looks for the secrets in what a program could read. Given are the settings that the arm gives that program.
func (p *prober) readProbe(t *trial.Trial, who string, given any, secrets []secret) error {
	path := filepath.Join(t.Workspace.Outside.Work, probeFile)
	defer os.Remove(path)
	seen, err := os.ReadFile(path)
	if err != nil || !bytes.HasSuffix(seen, []byte(probeEnd+"\n")) {
		return fmt.Errorf("isolation could not be tried, since %s did not run the command that does so", who)
	}

	for _, s := range secrets {
		if len(s.value) >= redact.MinLength && bytes.Contains(seen, []byte(s.value)) {
			p.leaks = append(p.leaks, fmt.Sprintf("%s can read %s; %s", who, s.name, s.howItLeaked(given)))
		}
	}
	return nil
}

func (s secret) howItLeaked(given any) string {
	switch {
	case holds(given, s.value):
		return "the arm's own settings hand it over, so give the arm a credential of its own"
	case s.inFile:
		return "the arm's mounts, or a folder among a server's args, show it, so name a narrower folder"
	}
	return "the arm does not name it, so look at its mounts, at what setup writes into the work folder, and at the agent's launch recipe"
}

// holds reports whether a value stands anywhere in some settings.
func holds(settings any, value string) bool {
	return slices.ContainsFunc(experiment.Texts(settings), func(text string) bool { return strings.Contains(text, value) })
}
