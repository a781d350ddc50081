package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

// A storedRun is a folder of clean trials of one task on one arm.
type storedRun struct {
	model, shard    string
	seed            uint64
	trials, planned int
	tokens          int64
	toolTokens      int64
	errors          bool
	hour            int // at which it started
}

func (r storedRun) write(t *testing.T) string {
	dir := t.TempDir()
	tool := record.Tool{Fingerprint: fmt.Sprint(r.toolTokens), Tokens: r.toolTokens}
	m := &harness.Manifest{
		Format: 1, Experiment: "x", Agent: record.Agent{Name: "builtin"}, Model: cmp.Or(r.model, "m"),
		Seed: r.seed, Shard: r.shard, Planned: cmp.Or(r.planned, r.trials), Created: time.Now(),
		Arms:  []*harness.Arm{{Name: "a", Servers: map[string]*record.Server{"memory": {Tools: map[string]record.Tool{"read_graph": tool}}}}},
		Tasks: []*harness.Task{{Name: "t"}},
	}
	Must(t, m.Write(dir))

	for number := 1; number <= r.trials; number++ {
		trial := &harness.Trial{
			Format: 1, Key: harness.Key{Task: "t", Arm: "a", Number: number}, Seed: 1000*r.seed + uint64(number),
			Started: time.Date(2026, 1, 1, r.hour, 0, 0, 0, time.UTC),
			Passed:  true, Verdict: harness.Verdict{Valid: true}, Usage: transcript.Usage{Input: cmp.Or(r.tokens, 100)}, Cost: new(0.5),
		}
		if r.errors {
			trial.SetError("harness", "an outage")
		}
		Must(t, record.Begin(dir, trial.Key))
		Must(t, record.Finish(dir, trial, nil))
	}
	return dir
}

// summary gives each driver's trials, their mean tokens and how many are missing.
func summary(m *Matrix) string {
	var lines []string
	for _, r := range m.Reports {
		arm := r.Arms[0]
		lines = append(lines, fmt.Sprintf("%s: %d of %v, %d missing", r.Model, arm.Clean, *arm.MeanTokens, r.source.Missing()))
	}
	return strings.Join(lines, "; ")
}

func TestRunsThatAreReportedTogether(t *testing.T) {
	for name, c := range map[string]struct {
		runs []storedRun
		want string
	}{
		"a copy":              {[]storedRun{{trials: 3}, {trials: 3}}, "m: 3 of 100, 0 missing"},
		"a rerun":             {[]storedRun{{trials: 3, tokens: 900, hour: 2}, {trials: 3, hour: 1}}, "m: 3 of 100, 0 missing"},
		"a rerun of errors":   {[]storedRun{{trials: 3, errors: true}, {trials: 3, hour: 1}}, "m: 3 of 100, 0 missing"},
		"a rerun of the rest": {[]storedRun{{trials: 1, planned: 4}, {trials: 3, planned: 4, hour: 1}}, "m: 3 of 100, 1 missing"},
		"another seed":        {[]storedRun{{trials: 3}, {trials: 3, tokens: 300, seed: 2}}, "m: 6 of 200, 0 missing"},
		"another model":       {[]storedRun{{trials: 3}, {trials: 2, tokens: 300, model: "n"}}, "m: 3 of 100, 0 missing; n: 2 of 300, 0 missing"},
	} {
		var dirs, files []string
		for _, run := range c.runs {
			dir := run.write(t)
			dirs = append(dirs, dir)
			files = append(files, csvFile(t, written(t, fromFile(t, dir, ""), "csv")))
		}
		Equal(t, name, summary(matrixOf(t, Options{}, dirs...)), c.want)

		// A file knows neither when a trial ran nor how many were planned.
		if !strings.HasPrefix(name, "a rerun") {
			Equal(t, name+", from CSV", summary(matrixOf(t, Options{}, files...)), c.want)
		}
	}

	_, err := Load(storedRun{trials: 1}.write(t), storedRun{trials: 1, model: "n", toolTokens: 9}.write(t))
	Fails(t, err, "cannot be merged", "read_graph")
}

func TestFilesThatNameNoModel(t *testing.T) {
	const seeded = "task,arm,seed,passed,valid,input_tokens,output_tokens\nt,a,7,true,true,%d,0\n"
	const unseeded = "task,arm,passed,valid,input_tokens,output_tokens\nt,a,true,true,%d,0\n"

	for _, c := range []struct {
		rows   string
		second int // its tokens
		want   string
		caveat CaveatKind
	}{
		{seeded, 100, ": 1 of 100, 0 missing", CaveatRepeats},
		{seeded, 300, "big: 1 of 100, 0 missing; small: 1 of 300, 0 missing", CaveatNamedByFile},
		{unseeded, 100, ": 1 of 100, 0 missing", CaveatRepeats},
		{unseeded, 300, ": 2 of 200, 0 missing", CaveatPooledFiles},
	} {
		dir := Folder(t, map[string]string{"big.csv": fmt.Sprintf(c.rows, 100), "small.csv": fmt.Sprintf(c.rows, c.second)})
		m := matrixOf(t, Options{}, filepath.Join(dir, "big.csv"), filepath.Join(dir, "small.csv"))
		Equal(t, "the trials", summary(m), c.want)
		Contains(t, fmt.Sprint(m.Reports[0].Caveats), strings.TrimPrefix(Caveat{Kind: c.caveat, Trials: 1}.String(), "1 "))
	}
}

func TestABaselineStandsForItsRun(t *testing.T) {
	run := storedRun{trials: 3, toolTokens: 33}
	text := written(t, fromFile(t, run.write(t), ""), "baseline")
	run.hour = 5
	Equal(t, "the baseline of the same results", written(t, fromFile(t, run.write(t), ""), "baseline"), text)

	saved := csvFile(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	grown := fromFile(t, storedRun{trials: 3, toolTokens: 334, tokens: 150}.write(t), "")
	Contains(t, printed(t, held(t, fromFile(t, saved, ""), grown, Gates{}), "md"), "grew from 33 to 334 tokens", "1.50x")

	for damaged, want := range map[string]string{
		strings.Replace(text, `baseline": 1`, `baseline": 2`, 1):              "upgrade toolfit",
		strings.Replace(text, "\n", "\n<<<<<<< HEAD\n", 1):                    "trials.csv:2: this is not a baseline",
		strings.Replace(text, `"arms": [`, `"arms": [null,`, 1):               "lost its manifest",
		strings.Replace(text, `"price": null`, `"price": {"input": null}`, 1): "lost its manifest",
		written(t, grown, "json"):                                             "JSON, but not a baseline",
	} {
		_, err := Load(csvFile(t, damaged))
		Fails(t, err, want)
	}

	unfinished := alone(fromFile(t, storedRun{trials: 1, planned: 2}.write(t), ""))
	Fails(t, unfinished.Write(new(bytes.Buffer), "baseline"), "needs a complete run")
	Fails(t, alone(fromText(t, header+cheap("t"))).Write(new(bytes.Buffer), "baseline"), "a CSV file has none")
}

func TestWhetherVerdictsAgree(t *testing.T) {
	var (
		aFits     = cheap("t") + steady("t")
		bFits     = trials("t", "a", "fffff", 1000) + steady("t")
		noneFits  = trials("t", "a", "fffff", 1000) + trials("t", "b", "fffff", 1000)
		undecided = trials("t", "a", "ccccc", 1000, 3000, 1500) + steady("t")
		onlyBMay  = trials("t", "a", "fffff", 1000) + trials("t", "b", "cccff", 1000)
	)
	for _, c := range []struct {
		first, second string
		want          AgreementKind
		agree         string
	}{
		{aFits, aFits, Agreed, "true"},
		{noneFits, noneFits, AgreedOnNone, "true"},
		{aFits, bFits, Disagreed, "false"},
		{aFits, noneFits, Disagreed, "false"},
		{aFits, onlyBMay, Disagreed, "false"},
		{aFits, undecided, NotYetKnown, "null"},
		{noneFits, onlyBMay, NotYetKnown, "null"},
		{aFits, asScripted(aFits), TooFewVerdicts, "null"},
	} {
		by := func(model, rows string) string { return strings.ReplaceAll(rows, "\n", ",codex,"+model+"\n") }
		m := matrixOf(t, Options{}, csvFile(t, strings.Replace(header, "\n", ",agent,model\n", 1)+by("m", c.first)+by("n", c.second)))
		Equal(t, "the agreement", m.Agreement.Kind, c.want)
		Contains(t, printed(t, m, "text"), "codex with m: "+m.Reports[0].Headline(), m.Agreement.Headline())
		Contains(t, printed(t, m, "html"), `href="#driver2-top"`, `id="driver2-top"`)

		var read struct {
			Verdict struct{ Agree json.RawMessage }
			Cells   []Cell
		}
		Must(t, json.Unmarshal([]byte(printed(t, m, "json")), &read))
		Equal(t, "agree", string(read.Verdict.Agree), c.agree)
		Equal(t, "the last cell's driver", read.Cells[3].Agent+" "+read.Cells[3].Model, "codex n")
	}
}
