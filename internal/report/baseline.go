package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// baselineFormat is the version of a baseline file.
const baselineFormat = 1

// A baseline is as much of a run as a comparison needs, in a file that is small enough to commit.
// It holds no times, so a scripted run of the same experiment gives the same bytes.
type baseline struct {
	Format  int `json:"toolfit_baseline"`
	Drivers []struct {
		Manifest *harness.Manifest `json:"manifest"`
		Trials   []baselineTrial   `json:"trials"`
	} `json:"drivers"`
}

type baselineTrial struct {
	Task   string `json:"task"`
	Arm    string `json:"arm"`
	Number int    `json:"trial"`
	Seed   uint64 `json:"seed"`

	Passed      bool             `json:"passed"`
	Valid       bool             `json:"valid"`
	Error       bool             `json:"error,omitempty"`
	NoRoute     string           `json:"no_route,omitempty"`
	Unsupported []string         `json:"unsupported,omitempty"`
	Trigger     *harness.Trigger `json:"trigger,omitempty"`

	Usage      transcript.Usage `json:"usage"`
	LowerBound bool             `json:"usage_is_lower_bound,omitempty"`
	Cost       *float64         `json:"cost_usd"`
	Unpriced   []string         `json:"cost_leaves_out,omitempty"`
	Requests   int              `json:"requests"`
	ToolCalls  int              `json:"tool_calls"`
}

func newBaselineTrial(t *harness.Trial) baselineTrial {
	return baselineTrial{
		Task: t.Task, Arm: t.Arm, Number: t.Number, Seed: t.Seed,
		Passed: t.Passed, Valid: t.Valid, Error: !isScored(t), NoRoute: t.NoRoute, Unsupported: t.Unsupported, Trigger: t.Trigger,
		Usage: t.Usage, LowerBound: t.LowerBound, Cost: t.Cost, Unpriced: t.Unpriced, Requests: t.Requests, ToolCalls: t.ToolCalls,
	}
}

func (b baselineTrial) trial(m *harness.Manifest) *harness.Trial {
	t := &harness.Trial{
		Key:  harness.Key{Task: b.Task, Arm: b.Arm, Agent: m.Agent.Name, Model: m.Model, Number: b.Number},
		Seed: b.Seed, Scripted: m.Scripted,
		Passed: b.Passed, Verdict: harness.Verdict{Valid: b.Valid}, NoRoute: b.NoRoute, Unsupported: b.Unsupported, Trigger: b.Trigger,
		Usage: b.Usage, LowerBound: b.LowerBound, Cost: b.Cost, Unpriced: b.Unpriced, Requests: b.Requests, ToolCalls: b.ToolCalls,
	}
	if b.Error {
		t.Error = "the baseline does not keep the message"
	}
	return t
}

// writeBaseline gives each trial one line, so that a change to the file can be reviewed.
func (m *Matrix) writeBaseline(w io.Writer) error {
	var drivers []string
	for _, r := range m.Reports {
		if r.source.Manifest == nil {
			return usererror.At(r.source.firstPath, 0, "a baseline keeps the manifest, and a CSV file has none; name the run's folder")
		}
		if gaps := r.shortfalls(true); len(gaps) > 0 {
			return usererror.At(r.source.firstPath, 0, "a baseline needs a complete run, but %s", gaps[0])
		}

		manifest := *r.source.Manifest
		manifest.Created = time.Time{}
		manifest.Shard = ""
		manifest.Budget = 0
		manifest.Source = ""
		manifest.Rule = r.source.Rule

		var trials []string
		for _, t := range r.source.Trials {
			trials = append(trials, string(plainjson.Compact(newBaselineTrial(t))))
		}
		drivers = append(drivers, fmt.Sprintf("{\"manifest\": %s, \"trials\": [\n%s\n]}",
			strings.TrimSpace(string(plainjson.Indented(manifest))), strings.Join(trials, ",\n")))
	}

	_, err := fmt.Fprintf(w, "{\"toolfit_baseline\": %d, \"drivers\": [\n%s\n]}\n", baselineFormat, strings.Join(drivers, ",\n"))
	return err
}

func parseBaseline(path, text string) (parts []*part, err error) {
	const remedy = "write one with toolfit report RUN --format baseline"

	var file baseline
	err = json.Unmarshal([]byte(text), &file)
	switch {
	case file.Format > baselineFormat:
		return nil, usererror.At(path, 0, "this is format %d, and this toolfit reads up to %d; upgrade toolfit", file.Format, baselineFormat)
	case err != nil:
		return nil, usererror.At(path, lineOfError(text, err), "this is not a baseline, or it is damaged (%v); %s", err, remedy)
	case file.Format < 1 || len(file.Drivers) == 0:
		return nil, usererror.At(path, 0, "this is JSON, but not a baseline; %s", remedy)
	}

	for _, driver := range file.Drivers {
		if !driver.Manifest.IsWhole() {
			return nil, usererror.At(path, 0, "this baseline has lost its manifest, or a part of it; %s", remedy)
		}

		p := &part{path: path, manifest: driver.Manifest}
		for _, t := range driver.Trials {
			p.trials = append(p.trials, t.trial(driver.Manifest))
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// lineOfError returns 0 unless the text is no JSON, as after a merge conflict.
func lineOfError(text string, err error) int {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return 0
	}
	return 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
}

// IsBaseline reports whether a file starts as a baseline does.
func IsBaseline(path string) bool {
	const start = 200

	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()

	text, _ := io.ReadAll(io.LimitReader(textfile.Decode(file), start))
	return strings.Contains(string(text), `"toolfit_baseline"`)
}
