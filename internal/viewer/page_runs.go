package viewer

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"toolfit/internal/report"
	"toolfit/internal/support/page"
	"toolfit/internal/support/phrase"
)

// A listedRun has its state, or says why it has none.
type listedRun struct {
	ID, Path string
	State    *state
	Problem  string
}

func (s *Server) home(w http.ResponseWriter, r *http.Request) error {
	runs, logs := s.shelf.look()
	if len(runs) == 0 && len(logs) > 0 {
		return s.overview(w, r)
	}

	var listed []listedRun
	version := fmt.Sprint(len(logs))
	for _, one := range runs {
		row := listedRun{ID: one.ID, Path: one.Path}
		now, err := one.now()
		if err != nil {
			row.Problem = err.Error()
		} else {
			row.State = now
			version += now.version
		}
		version += row.ID + row.Problem
		listed = append(listed, row)
	}
	if unchanged(w, r, version) {
		return nil
	}

	created := func(row listedRun) (when int64) {
		if row.State != nil {
			when = row.State.Created.Unix()
		}
		return when
	}
	slices.SortStableFunc(listed, func(a, b listedRun) int { return cmp.Compare(created(b), created(a)) })

	data := struct {
		Paths, Logs string
		Runs        []listedRun
	}{Paths: strings.Join(s.shelf.paths, ", "), Runs: listed}
	if len(logs) > 0 {
		data.Logs = phrase.Count(len(logs), "file")
	}
	return s.render(w, frame{Title: "Runs", Version: version}, "runs", data)
}

func (s *state) crumb() link { return link{Label: s.Path, URL: address("run", "id", s.ID)} }

func (s *state) trialsLink(r *report.Report, task, arm string) string {
	driver := ""
	if len(s.Reports) > 1 {
		driver = fmt.Sprint(s.driverOf(r))
	}
	return address("trials", "run", s.ID, "driver", driver, "task", task, "arm", arm)
}

func (s *Server) report(w http.ResponseWriter, r *http.Request) error {
	now, err := s.stateOf(r.FormValue("id"))
	if err != nil || unchanged(w, r, now.version) {
		return err
	}

	body, err := now.Page(now.trialsLink)
	if err != nil {
		return err
	}
	f := frame{Title: now.Path + ": " + now.Title(), Crumbs: []link{now.crumb()}, Version: now.version}
	return s.render(w, f, "run", struct {
		State  *state
		Report template.HTML
	}{now, body})
}

// A rematchRow is a cell of two runs, with a link to one trial of each.
type rematchRow struct {
	Name, URL     string
	Before, After report.Brief
}

func (s *Server) compare(w http.ResponseWriter, r *http.Request) error {
	before, err := s.stateOf(r.FormValue("before"))
	if err != nil {
		return err
	}
	after, err := s.stateOf(r.FormValue("after"))
	if err != nil {
		return err
	}
	moved, err := report.Compare(before.Matrix, after.Matrix)
	if err != nil {
		return err
	}

	var data struct {
		Before, After link
		Blocks        page.Blocks
		Rematches     []rematchRow
	}
	data.Before = before.crumb()
	data.After = after.crumb()
	moved.LayOut(&data.Blocks)
	for _, match := range moved.Rematches() {
		first := spot{state: before, report: match.First, trial: match.Before}
		second := spot{state: after, report: match.Second, trial: match.After}
		data.Rematches = append(data.Rematches, rematchRow{
			Name:   first.name(),
			URL:    address("pair", "a", first.ref(), "b", second.ref()),
			Before: report.BriefOf(match.Before),
			After:  report.BriefOf(match.After),
		})
	}
	return s.render(w, frame{Title: "Two runs compared", Crumbs: []link{{Label: "Two runs compared"}}}, "compare", data)
}
