package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/transcript"
)

const providerKey = "dummy-provider-key-5f1c9"

// claudeCodePrompt is about the tokens of Claude Code's own prompt and tools. Without them, the counts would show dropped input.
const claudeCodePrompt = 10_000

// A provider is a loopback Messages API. Its replies are written out here and
// not by the code under test, and it keeps its own count of what it billed.
type provider struct {
	*httptest.Server
	// commands are what the model runs in the shell, one a request. Then it says "Done."
	commands []string
	// stepsFromPrompt makes it run only as many of them as the prompt says, as "in N steps".
	stepsFromPrompt bool
	// serverTool, if set, is called with no arguments in place of the first command.
	serverTool string
	// refuse, if set, may answer the nth request in the model's place.
	refuse func(n int, w http.ResponseWriter) bool
	// midway, if set, is called in the middle of each reply.
	midway func(turn int, r *http.Request)
	// writesFor is how long the model takes over its last words, which come a letter at a time.
	writesFor time.Duration

	mu       sync.Mutex
	requests []string
	billed   transcript.Usage
}

func (p *provider) start(t testing.TB) *user {
	p.Server = httptest.NewServer(p)
	t.Cleanup(p.Close)
	return newUser(t, "ANTHROPIC_API_KEY="+providerKey, "ANTHROPIC_BASE_URL="+p.URL)
}

func (p *provider) refuseFromNowOn(refuse func(n int, w http.ResponseWriter) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refuse = refuse
}

func (p *provider) bill(u transcript.Usage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.billed.Add(u)
}

func (p *provider) total() transcript.Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.billed
}

func (p *provider) heard() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

var stepsInPrompt = regexp.MustCompile(`in (\d+) steps`)

func (p *provider) steps(request string) int {
	if !p.stepsFromPrompt {
		return len(p.commands)
	}
	steps, _ := strconv.Atoi(stepsInPrompt.FindStringSubmatch(request)[1])
	return steps
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	hasKey := r.Header.Get("X-Api-Key") == providerKey || r.Header.Get("Authorization") == "Bearer "+providerKey
	if !hasKey || r.URL.Path != "/v1/messages" {
		http.Error(w, `{"type":"error","error":{"type":"authentication_error","message":"invalid x-api-key"}}`, http.StatusUnauthorized)
		return
	}
	p.mu.Lock()
	p.requests = append(p.requests, body)
	n := len(p.requests)
	refuse := p.refuse
	p.mu.Unlock()
	if refuse != nil && refuse(n, w) {
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(format string, args ...any) {
		event := fmt.Sprintf(format, args...)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(event, "type"), event)
		w.(http.Flusher).Flush()
	}
	turn := strings.Count(body, `"type":"tool_result"`)
	usage := transcript.Usage{Input: int64(100 + turn), CacheWrite: 250, CacheRead: int64(4000 * turn), Output: 1}
	if strings.Contains(body, `"name":"Read"`) {
		usage.CacheRead += claudeCodePrompt
	}
	send(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],"stop_reason":null,`+
		`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}}}`,
		n, gjson.Get(body, "model").Raw, usage.Input, usage.CacheWrite, usage.CacheRead)
	p.bill(usage)
	if p.midway != nil {
		if p.midway(turn, r); r.Context().Err() != nil {
			return
		}
	}
	stop, shell := "end_turn", gjson.Get(body, `tools.#(name=="Bash").name`).Str+gjson.Get(body, `tools.#(name=="shell").name`).Str
	if turn == 0 && p.serverTool != "" && strings.Contains(body, `"name":"`+p.serverTool+`"`) {
		stop = "tool_use"
		send(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}}`, n, p.serverTool)
	} else if turn < p.steps(body) && shell != "" {
		stop = "tool_use"
		arguments, _ := json.Marshal(map[string]string{"command": p.commands[turn]})
		send(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}}`, n, shell)
		for _, piece := range []string{string(arguments[:5]), string(arguments[5:])} {
			quoted, _ := json.Marshal(piece)
			send(`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":%s}}`, quoted)
		}
	} else {
		send(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
		send(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Done."}}`)
		for began := time.Now(); time.Since(began) < p.writesFor; time.Sleep(50 * time.Millisecond) {
			if r.Context().Err() != nil {
				return
			}
			send(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"."}}`)
		}
	}
	send(`{"type":"content_block_stop","index":0}`)
	p.bill(transcript.Usage{Output: 44})
	send(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":45}}`, stop)
	send(`{"type":"message_stop"}`)
}
