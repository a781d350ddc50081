package viewer

import (
	"fmt"
	"html/template"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/model/conversation"
	"toolfit/internal/profile"
	"toolfit/internal/report"
	"toolfit/internal/support/lazyregexp"
)

// name is the trial's key, after its driver where the run has several.
func (p spot) name() string {
	if len(p.state.Reports) > 1 {
		return p.trial.Driver().String() + ", " + p.trial.Key.String()
	}
	return p.trial.Key.String()
}

// A shownTrial is a reading whose entries fit a page.
type shownTrial struct {
	*report.Reading
	Name, URL, Run string
	// Prefix starts the ids of its entries, where a page has two trials.
	Prefix string

	Files     []*conversation.Entry
	FilesNote string
	Printed   []*conversation.Entry
	Calls     []link // those that broke a rule or failed

	// Replace leads to the list from which to choose another in its place, and Rivals to each that met the same world.
	Replace string
	Rivals  []link
}

func (p spot) show(prefix string) *shownTrial {
	shown := &shownTrial{Reading: p.report.Read(p.trial), Name: p.name(),
		URL: address("trial", "t", p.ref()), Run: p.state.Path, Prefix: prefix}
	shown.Files, shown.FilesNote = shown.Changed()
	shown.Printed = shown.Outputs()

	var allowance conversation.Allowance
	for _, entry := range shown.entries() {
		allowance.Fit(entry, func() string { return address("text", "t", p.ref(), "entry", entry.ID) })
		entry.ID = prefix + entry.ID
		for i, image := range entry.Images {
			entry.Images[i].URL = template.URL(address("image", "t", p.ref(), "name", filepath.Base(image.Path)))
		}
	}
	shown.listTrouble()
	return shown
}

func (t *shownTrial) entries() []*conversation.Entry {
	return slices.Concat(slices.Collect(t.Conversation.Entries()), t.Files, t.Printed)
}

func (t *shownTrial) listTrouble() {
	const most = 8

	for _, turn := range t.Conversation {
		i := slices.IndexFunc(turn.Entries, func(e *conversation.Entry) bool { return e.Failed || len(e.Notes) > 0 })
		if i < 0 || len(t.Calls) == most {
			continue
		}

		what := "escape"
		if turn.Entries[i].Failed {
			what = "error"
		}
		t.Calls = append(t.Calls, link{Label: fmt.Sprintf("the %s in request %d", what, turn.Number), URL: "#" + turn.Entries[i].ID})
	}
}

// rivalName says what sets a rival apart.
func (p spot) rivalName(rival spot) string {
	name := rival.trial.Arm
	if rival.report != p.report {
		name = rival.trial.Driver().String()
	}
	return fmt.Sprintf("%s (%s)", name, report.BriefOf(rival.trial))
}

func (p spot) crumbs(last string) []link {
	cell := link{Label: p.trial.Task + " on " + p.trial.Arm, URL: p.state.trialsLink(p.report, p.trial.Task, p.trial.Arm)}
	return []link{p.state.crumb(), cell, {Label: last}}
}

// partners returns the list from which to choose a trial to stand beside this one.
func (p spot) partners() string {
	return address("trials", "run", p.state.ID, "task", p.trial.Task, "with", p.ref())
}

func (s *Server) trial(w http.ResponseWriter, r *http.Request) error {
	p, err := s.find(r.FormValue("t"))
	if err != nil {
		return err
	}

	shown := p.show("")
	shown.Replace = p.partners()
	for _, rival := range p.rivals() {
		shown.Rivals = append(shown.Rivals, link{Label: p.rivalName(rival), URL: address("pair", "a", p.ref(), "b", rival.ref())})
	}
	return s.render(w, frame{Title: p.name(), Crumbs: p.crumbs(fmt.Sprint("Trial ", p.trial.Number))}, "trial", shown)
}

// A pairedTurn is the same request of two trials. One is nil once its trial has ended.
type pairedTurn [2]*conversation.Turn

func (s *Server) pair(w http.ResponseWriter, r *http.Request) error {
	a, err := s.find(r.FormValue("a"))
	if err != nil {
		return err
	}

	var b spot
	rivals := a.rivals()
	switch {
	case r.FormValue("b") != "":
		if b, err = s.find(r.FormValue("b")); err != nil {
			return err
		}
	case len(rivals) > 0:
		b = rivals[0]
	default:
		http.Redirect(w, r, "/"+s.token+"/"+a.partners(), http.StatusFound)
		return nil
	}

	var data struct {
		Sides         [2]*shownTrial
		Turns         []pairedTurn
		SameSeed      bool
		DifferentRuns bool
	}
	data.Sides = [2]*shownTrial{a.show("a-"), b.show("b-")}
	data.Sides[0].Replace = b.partners()
	data.Sides[1].Replace = a.partners()
	data.SameSeed = a.trial.Seed == b.trial.Seed && a.trial.Dir != ""
	data.DifferentRuns = a.state.ID != b.state.ID

	data.Turns = make([]pairedTurn, max(len(data.Sides[0].Conversation), len(data.Sides[1].Conversation)))
	for side, shown := range data.Sides {
		for i, turn := range shown.Conversation {
			data.Turns[i][side] = turn
		}
	}
	return s.render(w, frame{Title: a.name() + " beside " + b.name(), Crumbs: a.crumbs("Side by side"), Wide: true}, "pair", data)
}

// text serves all of an entry that its page has cut short.
func (s *Server) text(w http.ResponseWriter, r *http.Request) error {
	read := s.trialText
	if r.FormValue("log") != "" {
		read = s.logText
	}
	text, found, err := read(r)
	if err != nil {
		return err
	}
	if !found {
		return missing("There is no such entry.")
	}

	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write([]byte(text))
	return nil
}

func (s *Server) trialText(r *http.Request) (text string, found bool, err error) {
	p, err := s.find(r.FormValue("t"))
	if err != nil {
		return "", false, err
	}

	shown := &shownTrial{Reading: p.report.Read(p.trial)}
	shown.Files, _ = shown.Changed()
	shown.Printed = shown.Outputs()
	for _, entry := range shown.entries() {
		if entry.ID == r.FormValue("entry") {
			return entry.Text(), true, nil
		}
	}
	return "", false, nil
}

func (s *Server) logText(r *http.Request) (text string, found bool, err error) {
	file, err := s.shelf.log(r.FormValue("log"))
	if err != nil {
		return "", false, err
	}
	number, _ := strconv.Atoi(r.FormValue("entry"))
	return profile.EntryText(file.path, number)
}

var imageName = lazyregexp.New(`^image-\d+\.[a-z]+$`)

// image goes by a file's content, which cannot make a page or a script of it.
func (s *Server) image(w http.ResponseWriter, r *http.Request) error {
	p, err := s.find(r.FormValue("t"))
	if err != nil {
		return err
	}

	const none = missing("There is no such image.")
	if !imageName.MatchString(r.FormValue("name")) || p.trial.Dir == "" {
		return none
	}
	data, err := p.state.reader.File(p.trial.Dir, r.FormValue("name"))
	kind := http.DetectContentType(data)
	if err != nil || !strings.HasPrefix(kind, "image/") {
		return none
	}

	w.Header().Set("Content-Type", kind)
	_, _ = w.Write(data)
	return nil
}
