package progress

import (
	"io"
	"slices"
	"testing"

	"toolfit/internal/harness/record"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

func TestTheStatusShowsWhatARunningTrialHasUsed(t *testing.T) {
	p := New(io.Discard)
	defer p.Begin(false)()
	p.Expect(6)
	key := record.Key{Task: "branch", Arm: "mcp", Number: 1}

	p.Start(key)
	p.Reply(key, transcript.Usage{Input: 1500, Output: 50})
	p.Reply(key, transcript.Usage{Input: 1600, Output: 10})
	Contains(t, p.status(), "0 of 6 done", "running branch/mcp/1 (2 requests, 3,160 tokens)")
}

func TestTheStatusOfALargeRunThatIsRejoined(t *testing.T) {
	p := New(io.Discard)
	defer p.Begin(false)()
	p.Expect(7200)
	p.Skip(3000)
	p.Running(slices.Repeat([]record.Key{{Task: "t", Arm: "a", Number: 1}}, 200))

	Contains(t, p.status(), "3000 of 7200 done", "t/a/1, and 192 more")
	Lacks(t, p.status(), "left")
}
