package logs

import (
	"fmt"

	"toolfit/internal/model/transcript"
)

// An inferredThread is for the formats that have no record for a request, such as
// Codex's two. One is inferred wherever the model's output follows some input.
type inferredThread struct {
	*emitter
	session  string
	model    string
	open     *Request // the latest request, until its usage is known
	hasInput bool     // input has come since the latest request
	requests int
}

// beginOutput readies the event for something that the model wrote, and starts a request if one is due.
func (t *inferredThread) beginOutput() {
	if t.open != nil && !t.hasInput {
		t.event.Request = t.open
		return
	}

	t.requests++
	t.hasInput = false
	t.open = &Request{
		ID:      hash(fmt.Sprint(t.session, t.requests, t.log.TotalsOnly)),
		Session: t.session,
		Model:   t.model,
		Settled: true,
	}
	t.event.Request = t.open
	t.send(Asked, "")
}

// codexUsage takes the cached tokens out of the input, where Codex counts them.
func codexUsage(raw Raw) transcript.Usage {
	read := raw.Get("cached_input_tokens").count()
	write := raw.Get("cache_write_input_tokens").count()
	return transcript.Usage{
		Input:      max(raw.Get("input_tokens").count()-read-write, 0),
		CacheRead:  read,
		CacheWrite: write,
		Output:     raw.Get("output_tokens").count(),
	}
}
