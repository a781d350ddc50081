package viewer

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"toolfit/internal/harness"
	"toolfit/internal/report"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/plainjson"
)

// trialsOnPage is how many a list shows at a time.
const trialsOnPage = 100

// A facet is one way to narrow the list.
type facet struct {
	Name, Label string
	valuesOf    func(spot) []string
}

var facets = []facet{
	{"task", "Task", func(p spot) []string { return []string{p.trial.Task} }},
	{"arm", "Arm", func(p spot) []string { return []string{p.trial.Arm} }},
	{"outcome", "Outcome", func(p spot) []string { return []string{string(report.BriefOf(p.trial))} }},
	{"cause", "Cause", func(p spot) []string { return []string{string(p.trial.Ending.Kind)} }},
	{"tool", "Tool", func(p spot) []string { return slices.Collect(maps.Keys(p.trial.Tools)) }},
}

// A choice is a field of the form.
type choice struct {
	Name, Label, Chosen string
	Options             []option
	Required            bool
}

type option struct{ Value, Label string }

type trialRow struct {
	Name, URL, Beside string
	Colour            int
	Brief             report.Brief
	Why, Cost, Calls  string
}

type trialsPage struct {
	State          *state
	Heading        string
	Choices        []choice
	Search, Reset  string
	With, WithName string // the trial that the reader seeks a partner for
	Count          string
	Rows           []trialRow
	Earlier, Later string
}

func (s *Server) trials(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	now, err := s.stateOf(query.Get("run"))
	if err != nil || unchanged(w, r, now.version) {
		return err
	}

	data := trialsPage{State: now, Search: strings.TrimSpace(query.Get("q")), With: query.Get("with"), Heading: "Trials"}
	data.Reset = address("trials", "run", now.ID, "with", data.With)
	if task, arm := query.Get("task"), query.Get("arm"); task != "" && arm != "" {
		data.Heading = "Trials of " + task + " on " + arm
	}
	if data.With != "" {
		partner, err := s.find(data.With)
		if err != nil {
			return err
		}
		data.WithName = partner.name()
		data.Choices = append(data.Choices, s.runChoice(now))
	}

	all := now.spots()
	choices, matching := narrow(all, query)
	data.Choices = append(data.Choices, choices...)
	if data.Search != "" {
		matching = search(r.Context(), matching, data.Search)
	}
	data.Count = fmt.Sprintf("%s of %s", phrase.Number(len(matching)), phrase.Count(len(all), "trial"))
	data.fill(matching, query)

	f := frame{Title: data.Heading, Crumbs: []link{now.crumb(), {Label: "Trials"}}, Version: now.version}
	return s.render(w, f, "trials", data)
}

func (s *Server) runChoice(now *state) choice {
	c := choice{Name: "run", Label: "Run", Chosen: now.ID, Required: true}
	runs, _ := s.shelf.look()
	for _, one := range runs {
		c.Options = append(c.Options, option{Value: one.ID, Label: one.Path})
	}
	return c
}

func (s *state) spots() (all []spot) {
	for _, r := range s.Reports {
		for _, t := range r.Source().Trials {
			all = append(all, spot{state: s, report: r, trial: t})
		}
	}
	return all
}

// narrow returns the form's fields, and the trials that match what they are set to.
func narrow(all []spot, query url.Values) (choices []choice, matching []spot) {
	matching = slices.Clone(all)
	if len(all) > 0 && len(all[0].state.Reports) > 1 {
		now := all[0].state
		c := choice{Name: "driver", Label: "Agent and model", Chosen: query.Get("driver")}
		for i, r := range now.Reports {
			c.Options = append(c.Options, option{Value: fmt.Sprint(i + 1), Label: r.Source().Driver.String()})
		}
		choices = append(choices, c)
		matching = slices.DeleteFunc(matching, func(p spot) bool { return c.Chosen != "" && c.Chosen != fmt.Sprint(now.driverOf(p.report)) })
	}

	for _, f := range facets {
		c := choice{Name: f.Name, Label: f.Label, Chosen: query.Get(f.Name)}
		values := map[string]bool{c.Chosen: true}
		for _, p := range all {
			for _, value := range f.valuesOf(p) {
				values[value] = true
			}
		}
		delete(values, "")

		for _, value := range slices.Sorted(maps.Keys(values)) {
			c.Options = append(c.Options, option{Value: value, Label: value})
		}
		if len(c.Options) > 0 {
			choices = append(choices, c)
		}
		matching = slices.DeleteFunc(matching, func(p spot) bool { return c.Chosen != "" && !slices.Contains(f.valuesOf(p), c.Chosen) })
	}
	return choices, matching
}

// search keeps the trials whose name, outcome or conversation holds a text, in any letter case.
func search(ctx context.Context, spots []spot, text string) (found []spot) {
	text = strings.ToLower(text)
	asJSON := plainjson.Compact(text)
	asJSON = asJSON[1 : len(asJSON)-1]

	matches := make([]bool, len(spots))
	workers := runtime.GOMAXPROCS(0)
	var searching sync.WaitGroup
	for worker := range workers {
		searching.Go(func() {
			for i := worker; i < len(spots) && ctx.Err() == nil; i += workers {
				matches[i] = spots[i].holds(text, asJSON)
			}
		})
	}
	searching.Wait()

	for i, p := range spots {
		if matches[i] {
			found = append(found, p)
		}
	}
	return found
}

// holds searches the transcript as it is stored, since to parse thousands would be slow.
// It skips the tools' definitions, which all trials share.
func (p spot) holds(text string, asJSON []byte) bool {
	t := p.trial
	if strings.Contains(strings.ToLower(t.Key.String()+"\n"+t.Outcome()+"\n"+strings.Join(t.Failures, "\n")), text) {
		return true
	}
	if t.Dir == "" {
		return false
	}

	stored, _ := p.state.reader.File(t.Dir, harness.TranscriptFile)
	start := max(bytes.Index(stored, []byte("\n \"steps\": ")), 0)
	return bytes.Contains(bytes.ToLower(stored[start:]), asJSON)
}

// fill takes the page of the trials that the query asks for.
func (data *trialsPage) fill(spots []spot, query url.Values) {
	const maxWhy = 200

	number, _ := strconv.Atoi(query.Get("page"))
	last := max((len(spots)+trialsOnPage-1)/trialsOnPage, 1)
	number = min(max(number, 1), last)
	pageAt := func(n int) string {
		other := maps.Clone(query)
		other.Set("page", fmt.Sprint(n))
		return "trials?" + other.Encode()
	}
	if number > 1 {
		data.Earlier = pageAt(number - 1)
	}
	if number < last {
		data.Later = pageAt(number + 1)
	}

	start := (number - 1) * trialsOnPage
	for _, p := range spots[start:min(start+trialsOnPage, len(spots))] {
		row := trialRow{
			Name:   p.name(),
			URL:    address("trial", "t", p.ref()),
			Beside: address("pair", "a", p.ref()),
			Colour: p.report.Colour(p.trial.Arm),
			Brief:  report.BriefOf(p.trial),
			Cost:   p.report.Cost(p.trial),
			Calls:  phrase.Count(p.trial.ToolCalls, "call"),
		}
		if !p.trial.Clean() {
			row.Why = display.Clip(p.report.Why(p.trial), maxWhy)
		}
		if data.With != "" {
			row.Beside = address("pair", "a", data.With, "b", p.ref())
		}
		data.Rows = append(data.Rows, row)
	}
}
