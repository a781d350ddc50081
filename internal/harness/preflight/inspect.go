package preflight

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/mcphost"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/tail"
)

// inspect lists the tools of a trial's servers and, once for the arm, measures the agent's first request.
func (e *Examined) inspect(ctx context.Context, started *trial.Trial, t *task.Task) error {
	catalogs, err := listServers(ctx, started)
	if err != nil {
		return err
	}

	names := map[string][]string{}
	for server, catalog := range catalogs {
		catalog.Command = started.Settings.MCP[server].CLI
		if catalog.Command == "" {
			names[server] = slices.Sorted(maps.Keys(catalog.Tools))
		}
		if usual := e.Found.Servers[server]; usual == nil || usual.Fingerprint != catalog.Fingerprint {
			e.Found.Servers[catalogName(server, started.Arm.Experiment(), t)] = catalog
		}
	}
	e.servers[fingerprint.Of(t.Vars)] = names
	started.Surface.Servers = names

	if e.Offered != nil {
		return nil
	}
	saysNothing := func(context.Context, *gateway.Dialogue) (string, error) { return "", nil }
	tried, err := started.TryAgent(ctx, saysNothing, startTime)
	if err != nil {
		return err
	}
	e.Offered = tried.First.Tools
	e.AgentNotes = tried.Notes
	e.Found.Context = fixedContext(tried.First, started)
	return nil
}

// catalogName adds the experiment's first task with the same variables as t,
// so that the name does not depend on which tasks were picked.
func catalogName(server string, e *experiment.Experiment, t *task.Task) string {
	if first := indexOfLike(e.Tasks, t); first > 0 {
		return server + " for " + e.Tasks[first].Name
	}
	return server
}

func listServers(ctx context.Context, started *trial.Trial) (map[string]*record.Server, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	host, err := started.OpenServers(ctx, stop)
	if err != nil {
		return nil, err
	}
	defer host.Close()

	catalogs := map[string]*record.Server{}
	for _, name := range slices.Sorted(maps.Keys(started.Settings.MCP)) {
		catalogs[name], err = listServer(ctx, host, name, started.Workspace)
		if err == nil {
			if err := tryCommand(ctx, started.Workspace, started.Settings.MCP[name].CLI); err != nil {
				return nil, err
			}
			continue
		}
		if why := context.Cause(ctx); why != nil { // the host knows more than the client
			return nil, why
		}
		advice := started.Arm.ScriptAdvice(host.Stderr.String())
		return nil, fmt.Errorf("the MCP server %s did not start: %w %s", name, err, strings.TrimSpace(host.Stderr.String()+"\n"+advice))
	}
	return catalogs, nil
}

// tryCommand proves that a server's command, if it has one, can talk to it. The model would else be blamed for that.
func tryCommand(ctx context.Context, workspace *sandbox.Workspace, command string) error {
	const maxOutput = 1500

	if command == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()

	printed := tail.New(maxOutput)
	code, err := workspace.Run(ctx, sandbox.Command{Argv: []string{command, "--help"}, Stderr: printed})
	if err == nil && code != 0 {
		return fmt.Errorf("mcp2cli cannot make the command %s of this server: %s", command, printed)
	}
	return err
}

func listServer(ctx context.Context, host *mcphost.Host, name string, workspace *sandbox.Workspace) (*record.Server, error) {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	session, err := mcpclient.Open(ctx, host.Transport(name))
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if len(session.Listed) == 0 {
		return nil, errors.New("it lists no tools")
	}

	hello := session.InitializeResult()
	about := cmp.Or(hello.ServerInfo, new(mcp.Implementation))
	catalog := &record.Server{Name: about.Name, Version: about.Version, Protocol: hello.ProtocolVersion, Tools: map[string]record.Tool{}}
	for _, tool := range session.Listed {
		schema, _ := json.Marshal(tool.InputSchema)
		text := workspace.Steady(transcript.Tool{Name: tool.Name, Description: tool.Description, Schema: schema}.Text())
		catalog.Tools[tool.Name] = record.Tool{Fingerprint: fingerprint.Of(text), Tokens: tokens.Count(text)}
	}
	catalog.Fingerprint = fingerprint.Of([]any{catalog.Tools, workspace.Steady(hello.Instructions)})
	return catalog, nil
}

// fixedContext measures all that a first request holds besides the task, and the skills that may follow.
func fixedContext(first *wire.Request, started *trial.Trial) (fixed record.Context) {
	for _, tool := range first.Tools {
		fixed.Schemas += tokens.Count(tool.Text())
		fixed.Offered = append(fixed.Offered, tool.Name)
	}

	for _, block := range first.Blocks {
		if isTask := block.Kind == wire.User && strings.TrimSpace(block.Text) == started.Prompt(); !isTask {
			fixed.System += block.Tokens()
		}
	}

	for _, skill := range started.Arm.Skills {
		fixed.Skills += tokens.Count(skill.Body)
	}
	return fixed
}
