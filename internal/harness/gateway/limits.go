package gateway

import (
	"encoding/json"
	"hash/maphash"

	"toolfit/internal/harness/cause"
	"toolfit/internal/model/transcript"
)

// Caps end a trial that does not end by itself. A zero is no cap.
type Caps struct {
	Tokens   int64
	Requests int
	// Repeats caps the replies in a row that only make calls which were made
	// before, and get the results that those got.
	Repeats int
}

// habit is how many replies in a row must repeat earlier calls for that to be
// named as the reason why the requests ran out.
const habit = 3

// check returns why the next request must not be sent, or nil.
func (c Caps) check(log *recorder) error {
	spent := c.Requests > 0 && log.replies >= c.Requests
	switch {
	case c.Tokens > 0 && log.usage.Total() >= c.Tokens:
		return cause.Stopf(cause.TokenCap, "token_cap is %d", c.Tokens)
	case c.Repeats > 0 && log.loop.sameResults >= c.Repeats:
		return cause.Stopf(cause.Repeated, "%d replies in a row made calls that it had made before, with the same results", log.loop.sameResults)
	case spent && log.loop.sameCalls >= habit:
		return cause.Stopf(cause.Repeated, "it was stopped at the cap of %d requests", c.Requests)
	case spent:
		return cause.Stopf(cause.RequestCap, "request_cap is %d", c.Requests)
	}
	return nil
}

// A loop counts the latest replies in a row that brought nothing new.
type loop struct {
	sameCalls   int
	sameResults int // the calls and their results

	seed maphash.Seed
	seen map[uint64]bool
}

func newLoop() loop { return loop{seed: maphash.MakeSeed(), seen: map[uint64]bool{}} }

// note takes a reply whose calls have all been answered.
func (l *loop) note(step *transcript.Step) {
	var hash maphash.Hash
	hash.SetSeed(l.seed)
	for _, call := range step.Calls {
		hash.WriteString(call.Name)
		hash.Write(canonical(call.Arguments))
	}
	l.sameCalls = l.streak(l.sameCalls, hash.Sum64())

	for _, result := range step.Observation.Results {
		hash.WriteString("\x00" + result.Content)
	}
	l.sameResults = l.streak(l.sameResults, hash.Sum64())
}

func (l *loop) streak(length int, key uint64) int {
	if l.seen[key] {
		return length + 1
	}
	l.seen[key] = true
	return 0
}

// canonical sorts the keys of a call's arguments. Ollama gives them in a new order each time.
func canonical(arguments json.RawMessage) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil {
		return arguments
	}
	sorted, _ := json.Marshal(fields)
	return sorted
}
