package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"toolfit/internal/model/anthropic"
	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// A turn is what a played model has to go by.
type turn struct {
	model   string
	prompt  string   // all that the user has said
	results []string // of its calls so far
	whole   string   // the request
}

// A playedModel is a loopback Messages API whose replies a test decides. Each is words, or a call written "TOOL {ARGUMENTS}".
type playedModel struct {
	mu    sync.Mutex
	turns []turn
}

func playModel(t *testing.T, play func(turn) string) (*playedModel, *user) {
	m := new(playedModel)
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := anthropic.Protocol{}.DecodeRequest(body)
		now := turn{model: request.Model, whole: string(body)}
		reply := &wire.Reply{Model: request.Model, Usage: transcript.Usage{Output: 20}}
		for _, tool := range request.Tools {
			reply.Usage.Input += tokens.Count(tool.Text())
		}
		for _, block := range request.Blocks {
			reply.Usage.Input += block.Tokens()
			if block.Kind == wire.User {
				now.prompt += block.Text
			} else if block.Kind == wire.Result {
				now.results = append(now.results, block.Text)
			}
		}

		m.mu.Lock()
		m.turns = append(m.turns, now)
		reply.ID = fmt.Sprint("msg_", len(m.turns))
		m.mu.Unlock()

		said := cmp.Or(play(now), "Done.")
		if name, arguments, _ := strings.Cut(said, " "); json.Valid([]byte(arguments)) {
			reply.Calls = []transcript.Call{{ID: "toolu_" + reply.ID, Name: name, Arguments: []byte(arguments)}}
		} else {
			reply.Text = said
		}
		w.Header().Set("Content-Type", "text/event-stream")
		anthropic.Protocol{}.EncodeReply(w, reply, request)
	}))
	return m, newUser(t, "ANTHROPIC_API_KEY="+providerKey, "ANTHROPIC_BASE_URL="+address)
}

// askedOf returns the turns that one model had.
func (m *playedModel) askedOf(model string) (turns []turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, one := range m.turns {
		if one.model == model {
			turns = append(turns, one)
		}
	}
	return turns
}

// nth returns the reply for a turn, of those that follow each other.
func (t turn) nth(replies ...string) string {
	return append(replies, "")[min(len(t.results), len(replies))]
}

// last returns the result of the latest call.
func (t turn) last() string { return append([]string{""}, t.results...)[len(t.results)] }
