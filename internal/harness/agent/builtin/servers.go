package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/model/offer"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/mcphttp"
)

// A server is one of the arm's. Its session ends with the process.
type server struct {
	name string
	*mcpclient.Session
}

const loadTool = "load_tools"

func (l *loop) addServers(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(l.Servers)) {
		session, err := mcpclient.Open(ctx, transportOf(l.Servers[name]))
		if err != nil {
			return mcpclient.Shortfall{Err: fmt.Errorf("the MCP server %s did not start: %w", name, err)}
		}
		l.servers = append(l.servers, server{name: name, Session: session})
		l.talk.System += offer.Instructions(name, session.InitializeResult().Instructions)
	}

	l.offerTools()
	return nil
}

func transportOf(entry mcpconfig.Entry) mcp.Transport {
	if entry.URL != "" {
		return mcpclient.HTTP(mcphttp.Plain(), entry.URL, entry.IsSSE())
	}
	return mcpclient.Command(func() *exec.Cmd { return exec.Command(entry.Command, entry.Args...) })
}

// offerTools lists our own tools, then the servers', and last those that the model has loaded, in that order.
func (l *loop) offerTools() {
	l.tools = map[string]*tool{}
	l.talk.Tools = nil
	l.addOwnTools()

	var names []string
	for _, s := range l.servers {
		for _, listed := range s.Listed {
			t := l.serverTool(s, listed)
			l.add(t)
			names = append(names, t.Name)
		}
	}
	if !l.ToolSearch {
		return
	}

	l.add(&tool{run: l.loadTools, Tool: transcript.Tool{
		Name:        loadTool,
		Description: "Load tools so that you can call them. These can be loaded: " + strings.Join(names, offer.NameSeparator),
		Schema:      json.RawMessage(`{"type":"object","properties":{"names":{"type":"array","items":{"type":"string"}}},"required":["names"]}`),
	}})
	for _, name := range l.loaded {
		l.load(name)
	}
}

// followServers brings the tools up to date with what the servers list. A server that can no longer list keeps its last ones.
func (l *loop) followServers(ctx context.Context) {
	listedAgain := false
	for _, s := range l.servers {
		refreshed, _ := s.Refresh(ctx)
		listedAgain = listedAgain || refreshed
	}
	if !listedAgain {
		return
	}

	before := l.talk.Tools
	l.offerTools()
	l.toolsChanged = l.toolsChanged || !reflect.DeepEqual(before, l.talk.Tools)
}

func (l *loop) serverTool(s server, listed *mcp.Tool) *tool {
	own := transcript.Tool{Name: listed.Name, Description: listed.Description, Schema: s.InputSchema(listed)}
	offered := offer.ServerTool(s.name, own, func(name string) bool { return l.tools[name] != nil })

	run := func(ctx context.Context, arguments json.RawMessage) (wire.Block, error) {
		returned, err := s.Call(ctx, listed.Name, offered.Restore(arguments))
		if _, ours := errors.AsType[mcpclient.Shortfall](err); ours {
			l.shortfall = fmt.Errorf("the call of %s on the MCP server %s: %w", listed.Name, s.name, err)
		}
		if err != nil {
			return wire.Block{}, err
		}
		return blockOf(returned), nil
	}
	return &tool{Tool: offered.Tool, deferred: l.ToolSearch, run: run}
}

func blockOf(result *mcp.CallToolResult) wire.Block {
	block := wire.Block{Text: mcpclient.Text(result), Failed: result.IsError}
	for _, content := range result.Content {
		if image, ok := content.(*mcp.ImageContent); ok {
			attach(&block, image.Data)
		}
	}
	return block
}

func (l *loop) loadTools(_ context.Context, arguments json.RawMessage) (wire.Block, error) {
	var args struct{ Names []string }
	if err := json.Unmarshal(arguments, &args); err != nil {
		return wire.Block{}, err
	}
	for _, name := range args.Names {
		if l.tools[name] == nil {
			return wire.Block{}, fmt.Errorf("there is no tool named %s", name)
		}
		if l.load(name) {
			l.loaded = append(l.loaded, name)
			l.toolsChanged = true
		}
	}
	return wire.Block{Text: "Loaded."}, nil
}

// load offers a tool whose schema was held back, and reports whether there was one.
func (l *loop) load(name string) bool {
	t := l.tools[name]
	if t == nil || !t.deferred {
		return false
	}
	t.deferred = false
	l.add(t)
	return true
}
