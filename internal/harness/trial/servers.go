package trial

import (
	"context"
	"encoding/json"
	"maps"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/mcphost"
	"toolfit/internal/harness/task"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/plainjson"
)

// This file is a trial's MCP servers: the agent's way to them, and the controller's.

// Servers describes the arm's.
func (t *Trial) Servers() mcphost.Config {
	return mcphost.Config{Arm: t.Arm, Settings: t.Settings, Agent: t.Workspace, Access: t.access()}
}

// OpenServers makes the arm's servers reachable for the agent. It calls fail if one then does not come up.
func (t *Trial) OpenServers(ctx context.Context, fail func(error)) (*mcphost.Host, error) {
	mustLast := t.Settings.KeepsServers() || t.task.KeepsServers()
	if mustLast && len(t.Settings.MCP) > 0 {
		if err := t.keepServers(ctx); err != nil {
			return nil, err
		}
	}

	config := t.Servers()
	config.Kept = t.kept
	return mcphost.Start(ctx, config, fail)
}

// keepServers makes the servers last until the check. An arm that has none borrows another's, for the controller alone.
func (t *Trial) keepServers(ctx context.Context) (err error) {
	if t.kept != nil {
		return nil
	}
	if err := t.writeArmsFiles(); err != nil { // a server may read them as it starts
		return err
	}

	config := t.Servers()
	if lender := t.Arm.Experiment().FirstWithServers(); len(t.Settings.MCP) == 0 && lender != nil {
		if config, err = t.borrowServers(ctx, lender); err != nil {
			return err
		}
	}
	t.kept, err = mcphost.Keep(config)
	return err
}

func (t *Trial) borrowServers(ctx context.Context, from *experiment.Arm) (mcphost.Config, error) {
	lender, err := t.otherArm(ctx, from.Name)
	if err != nil {
		return mcphost.Config{}, err
	}

	variables := lender.Variables()
	variables.Secrets = t.variables.Secrets
	maps.Copy(variables.Values, t.variables.Values)
	if t.borrowed, err = fillArm(lender, variables); err != nil {
		return mcphost.Config{}, err
	}

	access := t.access()
	access.Network = t.borrowed.Network
	return mcphost.Config{Arm: lender, Settings: t.borrowed, Agent: t.Workspace, Access: access}, nil
}

// Catalog returns the tools that the controller can call. It implements task.Servers.
func (t *Trial) Catalog(ctx context.Context) (task.Catalog, error) {
	if err := t.keepServers(ctx); err != nil {
		return nil, err
	}
	return t.kept.Catalog(ctx)
}

// Call calls a tool for the controller. It implements task.Servers.
func (t *Trial) Call(ctx context.Context, server, tool string, arguments json.RawMessage) (task.Outcome, error) {
	if err := t.keepServers(ctx); err != nil {
		return task.Outcome{}, err
	}
	result, err := t.kept.Call(ctx, server, tool, arguments)
	if err != nil {
		return task.Outcome{}, err
	}

	outcome := task.Outcome{Text: mcpclient.Text(result), OK: !result.IsError}
	if result.StructuredContent != nil {
		outcome.Structured = string(plainjson.Compact(result.StructuredContent))
	}
	return outcome, nil
}

// endServers ends those that were kept.
func (t *Trial) endServers() {
	if t.kept != nil {
		t.kept.Close()
	}
}
