package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"toolfit/internal/model/protocols"
	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

// A providerFault takes the place of a reply, whose bytes it is given.
type providerFault struct {
	name     string
	permille int // of requests that meet it
	inject   func(w http.ResponseWriter, r *http.Request, reply string)
}

func refusing(status int, message string, headers ...string) func(http.ResponseWriter, *http.Request, string) {
	return func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Retry-After", "0")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		http.Error(w, `{"error":{"message":"`+message+`"}}`, status)
	}
}

func sendFirstEvent(w http.ResponseWriter, reply string) {
	first, _, _ := strings.Cut(reply, "\n\n")
	fmt.Fprint(w, first+"\n\n")
	w.(http.Flusher).Flush()
}

func failingInStream(kind string) func(http.ResponseWriter, *http.Request, string) {
	return func(w http.ResponseWriter, _ *http.Request, reply string) {
		sendFirstEvent(w, reply)
		fmt.Fprintf(w, "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":%q,\"message\":\"Try again in 20ms.\"}}\n\n", kind)
	}
}

var providerFaults = []providerFault{
	{"429", 30, refusing(429, "too many tokens in the context for one minute")},
	{"529", 30, refusing(529, "Overloaded")},
	{"504", 30, refusing(504, "upstream timed out")},
	{"400 that names the window", 15, refusing(400, "max_tokens is more than the context window allows")},
	{"403 that names the window", 4, refusing(403, "no access to the larger context window")},
	{"401", 4, refusing(401, "invalid key")},
	{"404", 4, refusing(404, "no such route")},
	{"no retry", 4, refusing(500, "broken", "X-Should-Retry", "false")},
	{"overload in a stream", 30, failingInStream("overloaded_error")},
	{"rate limit in a stream", 30, failingInStream("rate_limit_error")},
	{"broken connection", 15, func(w http.ResponseWriter, _ *http.Request, reply string) {
		sendFirstEvent(w, reply)
		panic(http.ErrAbortHandler)
	}},
	{"stall", 4, func(w http.ResponseWriter, r *http.Request, reply string) {
		sendFirstEvent(w, reply)
		<-r.Context().Done()
	}},
	{"another model", 15, func(w http.ResponseWriter, _ *http.Request, reply string) {
		fmt.Fprint(w, strings.ReplaceAll(reply, "claude-sonnet-4-6", "claude-opus-4-8"))
	}},
}

// An unsteadyProvider serves a model that writes the word in its prompt, and meets faults at random.
type unsteadyProvider struct {
	protocol wire.Protocol

	mu       sync.Mutex
	random   *rand.Rand // nil for no faults
	injected map[string]int
}

func (p *unsteadyProvider) nextFault() *providerFault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.random == nil {
		return nil
	}

	roll := p.random.IntN(1000)
	for _, fault := range providerFaults {
		if roll < fault.permille {
			p.injected[fault.name]++
			return &fault
		}
		roll -= fault.permille
	}
	return nil
}

func (p *unsteadyProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := p.protocol.DecodeRequest(body)

	reply := &wire.Reply{ID: "r", Model: request.Model, Text: "Done."}
	reply.Usage = transcript.Usage{Input: tokens.Count(string(body)), Output: 20}
	if last := request.Blocks[len(request.Blocks)-1]; last.Kind == wire.User {
		command := wire.Object{"command": "echo " + strings.Fields(last.Text)[1] + " > note.txt"}
		reply.Calls = []transcript.Call{{ID: "call_1", Name: "shell", Arguments: plainjson.Compact(command)}}
	}
	var encoded bytes.Buffer
	p.protocol.EncodeReply(&encoded, reply, request)

	w.Header().Set("Content-Type", "text/event-stream")
	if fault := p.nextFault(); fault != nil {
		fault.inject(w, r, encoded.String())
		return
	}
	_, _ = encoded.WriteTo(w)
}

func TestAProvidersFaultsChangeNoVerdict(t *testing.T) {
	t.Parallel()
	Slow(t)
	const task = `prompt = "Write {word} into note.txt."
timeout = "10s"
def setup(ctx):
    return {"word": ctx.rand.choice(["hello", "hello", "hello", "wrong"])}
def check(ctx):
    expect(ctx.read("note.txt") == "hello\n", "the note is wrong")
`
	injected := map[string]int{}
	for seed, protocol := range protocols.All {
		p := &unsteadyProvider{protocol: protocol, injected: injected}
		server := httptest.NewServer(p)
		defer server.Close()

		u := newUser(t, protocol.Provider().KeyVar+"="+providerKey)
		u.write(note("  cli: &arm {shell: {allow: [echo]}}\n  other: *arm", ""))
		u.write(map[string]string{"x/tasks/note.star": task})
		command := fmt.Sprintf("toolfit run x --no-sandbox --model claude-sonnet-4-6 --protocol %s --base-url %s --yes --trials 84 "+
			"--jobs 8 --drain 100ms --format json --out ", protocol.Provider().Name, server.URL)
		calm := u.run(command + "calm")
		want := u.records("calm")

		p.mu.Lock()
		p.random = rand.New(rand.NewPCG(uint64(seed), 0))
		p.mu.Unlock()
		for starts := 1; ; starts++ {
			last := u.try(command + "rough")
			for key, got := range u.records("rough") {
				if got.Error == "" && got.Outcome() != want[key].Outcome() {
					t.Fatalf("%s on %s: %s, want %s\n%s", key, protocol.Provider().Name, got.Outcome(), want[key].Outcome(), u.stored("rough/trials/"+key))
				}
			}

			if last.code == 0 && last.json("cells.#.errors").Raw == "[0,0]" {
				const figures = "[verdict.kind,cells.#.[arm,trials,passed,clean]]"
				Equal(t, "the verdict", last.json(figures).Raw, calm.json(figures).Raw)
				break
			}
			if starts == 40 {
				t.Fatalf("the run does not come to an end: %s", last.stderr)
			}
		}
		Equal(t, "trials", len(u.records("rough")), 168)
	}

	t.Logf("faults: %v", injected)
	Equal(t, "the kinds of fault that were met", len(injected), len(providerFaults))
}
