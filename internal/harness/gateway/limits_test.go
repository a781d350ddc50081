package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	. "toolfit/internal/support/testkit"
)

// stoppedAfter plays turns, each written as a tool's name and its result, like "a1". It
// returns the number of the turn after which the caps end the trial, and the cause.
func stoppedAfter(caps Caps, turns string) string {
	log := newRecorder()
	var history wire.Request
	for i, turn := range strings.Fields(turns) {
		// The same id each time and the keys in any order, as some servers give them.
		arguments := []string{`{"x":1,"y":2}`, `{"y":2,"x":1}`}[i%2]
		log.reply(&wire.Reply{Calls: []transcript.Call{{ID: "call_0", Name: turn[:1], Arguments: json.RawMessage(arguments)}}}, time.Now())
		history.Blocks = append(history.Blocks, wire.Block{Kind: wire.Result, CallID: "call_0", Text: turn[1:]})
		log.request(&history)

		if stop, ok := errors.AsType[*cause.Stop](caps.check(&log)); ok {
			return fmt.Sprint(i+1, " ", stop.Kind)
		}
	}
	return "never"
}

func TestCaps(t *testing.T) {
	for turns, want := range map[string]string{
		"a1 a1 a1 a1 a1":          "4 repeated",
		"a1 a2 a2 a2 a2":          "5 repeated",
		"a1 b1 a1 b1 a1":          "5 repeated",
		"a1 a1 a1 b1 a1 a1":       "never",
		"a1 b1 a1 b2 a1 b3":       "never",
		"a1 a2 a3 a4 a5 a6 a7 a8": "8 repeated",
		"a1 b1 c1 d1 e1 f1 g1 h1": "8 request_cap",
	} {
		Equal(t, turns, stoppedAfter(Caps{Requests: 8, Repeats: 3}, turns), want)
	}
	Equal(t, "with no caps", stoppedAfter(Caps{}, strings.Repeat("a1 ", 50)), "never")
}
