// Package window tells whether a model saw all of a request. Some servers cut
// what does not fit, or drop the tools, and answer as if nothing had happened.
// The only trace is an input count that is too low.
//
// We do not have the model's tokenizer, so a request's size is a range. The
// range is narrow where the server has already counted the request's start, as
// it has for every request of a conversation but the first.
package window

import (
	"hash/maphash"

	"toolfit/internal/model/wire"
)

// A Finding is what became of a request.
type Finding int

const (
	// Whole means that nothing points to a loss.
	Whole Finding = iota
	// Overflow means that the request, or its reply, outgrew the window.
	Overflow
	// Doubtful means that the count suits both a whole request and one that was cut to fit.
	Doubtful
	// ToolsDropped means that the count suits the messages without the tools.
	ToolsDropped
	// Dropped means that a part is missing, and the window does not explain it.
	Dropped
)

const (
	// A count is far too low if it is under farBelow of the least that the
	// request can have, and lacks more than slack tokens. The margins leave
	// room for tokenizers and templates that we have not met.
	farBelow = 0.6
	slack    = 200

	// drift is the least share of an earlier count that the same start can have
	// later. A router may send each request to a host with another template.
	drift = 0.75

	// SmolLM2's tokenizer, which spells numbers digit by digit, takes twice our
	// count for a list of numbers. Nothing that we know takes three times.
	likelyMost = 2
	utmost     = 3
)

// WhenFull is what a server does with a request that is larger than its window.
type WhenFull int

const (
	// MayCut means that it may drop old messages, and then the prompt's start, until the rest fits.
	MayCut WhenFull = iota
	// MayHalve is MayCut for Ollama. From 0.31 on, it cuts a prompt to half the window and not to all of it.
	MayHalve
	// Refuses means that it answers with an error.
	Refuses
)

// A Meter follows the requests of one trial. It is not safe for concurrent use.
type Meter struct {
	window   int64
	whenFull WhenFull
	seed     maphash.Seed
	counted  map[uint64]int64 // the server's counts, by the hash of the request
}

// NewMeter takes the window in tokens, or 0 if it is not known.
func NewMeter(window int64, whenFull WhenFull) *Meter {
	return &Meter{window: window, whenFull: whenFull, seed: maphash.MakeSeed(), counted: map[uint64]int64{}}
}

// A Request is one that has been measured. It keeps the text, and counts tokens only when asked.
type Request struct {
	request *wire.Request
	hash    uint64
	stable  bool  // the server will count it the same as the start of a later one
	counted int64 // what the server counted for its start, or 0
	rest    part  // all that follows that start
}

// Measure finds the longest start of a request that the server has counted before.
func (m *Meter) Measure(request *wire.Request) *Request {
	r := &Request{request: request, stable: true, rest: part{request.Tools, request.Blocks}}

	var hash maphash.Hash
	hash.SetSeed(m.seed)
	hash.WriteString(request.Model)
	for _, tool := range request.Tools {
		hash.WriteString(tool.Text())
	}

	for i, block := range request.Blocks {
		hash.WriteString(block.Text)
		for _, image := range block.Images {
			hash.WriteString(image.Data)
		}
		r.stable = r.stable && !block.Opaque

		if count, ok := m.counted[hash.Sum64()]; ok {
			r.counted = count
			r.rest = part{blocks: request.Blocks[i+1:]}
		}
	}
	r.hash = hash.Sum64()
	return r
}

// Least returns the fewest tokens that the request can have.
func (r *Request) Least() int64 { return r.counted + r.rest.least() }

// Estimate returns our best guess at the request's tokens.
func (r *Request) Estimate() int64 { return r.counted + r.rest.estimate() }

// CannotFit reports whether a request is surely too large for the window.
func (m *Meter) CannotFit(r *Request) bool {
	if m.window == 0 || r.request.MayBeTrimmed {
		return false
	}
	// No text has more tokens than bytes, so most requests need no counting.
	return r.counted+r.rest.bytes() >= m.window && r.Least() >= m.window
}

// Judge holds the server's counts of a complete reply against the request.
func (m *Meter) Judge(r *Request, input, output int64) Finding {
	if input == 0 || r.request.MayBeTrimmed {
		return Whole
	}

	finding := m.judge(r, input, output)
	if finding == Whole && r.stable {
		m.counted[r.hash] = input
	}
	return finding
}

func (m *Meter) judge(r *Request, input, output int64) Finding {
	// A server cuts a prompt to exactly the window. Once a reply reaches the
	// window's end, it stops the reply or forgets the prompt's start.
	if m.window > 0 && input+output >= m.window {
		return Overflow
	}

	mayBeTooLarge := m.window > 0 && r.counted+utmost*r.rest.estimate() > m.window
	if mayBeTooLarge && m.whenFull != Refuses {
		if finding := m.judgeCut(r, input); finding != Whole {
			return finding
		}
	}

	switch {
	case !r.countFarTooLow(input):
		return Whole
	case r.suitsMessagesAlone(input):
		return ToolsDropped
	}
	return Dropped
}

// judgeCut says whether a count is that of a request which was cut to fit.
func (m *Meter) judgeCut(r *Request, input int64) Finding {
	// Besides half the window, Ollama keeps the prompt's first few tokens.
	const keptAtStart = 4
	halved := m.whenFull == MayHalve && input >= m.window/2 && input <= m.window/2+keptAtStart

	uncut, explained := r.sizeIfCut(input, m.window)
	if halved {
		uncut = m.window + 1
	}
	if !explained && !halved {
		return Whole
	}

	// Near the window, a count that has not grown as it must is proof enough.
	stunted := r.counted > 0 && float64(input-r.counted) < farBelow*float64(r.rest.least())
	halvedBelowLeast := halved && input < r.Least()
	if r.countFarTooLow(input) || stunted || halvedBelowLeast {
		return Overflow
	}

	couldBeThatLarge := uncut <= r.counted+likelyMost*r.rest.estimate()
	if couldBeThatLarge {
		return Doubtful
	}
	return Whole
}

func (r *Request) countFarTooLow(input int64) bool {
	floor := int64(drift*float64(r.counted) + farBelow*float64(r.rest.least()))
	return input < floor && r.Least()-input > slack
}

// sizeIfCut returns the least size that the request had if the server dropped its
// oldest messages until the rest fitted, and whether that can explain the count.
// A server that does so keeps the system prompt and the last message, and drops
// no more than it must. So the last message that it dropped did not fit beside the rest.
func (r *Request) sizeIfCut(input, window int64) (size int64, explained bool) {
	var dropped, message int64
	blocks := r.request.Blocks
	for i, block := range blocks[:max(len(blocks)-1, 0)] {
		if block.Kind == wire.System {
			continue
		}
		if i == 0 || !sameMessage(blocks[i-1], block) {
			message = 0
		}

		message += block.Tokens()
		dropped += block.Tokens()
		if input+likelyMost*message > window {
			return max(window+1, input+dropped), true
		}
	}
	return 0, false
}

// sameMessage reports whether a block may belong to the message of the block before it.
func sameMessage(before, block wire.Block) bool {
	fromModel := func(b wire.Block) bool { return b.Kind == wire.Said || b.Kind == wire.Called }
	return before.Kind == block.Kind || fromModel(before) && fromModel(block)
}

func (r *Request) suitsMessagesAlone(input int64) bool {
	messages := part{blocks: r.request.Blocks}
	return r.counted == 0 && len(r.request.Tools) > 0 &&
		float64(input) >= farBelow*float64(messages.least()) &&
		input <= likelyMost*messages.estimate()+slack
}
