package e2e

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/harness/cause"
	. "toolfit/internal/support/testkit"
)

const (
	shellArm = "  cli: {shell: {allow: [echo, sleep]}}"
	paid     = "toolfit run x --model claude-sonnet-4-6 --trials 1 --yes --out run --agent "
)

// budget is a time budget that an agent can start within on a busy machine.
func budget(agent string) string {
	if agent == "builtin" {
		return `timeout = "3s"`
	}
	return `timeout = "12s"`
}

func TestUsageIsWhatTheProviderBilled(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		p := &provider{commands: []string{"echo one", "echo hello > note.txt"}}
		u := p.start(t)
		u.write(note(shellArm, ""))
		u.run(paid + agent)
		r := u.records("run")["note/cli/1"]
		Equal(t, "the outcome", r.Outcome(), "clean")
		Equal(t, "the usage", r.Usage, p.total())
		Equal(t, "requests", r.Requests, len(p.heard()))
		Equal(t, "tool calls", r.ToolCalls, 2)
		Equal(t, "scripted or a lower bound", r.Scripted || r.LowerBound, false)
		// 303 input, 750 written, 12,000 read and 135 output, at $3, $3.75, $0.30 and $15 a million.
		// Claude Code reads 30,000 more.
		want := map[string]float64{"builtin": 9_346_500, "claude-code": 18_346_500}
		Equal(t, "the cost in billionths", math.Round(*r.Cost*1e9), want[agent])
		Lacks(t, u.stored("run"), providerKey)
	})
}

func TestUsageAfterATimeOut(t *testing.T) {
	Slow(t)
	needSandbox(t)
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		outcome := func(t *testing.T, p *provider, u *user, flags string, lowerBound bool) {
			u.write(note(shellArm, budget(agent)))
			u.run(paid + agent + flags)
			r := u.records("run")["note/cli/1"]
			Equal(t, "the outcome", r.Outcome(), "failed: the time ran out (the limit is "+strings.Split(budget(agent), `"`)[1]+")")
			Equal(t, "the usage", r.Usage, p.total())
			Equal(t, "requests", r.Requests, 2)
			Equal(t, "a lower bound", r.LowerBound, lowerBound)
		}
		t.Run("in a tool call", func(t *testing.T) {
			t.Parallel()
			p := &provider{commands: []string{"echo hello > note.txt", "echo waiting && sleep 100"}}
			outcome(t, p, p.start(t), "", false)
		})
		t.Run("in a reply that ends", func(t *testing.T) {
			t.Parallel()
			limit, _ := time.ParseDuration(strings.Split(budget(agent), `"`)[1])
			p := &provider{commands: []string{"echo hello > note.txt"}, writesFor: limit + time.Second}
			outcome(t, p, p.start(t), " --drain 2m", false)
			Equal(t, "the output", p.total().Output, 90)
		})
		t.Run("in a reply that never ends", func(t *testing.T) {
			t.Parallel()
			p := &provider{commands: []string{"echo hello > note.txt"}, writesFor: time.Hour}
			outcome(t, p, p.start(t), " --drain 100ms", true)
		})
		t.Run("in a reply that stalls", func(t *testing.T) {
			t.Parallel()
			p := &provider{commands: []string{"echo hello > note.txt"}, midway: func(turn int, r *http.Request) {
				if turn == 1 {
					<-r.Context().Done()
				}
			}}
			u := p.start(t)
			u.write(note(shellArm, budget(agent)))
			u.exits(1, paid+agent+" --drain 100ms")

			r := u.records("run")["note/cli/1"]
			Equal(t, "the cause", r.Ending.Kind, cause.ProviderStalled)
			Equal(t, "the usage", r.Usage, p.total())
		})
	})
}

func overloaded(until int) func(int, http.ResponseWriter) bool {
	return func(n int, w http.ResponseWriter) bool {
		if n <= until {
			w.Header().Set("Retry-After", "0")
			http.Error(w, `{"type":"error","error":{"type":"rate_limit_error","message":"slow down"}}`, http.StatusTooManyRequests)
		}
		return n <= until
	}
}

func TestTroubleThatIsNotTheArmsIsAnError(t *testing.T) {
	t.Parallel()
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		for name, c := range map[string]struct {
			refuse          func(int, http.ResponseWriter) bool
			env, arms, want string
		}{
			"a wrong key":   {env: "ANTHROPIC_API_KEY=dummy-wrong-key", arms: shellArm, want: "401: invalid x-api-key"},
			"a lasting 429": {refuse: overloaded(1000), arms: shellArm, want: "429: slow down"},
			"a dead server": {arms: `  cli: {mcp: {db: {command: sh, args: [-c, "echo no database >&2; exit 3"]}}}`, want: "no database"},
		} {
			t.Run(name, func(t *testing.T) {
				u := (&provider{refuse: c.refuse}).start(t)
				u.env = append(u.env, strings.Fields(c.env)...)
				u.write(note(c.arms, ""))
				o := u.exits(1, paid+agent+" --no-sandbox --format json")
				Contains(t, u.records("run")["note/cli/1"].Error, c.want)
				Equal(t, "errors and the rate", o.json("cells.0.[errors,pass_rate]").Raw, "[1,null]")
			})
		}
	})
}

func TestOverloadIsWaitedOutOffTheClock(t *testing.T) {
	Slow(t)
	p := &provider{commands: []string{"echo hello > note.txt"}, refuse: func(n int, w http.ResponseWriter) bool {
		if n == 1 {
			w.Header().Set("Retry-After", "4")
			w.WriteHeader(529)
		}
		return n == 1
	}}
	u := p.start(t)
	u.write(note(shellArm, `timeout = "3s"`))
	u.run(paid + "builtin --no-sandbox")
	Equal(t, "the outcome", u.records("run")["note/cli/1"].Outcome(), "clean")
}

func TestTheTokenCapEndsATrial(t *testing.T) {
	t.Parallel()
	p := &provider{commands: strings.Split(strings.Repeat("echo more,", 50), ",")}
	u := p.start(t)
	files := note(shellArm, "")
	files["x/experiment.yaml"] += "token_cap: 10000\n"
	u.write(files)
	u.run(paid + "builtin --no-sandbox")
	r := u.records("run")["note/cli/1"]
	Equal(t, "the outcome", r.Outcome(), "failed: the model reached the cap on tokens (token_cap is 10000)")
	Equal(t, "requests", len(p.heard()), 3)
}

func TestASolutionCallsAToolWhoseNameWasShortened(t *testing.T) {
	t.Parallel()
	name := strings.Repeat("word", 20)
	server := mcp.NewServer(&mcp.Implementation{Name: "words"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello"}}}, nil, nil
	})
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer remote.Close()
	u := newUser(t)
	u.write(note(fmt.Sprintf("  eager: {mcp: &servers {words: {url: %q}}}\n  lazy: {mcp: *servers, tool_search: true, solution: eager}", remote.URL),
		fmt.Sprintf(`solutions = {"eager": lambda agent, params: agent.write("note.txt", agent.call(%q).text).text}`, name)))
	Equal(t, "clean trials and their calls", u.run("toolfit run x --format json --out run").json("cells.#.[clean,mean_clean_tool_calls]").Raw, "[[1,2],[1,3]]")
}
