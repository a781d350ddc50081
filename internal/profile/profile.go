// Package profile says where the tokens of agents' logs went, and what would
// save them. Totals are measured. Their split among causes is estimated, and
// always sums to them. A finding is made only where it is hard to doubt, since
// one false alarm costs a user's trust.
//
// The package logs turns a file into events, and a parsedLog keeps them without
// their text. An aggregator takes these logs in order, counts each request once,
// splits its tokens among their causes and looks for findings. Findings and notes
// are typed values until the files named *_text.go put them into words.
package profile

import (
	"context"

	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
	"toolfit/internal/support/usererror"
)

// formatVersion is that of a Profile's JSON.
const formatVersion = 1

// A Profile is all that is said of some logs.
type Profile struct {
	Format   int        `json:"format"`
	Totals   Totals     `json:"totals"`
	Causes   []Part     `json:"causes"` // by kind
	Parts    []Part     `json:"parts"`  // and by tool
	Findings []*Finding `json:"findings"`
	// Explained is the share of the cost that the findings are about, with each token counted once.
	Explained float64   `json:"explained"`
	Savings   []Saving  `json:"savings"`
	Days      []*Group  `json:"days"`
	By        Dimension `json:"by,omitempty"`
	Groups    []*Group  `json:"groups,omitempty"`
	Change    *Change   `json:"change,omitempty"`
	Files     []*File   `json:"files"` // the costliest first
	// Context is the size of each request of a lone file's main thread.
	Context []Point  `json:"context,omitempty"`
	Notes   []string `json:"notes"`
	Skipped Skipped  `json:"skipped"`
	// Scripted is set if a script played the model in some log, whose totals are then estimates too.
	Scripted bool `json:"scripted,omitempty"`
}

// Totals are measured. Input never includes cached tokens.
type Totals struct {
	Requests   int   `json:"requests"`
	ToolCalls  int   `json:"tool_calls"`
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Tokens     int64 `json:"tokens"`
	// Cost is nil if a model has no price. Priced is then the cost of the rest.
	Cost         *float64 `json:"cost_usd"`
	Priced       float64  `json:"priced_cost_usd"`
	Compactions  int      `json:"compactions"`
	ModelSeconds float64  `json:"model_seconds"`
	ToolSeconds  float64  `json:"tool_seconds"`

	amount amount
}

// addUsage adds tokens, with what their context and their output cost.
func (t *Totals) addUsage(usage transcript.Usage, cost requestCost) {
	t.Input += usage.Input
	t.Output += usage.Output
	t.CacheRead += usage.CacheRead
	t.CacheWrite += usage.CacheWrite
	t.Tokens += usage.Total()

	t.amount = t.amount.plus(cost.total())
	t.Cost = t.amount.cost()
	t.Priced = t.amount.dollars
}

// addActivity adds all that is not tokens or their cost.
func (t *Totals) addActivity(more Totals) {
	t.Requests += more.Requests
	t.ToolCalls += more.ToolCalls
	t.Compactions += more.Compactions
	t.ModelSeconds += more.ModelSeconds
	t.ToolSeconds += more.ToolSeconds
}

// A Part is what one cause cost.
type Part struct {
	Kind      string   `json:"kind"`
	Name      string   `json:"name,omitempty"`
	Tokens    int64    `json:"tokens"`
	Cost      *float64 `json:"cost_usd"`
	Priced    float64  `json:"priced_cost_usd"` // of the tokens that have a price
	Estimated bool     `json:"estimated"`

	amount amount
}

// A Finding is one way to spend less. Findings may overlap, so their costs do not add up.
type Finding struct {
	Kind  string `json:"kind"`
	Path  string `json:"path"`
	Place int    `json:"place"` // a line, or a step of ATIF
	Last  int    `json:"last_place"`
	Where string `json:"where"`
	Tool  string `json:"tool,omitempty"`
	Cause string `json:"cause,omitempty"` // of a cache miss
	Count int    `json:"count"`
	// Logs counts those that have it. Path and Place are the costliest's, and Occurrences the first few.
	Logs        int          `json:"logs"`
	Occurrences []Occurrence `json:"occurrences,omitempty"`
	Text        string       `json:"text"`
	Fix         string       `json:"fix"`
	Tokens      int64        `json:"tokens"`
	Cost        *float64     `json:"cost_usd"`
	// The most that the fix could save. It is an estimate, like the cost.
	SavedTokens int64    `json:"saving_tokens"`
	SavedCost   *float64 `json:"saving_usd"`
	// Differs is set on a retyped argument whose copy is not its source.
	Differs bool `json:"differs,omitempty"`

	places       []int // of its first calls or results
	cost, saving amount
}

// An Occurrence is a finding in one of several logs.
type Occurrence struct {
	Path  string   `json:"path"`
	Place int      `json:"place"`
	Where string   `json:"where"`
	Count int      `json:"count"`
	Cost  *float64 `json:"cost_usd"`
}

// A File is one log.
type File struct {
	Path    string `json:"path"`
	Format  string `json:"format"`
	Project string `json:"project,omitempty"`
	Totals  Totals `json:"totals"`
	Top     string `json:"top_finding,omitempty"`

	outline []int32 // of its context, in a few points
	folder  string  // that --by folder puts it in
}

// A Point is one request's context.
type Point struct {
	Place     int   `json:"place"`
	Tokens    int64 `json:"tokens"`
	Compacted bool  `json:"after_compaction,omitempty"`
}

// Skipped counts what was passed over.
type Skipped struct {
	Files            int `json:"files_that_are_no_logs"`
	Unknown          int `json:"unknown_records"`
	Broken           int `json:"broken_lines"`
	CutOff           int `json:"cut_off_last_lines"`
	Oversized        int `json:"oversized_lines"`
	RepeatedRequests int `json:"repeated_requests"`
}

const knownFormats = "the logs of Claude Code, Codex, Gemini CLI and OpenCode, OpenTelemetry's GenAI spans, ATIF and toolfit's runs"

// Paths profiles files and folders. Files are parsed side by side, and added
// up in order, with only a few held at a time.
func Paths(ctx context.Context, paths []string, o Options) (*Profile, error) {
	sources, err := listSources(paths)
	if err != nil {
		return nil, err
	}
	return fromSources(ctx, sources, paths, o)
}

// Found is Paths for files that were found in the user's folders, and need not be logs.
func Found(ctx context.Context, files, folders []string, o Options) (*Profile, error) {
	sources, err := listSources(files)
	if err != nil {
		return nil, err
	}
	for i := range sources {
		sources[i].named = false
	}
	return fromSources(ctx, sources, folders, o)
}

// fromSources takes the paths that the user gave, for its errors.
func fromSources(ctx context.Context, sources []source, paths []string, o Options) (*Profile, error) {
	o.roots = len(paths)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	all := newAggregator(o.Prices.Find, o)
	sources, all.caveats.leftOut = toRead(sources)
	for done := range parseAll(ctx, sources) {
		var file parsedFile
		select {
		case file = <-done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}

		if file.err != nil {
			return nil, file.err
		}
		if err := all.addFile(file, file.named && len(paths) == 1); err != nil {
			return nil, err
		}
	}

	if len(all.files) == 0 && len(all.caveats.foreign) > 0 {
		return nil, usererror.At(paths[0], 0, "there are only files of %s", all.caveats.foreign[0])
	}
	if len(all.files) == 0 && len(all.caveats.leftOut) > 0 {
		return nil, usererror.At(paths[0], 0,
			"there are only links or backups here, such as %s; name them to have them read", all.caveats.leftOut[0])
	}
	if len(all.files) == 0 && ctx.Err() == nil {
		return nil, usererror.At(paths[0], 0,
			"there are no logs here; profile reads files named *.jsonl, *.ndjson or *.json, compressed or not, that hold %s", knownFormats)
	}
	return all.finish(), context.Cause(ctx)
}

// Transcript returns what each kind of cause cost in one trial.
func Transcript(t *transcript.Transcript, prices func(model string) *price.Price) []Part {
	builder := newLogBuilder(nil) // copies matter only to findings
	log := logs.ReadTranscript(t, builder.add)

	all := newAggregator(prices, Options{onlyCauses: true})
	all.addLog(source{}, builder.finish(log))
	return all.finish().Causes
}
