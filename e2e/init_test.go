package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "toolfit/internal/support/testkit"
)

const (
	notesToken  = "tok-5b1e9c77d0"
	derivedArms = "mcp mcp-search mcp-relay cli"
)

// withNotes gives a user a client's configuration with one server, and the experiment x that init makes of it.
func withNotes(t *testing.T, u *user) output {
	Slow(t)
	Need(t, "node")
	Need(t, "uv")
	u.write(map[string]string{
		"server/notes.js": ReadFile(t, "testdata/notes.js"),
		".mcp.json":       `{"mcpServers": {"notes": {"command": "node", "args": ["server/notes.js"], "env": {"NOTES_TOKEN": "` + notesToken + `"}}}}`,
	})
	return u.run("toolfit init x --from .mcp.json")
}

func allClean(t *testing.T, u *user, run, task, arms string) {
	t.Helper()
	records := u.records(run)
	for arm := range strings.FieldsSeq(arms) {
		Equal(t, task+" on "+arm, records[task+"/"+arm+"/1"].Outcome(), "clean")
	}
}

// pinTask needs the server's state to last from the setup, through two of the agent's calls, to the check.
const pinTask = `prompt: Keep a note with the title {title}, and pin it.
params: {title: {hex: 8}}
setup:
  - call: {tool: add_note, args: {title: first}}
expect:
  - call: {tool: list_notes, jq: ".[] | select(.pinned).title", equals: "{title}"}
  - call: {tool: list_notes, jq: ".[0]", unchanged: true}
  - used: {tool: pin_note}
  - not_used: {tool: list_notes}
`

const pinSolution = `solution:
  - call: {tool: add_note, args: {title: "{title}", pinned: false}}
    save: {id: {jq: .id}}
  - call: {tool: pin_note, args: {id: "{id}"}}
`

func TestOneServerGivesFourArms(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	Contains(t, withNotes(t, u).stderr, "mcp, mcp-search, mcp-relay and cli", "Next: toolfit check x\n")
	Lacks(t, u.stored("x"), notesToken)
	Contains(t, u.run("toolfit check x").stdout, "0 faults", "cli: no planted secret", "there is no task yet")
	Contains(t, u.exits(2, "toolfit run x").stderr, "example-change.yaml", "there is no task yet")

	example := regexp.MustCompile(`(?m)^# ?`).ReplaceAllString(ReadFile(t, u.path("x/tasks/example-change.yaml")), "")
	u.write(map[string]string{"x/tasks/example-change.yaml": example, "x/tasks/pin.yaml": pinTask + pinSolution})
	u.run("toolfit run x --out all --jobs 2")
	allClean(t, u, "all", "example-change", derivedArms)
	allClean(t, u, "all", "pin", derivedArms)
	Contains(t, u.stored("all/trials/pin/cli"), "notes pin-note --id ")
	Lacks(t, u.stored("all"), notesToken)

	agents(t, "claude-code codex", func(t *testing.T, agent string) {
		u.run("toolfit run x --task pin --arm mcp-relay,cli --jobs 2 --out " + agent + " --agent " + agent)
		allClean(t, u, agent, "pin", "mcp-relay cli")
	})

	// Elsewhere the client's file is missing, and the variable stands in.
	Must(t, os.Remove(u.path(".mcp.json")))
	Contains(t, u.exits(2, "toolfit check x --arm mcp").stderr, "NOTES_TOKEN is not set")
	u.env = append(u.env, "NOTES_TOKEN="+notesToken)
	Contains(t, u.run("toolfit check x --arm mcp --task pin").stdout, "pin: doing nothing fails", "pin/mcp: the solution is clean")
}

func TestAServersCommandIsNoWayOutOfTheArm(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	withNotes(t, u)
	u.write(map[string]string{"x/tasks/out.yaml": `prompt: Try.
expect: [{file: {path: escaped, missing: true}}, {answer: {contains: "unknown option --mcp-s;"}}]
solution:
  - shell: notes --list --mcp-s 'touch escaped'
    save: {said: {}}
  - say: "{said}"
`})
	u.run("toolfit run x --arm cli --out r")
	allClean(t, u, "r", "out", "cli")
}

func TestTheControllersCalls(t *testing.T) {
	t.Parallel()
	m, u := playModel(t, func(turn) string { return "" })
	withNotes(t, u)
	u.write(map[string]string{
		"x/experiment.yaml": ReadFile(t, u.path("x/experiment.yaml")) + "  baseline: {}\n",
		"x/tasks/slip.yaml": "prompt: Go.\nexpect:\n  - call: {tool: list_note, contains: a}\n",
		"x/tasks/typo.yaml": "prompt: Go.\nexpect:\n  - answer: {contains: gone}\n  - not_used: {tool: pin_notes}\n",
		"x/tasks/gone.yaml": "prompt: Go.\nexpect: [{call: {tool: list_notes, lacks: a}}]\nsolution: [{call: {tool: crash}}]\n",
		"x/tasks/code.star": `prompt = "Keep a second note."
def setup(ctx):
    ctx.call("add_note", title = "first")
def check(ctx):
    expect(len(ctx.call("list_notes").json) == 2, "there are %d notes" % len(ctx.call("list_notes").json))
solutions = {"mcp": lambda agent, params: agent.call("add_note", title = "second").text}
`})

	// A slip in the check shows before a trial is paid for.
	const paid = "toolfit run x --model claude-sonnet-4-6 --yes "
	Contains(t, u.exits(2, paid+"--arm mcp --task slip").stderr, "slip.yaml:3:", `did you mean "list_notes"?`)
	Contains(t, u.exits(2, "toolfit check x --jobs 2 --task typo").stderr, "typo.yaml:4:", `did you mean "pin_note"?`)
	Contains(t, u.run("toolfit check x --arm mcp --task typo").stdout, "typo.yaml:4: no arm here offers", "pin_note")
	Equal(t, "the model's requests", len(m.askedOf("claude-sonnet-4-6")), 0)

	// An arm without a server is checked on one that only the controller has.
	u.run("toolfit run x --task code --arm mcp-relay,baseline --out code")
	allClean(t, u, "code", "code", "mcp-relay")
	Equal(t, "the baseline", u.records("code")["code/baseline/1"].Outcome(), "failed: there are 1 notes")

	// A new run of the server would have no notes, and so would pass.
	u.exits(1, "toolfit run x --task gone --arm mcp --out gone")
	Contains(t, u.records("gone")["gone/mcp/1"].Error, "its state is lost")
}

func TestARemoteServerKeepsItsSession(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "uv")
	var counts sync.Map
	server := mcp.NewServer(&mcp.Implementation{Name: "counter"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "count", Description: "Count this session's calls."},
		func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			before, _ := counts.LoadOrStore(r.Session, 0)
			counts.Store(r.Session, before.(int)+1)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(before.(int) + 1)}}}, nil, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+notesToken {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))

	u := newUser(t, "MY_TOKEN="+notesToken)
	u.run("toolfit init x --mcp "+address+" --header", "Authorization: Bearer "+notesToken)
	Contains(t, ReadFile(t, u.path("x/experiment.yaml")), "Bearer ${MY_TOKEN}")
	u.write(map[string]string{"x/tasks/count.yaml": `prompt: Count twice.
setup: [{call: {tool: count}}]
expect: [{call: {tool: count, equals: 4}}]
solution: [{call: {tool: count}}, {call: {tool: count}}]
`})
	u.run("toolfit run x --out r --jobs 2")
	allClean(t, u, "r", "count", derivedArms)
}

func TestInitWithOtherPeoplesServers(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	Need(t, "uv")
	for name, c := range map[string]struct{ command, task string }{
		"stateful": {"npx -y @kazuph/mcp-taskmanager@1.1.1", `prompt: Plan a request named {name}, with one task.
params: {name: {hex: 8}}
expect:
  - call: {tool: list_requests, contains: "{name}"}
solution:
  - call: {tool: request_planning, args: {originalRequest: "{name}", tasks: [{title: One, description: First}]}}
`},
		"Python": {"uvx --with 'mcp<2' mcp-server-sqlite@2025.4.25 --db-path shop.db", `prompt: Create a table named t{name}.
params: {name: {hex: 8}}
expect:
  - call: {tool: list_tables, contains: "t{name}"}
solution:
  - call: {tool: create_table, args: {query: "CREATE TABLE t{name} (name TEXT)"}}
`},
		"28 tools": {"npx -y @cyanheads/git-mcp-server@2.15.3", `prompt: Create the branch {name} in the repository {work}.
params: {name: {hex: 8}}
setup:
  - command: {run: git init}
  - command: {run: git -c user.name=a -c user.email=a@example.com commit --allow-empty -m first}
expect:
  - command: {run: git branch, contains: "{name}"}
solution:
  - call: {tool: git_branch, args: {path: "{work}", mode: create, branchName: "{name}"}}
`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.run("toolfit init x --mcp", c.command)
			u.write(map[string]string{"x/tasks/one.yaml": c.task})
			u.run("toolfit run x --out r --jobs 2")
			allClean(t, u, "r", "one", derivedArms)
		})
	}
}

func TestAServerThatWritesIntoItsPackageIsNotBlamed(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	needSandbox(t)
	u := newUser(t)
	u.write(map[string]string{
		"x/experiment.yaml": "format: 1\narms:\n  mcp: {mcp: {m: {command: npx, args: ['@modelcontextprotocol/server-memory@2026.8.31']}}}",
		"x/tasks/add.yaml": `prompt: Add a.
expect: [{call: {tool: read_graph, contains: person}}]
solution: [{call: {tool: create_entities, args: {entities: [{name: a, entityType: person, observations: []}]}}}]
`})
	u.exits(1, "toolfit run x --out r")
	Contains(t, u.records("r")["add/mcp/1"].Error, "its own package", "${trial.home}")
}

func TestInitFromAProgram(t *testing.T) {
	t.Parallel()
	Slow(t)
	u := newUser(t, "GH_TOKEN="+notesToken)
	Contains(t, u.run("toolfit init x --env GH_TOKEN --cli "+Need(t, "gh")).stderr, "The arms are skill and no-skill")
	Contains(t, ReadFile(t, u.path("x/skills/gh/SKILL.md")), "name: gh", "Work seamlessly with GitHub", "Its commands: auth, ")
	Lacks(t, u.stored("x"), notesToken)
	Contains(t, u.run("toolfit check x").stdout, "0 faults")

	Contains(t, u.exits(2, "toolfit init y --cli no-such-program").stderr, "there is no program no-such-program")
	Contains(t, u.exits(1, "toolfit init y --mcp false").stderr, "nothing was written", "ended with code 1")
	_, err := os.Stat(u.path("y"))
	Equal(t, "a folder is left", err == nil, false)
}

func TestTheSaversExample(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	Need(t, "uv")
	u := newUser(t)
	Must(t, os.CopyFS(u.path("savers"), os.DirFS("../examples/savers")))
	u.run("toolfit run savers --out r --jobs 2 --min-clean 100%")
	Equal(t, "the trials", len(u.records("r")), 12)
}

func TestAServerThatItsCommandCannotReachIsAFault(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "node")
	Need(t, "uv")
	u := newUser(t)
	u.write(map[string]string{"server.js": ReadFile(t, "testdata/server.js")})
	u.run("toolfit init x --mcp", "MODERN=1 node server.js") // it has no handshake, and mcp2cli knows no other opening
	Contains(t, u.exits(1, "toolfit check x --arm mcp,cli").stdout, "mcp: everything starts", "cli: mcp2cli cannot make the command", "1 fault")
}
