package window

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	. "toolfit/internal/support/testkit"
)

// words returns a text of about so many tokens.
func words(count int) string { return strings.Repeat(" word", count) }

// opening is a first request with tools, a system prompt of 50 tokens and a task of 40.
func opening(toolTokens int) *wire.Request {
	return &wire.Request{
		Tools:  []transcript.Tool{{Name: "t", Description: words(toolTokens)}},
		Blocks: []wire.Block{{Kind: wire.System, Text: words(50)}, {Kind: wire.User, Text: words(40)}},
	}
}

// with returns the request that follows a call with that result.
func with(earlier *wire.Request, result wire.Block) *wire.Request {
	next := *earlier
	result.Kind = wire.Result
	next.Blocks = slices.Concat(earlier.Blocks, []wire.Block{{Kind: wire.Called, Text: words(10)}, result})
	return &next
}

func TestAFirstRequest(t *testing.T) {
	for name, c := range map[string]struct {
		window, input, output int64
		want                  Finding
	}{
		"our own count":                     {input: 1590, want: Whole},
		"a more compact tokenizer":          {input: 1000, want: Whole},
		"a far less compact one":            {input: 4000, want: Whole},
		"no count at all":                   {input: 0, want: Whole},
		"the messages without the tools":    {input: 105, want: ToolsDropped},
		"the same, in a window with room":   {window: 8192, input: 105, want: ToolsDropped},
		"the same, in a window with little": {window: 2048, input: 105, want: ToolsDropped},
		"a cut to a window that is unknown": {input: 512, want: Dropped},
		"a cut to the window":               {window: 1500, input: 1500, want: Overflow},
		"a reply that runs into its end":    {window: 1700, input: 1600, output: 100, want: Overflow},
		"a request and reply that just fit": {window: 1700, input: 1600, output: 99, want: Whole},
	} {
		meter := NewMeter(c.window, MayCut)
		Equal(t, name, meter.Judge(meter.Measure(opening(1500)), c.input, c.output), c.want)
	}
}

// The server has counted 1,600 tokens for the first request.
func TestALaterRequest(t *testing.T) {
	for name, c := range map[string]struct {
		window int64
		result wire.Block
		input  int64
		want   Finding
	}{
		"grown as it should":                   {result: wire.Block{Text: words(2000)}, input: 3700, want: Whole},
		"not grown":                            {result: wire.Block{Text: words(2000)}, input: 1600, want: Dropped},
		"an image that the server counts low":  {result: wire.Block{Images: make([]wire.Image, 5)}, input: 1650, want: Whole},
		"a part whose text is not what counts": {result: wire.Block{Text: words(2000), Opaque: true}, input: 1650, want: Whole},
		"Chinese, in a tokenizer made for it":  {result: wire.Block{Text: strings.Repeat("模型没有看到工具。", 300)}, input: 2500, want: Whole},
		"well inside the window":               {window: 4096, result: wire.Block{Text: words(2000)}, input: 3700, want: Whole},
		"within a task's length of its end":    {window: 4096, result: wire.Block{Text: words(2400)}, input: 4070, want: Doubtful},
	} {
		meter := NewMeter(c.window, MayCut)
		first := opening(1500)
		Equal(t, "the first", meter.Judge(meter.Measure(first), 1600, 10), Whole)
		Equal(t, name, meter.Judge(meter.Measure(with(first, c.result)), c.input, 10), c.want)
	}
}

func TestOldMessagesDroppedToFitAreAnOverflow(t *testing.T) {
	meter := NewMeter(4096, MayCut)
	second := with(opening(500), wire.Block{Text: words(2000)})
	Equal(t, "the second request", meter.Judge(meter.Measure(second), 2700, 10), Whole)

	third := meter.Measure(with(second, wire.Block{Text: words(1500)}))
	Equal(t, "it surely cannot fit", meter.CannotFit(third), false)
	Equal(t, "without the task and the first result", meter.Judge(third, 2150, 10), Overflow)
}

func TestWhatCannotFit(t *testing.T) {
	for _, c := range []struct {
		window  int64
		request *wire.Request
		want    bool
	}{
		{0, opening(100_000), false},
		{512, opening(1400), true},
		{1500, opening(1400), false}, // another tokenizer may make it fit
		{8192, with(opening(1400), wire.Block{Text: words(12_000)}), true},
		{8192, with(opening(1400), wire.Block{Text: words(12_000), Opaque: true}), false},
	} {
		meter := NewMeter(c.window, MayCut)
		Equal(t, fmt.Sprint("too large for ", c.window), meter.CannotFit(meter.Measure(c.request)), c.want)
	}
}

func TestWhatAProviderMayLeaveOut(t *testing.T) {
	nested := `{"properties":{"a":{"type":"object","properties":{"b":{"description":"` + words(3000) + `"}}}}}`
	schema := opening(0)
	schema.Tools[0].Schema = json.RawMessage(nested)
	trimmed := with(opening(0), wire.Block{Text: words(3000)})
	trimmed.MayBeTrimmed = true

	for name, request := range map[string]*wire.Request{"the depths of a schema": schema, "what the request lets it trim": trimmed} {
		meter := NewMeter(0, MayCut)
		Equal(t, name, meter.Judge(meter.Measure(request), 120, 10), Whole)
	}

	meter := NewMeter(0, MayCut)
	thought := with(opening(100), wire.Block{Text: "ok", Opaque: true})
	Equal(t, "a request with reasoning", meter.Judge(meter.Measure(thought), 9000, 10), Whole)
	Equal(t, "the next, with that reasoning left out", meter.Judge(meter.Measure(with(thought, wire.Block{Text: "ok"})), 250, 10), Whole)
}

// A server that drops old messages, as Ollama does, with any tokenizer from a little more compact than ours to far less.
func TestEveryCutIsCaughtAndNothingElse(t *testing.T) {
	Property(t, func(t *rapid.T) {
		window := rapid.Int64Range(1000, 9000).Draw(t, "window")
		ratio := rapid.Float64Range(0.9, 1.9).Draw(t, "ratio")
		meter := NewMeter(window, MayCut)
		request := opening(rapid.IntRange(10, 1500).Draw(t, "tools"))

		for range 8 {
			count := func(from int) int64 {
				kept := part{request.Tools, slices.Concat(request.Blocks[:1], request.Blocks[from:])}
				return int64(ratio * float64(kept.estimate()))
			}
			from := 1
			for count(from) > window && from < len(request.Blocks)-1 {
				from++
			}
			cut := count(1) >= window

			measured := meter.Measure(request)
			finding := Overflow
			if !meter.CannotFit(measured) {
				finding = meter.Judge(measured, min(count(from), window), 0)
			}
			switch {
			case cut && finding != Overflow && finding != Doubtful:
				t.Fatalf("%d tokens were cut to %d, and the finding is %d", count(1), count(from), finding)
			case !cut && finding != Whole && finding != Doubtful:
				t.Fatalf("%d tokens fitted, and the finding is %d", count(1), finding)
			case finding == Doubtful && count(1) < window/2:
				t.Fatalf("%d tokens are nowhere near the window", count(1))
			case finding != Whole:
				return
			}
			request = with(request, wire.Block{Text: words(rapid.IntRange(1, 2500).Draw(t, "result"))})
		}
	})
}

func TestALongHistoryOfShortMessagesIsNotInDoubt(t *testing.T) {
	request := opening(900)
	for range 37 {
		request = with(request, wire.Block{Text: words(90)})
	}
	meter := NewMeter(8192, MayCut)
	Equal(t, "the finding", meter.Judge(meter.Measure(request), 4750, 10), Whole)
}

func TestWhatAServerDoesWhenFull(t *testing.T) {
	for name, c := range map[string]struct {
		whenFull WhenFull
		tools    int
		input    int64
		want     Finding
	}{
		"Ollama has cut a prompt to half the window": {MayHalve, 3400, 2051, Overflow},
		"it may have, or the prompt has that size":   {MayHalve, 2100, 2051, Doubtful},
		"a little more than half":                    {MayHalve, 2100, 2100, Whole},
		"near the end, where a server may cut":       {MayCut, 3900, 4070, Doubtful},
		"near the end, where it would have refused":  {Refuses, 3900, 4070, Whole},
	} {
		meter := NewMeter(4096, c.whenFull)
		Equal(t, name, meter.Judge(meter.Measure(with(opening(c.tools), wire.Block{Text: "ok"})), c.input, 10), c.want)
	}
}
