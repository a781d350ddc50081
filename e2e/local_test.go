package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/cause"
	. "toolfit/internal/support/testkit"
)

// A puppet has Ollama's routes, and a model that does as a test says. It is for
// what no real model does on demand; realmodel_test.go has the real servers.
type puppet struct {
	// say returns the message of a turn, counted from 0, as JSON.
	say func(turn int, r *http.Request) string
	// count, if set, returns the input tokens of a request.
	count func(body gjson.Result) int
	show  string // more fields for /api/show

	oneAtATime sync.Mutex
	mu         sync.Mutex
	requests   []gjson.Result
	headers    []http.Header
}

const (
	ollamaRun = "toolfit run x --no-sandbox --model ollama/m --out run "
	saysDone  = `{"content":"Done."}`
)

func shellCall(command string) string {
	arguments := fmt.Sprintf(`{"command":%q}`, command)
	return fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"call_0","function":{"name":"shell","arguments":%q}}]}`, arguments)
}

// runs is a model that runs these commands, one a turn, and then ends.
func runs(commands ...string) func(int, *http.Request) string {
	return func(turn int, _ *http.Request) string {
		if turn < len(commands) {
			return shellCall(commands[turn])
		}
		return saysDone
	}
}

func (p *puppet) start(t *testing.T, arms string) *user {
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	u := newUser(t, "OLLAMA_HOST="+strings.TrimPrefix(server.URL, "http://"), "OPENAI_API_KEY="+providerKey)
	u.write(note(arms, ""))
	return u
}

func (p *puppet) heard() []gjson.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

func (p *puppet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	switch r.URL.Path {
	case "/api/show":
		fmt.Fprintf(w, `{%s"capabilities":["tools"],"parameters":"temperature 0.2","details":{"quantization_level":"Q4_K_M"}}`, p.show)
	case "/api/ps":
		fmt.Fprint(w, `{"models":[{"name":"m:latest","digest":"abc123","context_length":8192}]}`)
	case "/v1/chat/completions":
		p.complete(w, r, gjson.ParseBytes(data))
	default:
		fmt.Fprint(w, "{}")
	}
}

func (p *puppet) complete(w http.ResponseWriter, r *http.Request, body gjson.Result) {
	p.oneAtATime.Lock()
	defer p.oneAtATime.Unlock()

	message := saysDone
	if body.Get("tools").Exists() {
		p.mu.Lock()
		p.requests = append(p.requests, body)
		p.headers = append(p.headers, r.Header)
		p.mu.Unlock()
		message = p.say(len(body.Get(`messages.#(role=="tool")#`).Array()), r)
	}
	input := len(body.Raw) / 4
	if p.count != nil {
		input = p.count(body)
	}

	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"model\":\"m\",\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\n", message)
	fmt.Fprintf(w, "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":47}}\n\ndata: [DONE]\n\n", input)
}

func TestALocalModelNeedsNoKeyAndGoesByTokens(t *testing.T) {
	t.Parallel()
	p := &puppet{say: runs("echo hello > note.txt")}
	u := p.start(t, shellArm+"\n  more: {shell: {allow: [echo]}, skill: skill}")
	u.write(map[string]string{"x/skill/SKILL.md": "---\nname: skill\ndescription: " + strings.Repeat("More words. ", 50) + "\n---\n"})

	o := u.run(ollamaRun + "--trials 3")
	Contains(t, o.stdout, "cli fits.", "the tokens for a clean result.")
	Contains(t, u.run("toolfit report run").stdout, "go by tokens", "Times decide nothing", "digest abc123, quantisation Q4_K_M")
	Lacks(t, o.all(), "paid", "unknown", "dollars", "$")
	Lacks(t, u.run("toolfit report run --format html").stdout, "unknown", "ollars")
	Equal(t, "the metrics", u.run("toolfit report run --format json").json("ratios.#.metric").Raw, `["tokens","requests"]`)
	Equal(t, "the key that Ollama got", p.headers[0].Get("Authorization"), "")

	manifest := gjson.Parse(ReadFile(t, u.path("run/manifest.json")))
	Equal(t, "the manifest", manifest.Get("[server.digest,server.quantisation,window,sampling.temperature,tasks.0.timeout_seconds]").Raw,
		`["abc123","Q4_K_M",8192,0.2,1200]`)
	Contains(t, u.run(ollamaRun+"--trials 3 --budget 1").stderr, "Resuming: 6 of 6")
	Contains(t, u.exits(2, ollamaRun+"--temperature 1").stderr, "cannot be resumed", "was temperature 0.2, top_p 0.9, is temperature 1")
}

func TestAModelInOllamasCloudIsNotFree(t *testing.T) {
	t.Parallel()
	p := &puppet{say: runs(), show: `"remote_host":"https://example.com",`}
	Contains(t, p.start(t, shellArm).exits(2, ollamaRun).stderr, "This is a paid run", "--yes")
	Equal(t, "requests", len(p.heard()), 0)
}

func TestEndingsThatACheckCannotSee(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		say      func(int, *http.Request) string
		settings string
		cause    cause.Kind
		requests int
		said     string
	}{
		"the same call again and again": {
			say:   func(int, *http.Request) string { return shellCall("echo hello > note.txt") },
			cause: cause.Repeated, requests: 16, said: "the model repeated itself",
		},
		"new calls without end": {
			say:      func(turn int, _ *http.Request) string { return shellCall(fmt.Sprint("echo ", turn)) },
			settings: "request_cap: 5",
			cause:    cause.RequestCap, requests: 5, said: "the cap on requests",
		},
		"an empty reply": {
			say:   func(int, *http.Request) string { return `{"content":""}` },
			cause: cause.EmptyReply, requests: 1, said: "the last reply was empty",
		},
		"a result that outgrows the window": {
			say:   runs("echo hello > note.txt && echo {1..6000}"),
			cause: cause.Context, requests: 1, said: "OLLAMA_CONTEXT_LENGTH",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := &puppet{say: c.say}
			u := p.start(t, shellArm+"\n"+c.settings)
			o := u.run(ollamaRun + "--trials 2")

			Equal(t, "requests of both trials", len(p.heard()), 2*c.requests)
			for key, r := range u.records("run") {
				Equal(t, key+"'s cause", r.Ending.Kind, c.cause)
				Equal(t, key+" passed or is an error", r.Passed || r.Error != "", false)
				Contains(t, r.Outcome(), c.said)
			}
			Contains(t, o.stdout, "cli, 2 of 2 trials: ", c.said)
		})
	}
}

func TestDroppedInputIsNeverScored(t *testing.T) {
	t.Parallel()
	t.Run("a result", func(t *testing.T) {
		p := &puppet{say: runs("echo hello > note.txt && echo {1..500}"), count: func(gjson.Result) int { return 300 }}
		u := p.start(t, shellArm)
		u.exits(1, ollamaRun+"--trials 2")
		Contains(t, u.records("run")["note/cli/2"].Error, "dropped part of the request", "counted 300 input tokens")
	})

	t.Run("the tools, which show only in the larger arm's counts", func(t *testing.T) {
		p := &puppet{say: runs(), count: func(body gjson.Result) int { return len(body.Get("messages").Raw) / 4 }}
		u := p.start(t, shellArm+"\n  large: {skill: skill}")
		u.write(map[string]string{"x/skill/SKILL.md": "---\nname: skill\ndescription: " + strings.Repeat("a b ", 250) + "\n---\n"})

		Contains(t, u.exits(1, ollamaRun+"--trials 5").stderr, "stopped with 8 trials to go, since the model never saw the tools")
		Contains(t, u.records("run")["note/cli/1"].Error, "withdrawn")
	})
}

func TestASlowModelIsNotABrokenOne(t *testing.T) {
	t.Run("trials do not wait on the clock", func(t *testing.T) {
		t.Parallel()
		p := &puppet{say: runs()}
		o := p.start(t, shellArm).run(ollamaRun + "--trials 3 --jobs 3")
		Contains(t, o.stderr, "works on 1 request at a time")
	})

	t.Run("the next trial waits for an abandoned request off its clock", func(t *testing.T) {
		t.Parallel()
		p := new(puppet)
		p.say = func(turn int, r *http.Request) string {
			if len(p.heard()) == 1 { // like Ollama, it reads on after the client has left
				<-r.Context().Done()
				time.Sleep(4 * time.Second)
			}
			return runs("echo hello > note.txt")(turn, r)
		}
		u := p.start(t, shellArm)
		u.run(ollamaRun + "--trials 2 --timeout 3s --drain 10ms")

		records := u.records("run")
		Equal(t, "the first", records["note/cli/1"].Outcome(), "failed: the time ran out (the limit is 3s)")
		Equal(t, "its usage is a lower bound", records["note/cli/1"].LowerBound, true)
		Equal(t, "the second", records["note/cli/2"].Outcome(), "clean")
	})
}

func TestARefusalThatMustRecurStopsTheRun(t *testing.T) {
	t.Parallel()
	for body, status := range map[string]int{"model 'm' not found": 404, "m does not support tools": 400} {
		p := &provider{refuse: func(_ int, w http.ResponseWriter) bool {
			http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, body), status)
			return true
		}}
		u := p.start(t)
		u.write(note(shellArm, ""))
		Contains(t, u.exits(1, "toolfit run x --no-sandbox --model m --yes").stderr, "stopped with 4 trials to go", body)
		Equal(t, "requests", len(p.heard()), 1)
	}
}

func TestASolutionMakesSeveralCallsInOneRequest(t *testing.T) {
	t.Parallel()
	const task = `
def solve(agent, params):
    batch = agent.batch()
    batch.shell("echo hel")
    batch.shell("echo lo")
    first, second = batch.send()
    agent.write("note.txt", first.text.strip() + second.text.strip())
solutions = {"cli": solve}`
	try := func(t *testing.T, flags string) {
		u := newUser(t)
		u.write(note(shellArm, task))
		u.run("toolfit run x --out run " + flags)
		r := u.records("run")["note/cli/1"]
		Equal(t, "the outcome, calls and requests", fmt.Sprint(r.Outcome(), " ", r.ToolCalls, " ", r.Requests), "clean 3 3")
	}

	for _, protocol := range protocolNames {
		try(t, "--protocol "+protocol)
	}
	agents(t, "claude-code codex", func(t *testing.T, agent string) { try(t, "--agent "+agent) })
}
