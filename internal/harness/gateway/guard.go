package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"toolfit/internal/model/protocols"
	"toolfit/internal/model/transcript"
)

// GuardCommand is the first argument with which this executable must call GuardHook.
const GuardCommand = "__guard"

const guardPath = "/toolfit/guard"

// guard judges a call that an agent is about to make. The rules stay in the
// controller, where the agent cannot change them.
func (g *Gateway) guard(w http.ResponseWriter, body []byte) {
	var call transcript.Call
	if err := json.Unmarshal(body, &call); err != nil || g.config.Guard == nil {
		http.Error(w, "this call cannot be judged", http.StatusBadRequest)
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if why := g.config.Guard(g.log.transcript.Agent, call); why != "" {
		g.log.blocked[call.ID] = true
		http.Error(w, why, http.StatusForbidden)
	}
}

// AskGuard returns nil if a call may run, or else what to tell the model.
func AskGuard(ctx context.Context, url, key string, call transcript.Call) error {
	body, err := json.Marshal(call)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+guardPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	protocols.All[0].Authorize(request.Header, key) // the gateway takes the header of any

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	why, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return errors.New(string(bytes.TrimSpace(why)))
	}
	return err
}

// hookBlocks is the only exit code of a hook that blocks a call.
const hookBlocks = 2

// GuardHook is AskGuard as a Claude Code PreToolUse hook. It returns the exit code, and blocks the call on any failure.
func GuardHook(url, key string, stdin io.Reader, stderr io.Writer) int {
	var event struct {
		ID    string          `json:"tool_use_id"`
		Name  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	}
	err := json.NewDecoder(stdin).Decode(&event)
	if err == nil {
		err = AskGuard(context.Background(), url, key, transcript.Call{ID: event.ID, Name: event.Name, Arguments: event.Input})
	}

	if err != nil {
		fmt.Fprintln(stderr, err)
		return hookBlocks
	}
	return 0
}
