package report

import (
	"fmt"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/plainjson"
)

// Headline says whether the verdicts agree.
func (a Agreement) Headline() string {
	switch a.Kind {
	case Agreed:
		return fmt.Sprintf("The verdicts agree: %s fits for every agent and model.", strings.Join(a.Arms, " or "))
	case AgreedOnNone:
		return "The verdicts agree: no surface that ran fits."
	case Disagreed:
		return "The verdicts differ: which surface fits depends on the agent and the model."
	case NotYetKnown:
		return "More trials are needed to tell whether the verdicts agree."
	}
	return "There are no two verdicts to compare: a scripted run has none."
}

// agree returns nil where that is not known.
func (a Agreement) agree() *bool {
	if a.Kind == TooFewVerdicts || a.Kind == NotYetKnown {
		return nil
	}
	return new(a.Kind != Disagreed)
}

// MarshalJSON gives the lists of all drivers in one, as well as each driver's report.
func (m *Matrix) MarshalJSON() ([]byte, error) {
	if r := m.single(); r != nil {
		return plainjson.Compact(struct {
			*Report
			LeftOut []harness.LeftOut `json:"left_out,omitempty"`
			Gates   Outcomes          `json:"gates,omitempty"`
		}{r, m.LeftOut, m.Gates}), nil
	}

	type verdict struct {
		Agree    *bool    `json:"agree"`
		Arms     []string `json:"arms"`
		Headline string   `json:"headline"`
	}
	all := struct {
		Format     int               `json:"format"`
		Experiment string            `json:"experiment"`
		Verdict    verdict           `json:"verdict"`
		Cells      []*Cell           `json:"cells"`
		Arms       []*Cell           `json:"arms"`
		Ratios     []Ratio           `json:"ratios"`
		Overall    []Ratio           `json:"overall"`
		Drivers    []*Report         `json:"drivers"`
		LeftOut    []harness.LeftOut `json:"left_out,omitempty"`
		Gates      Outcomes          `json:"gates,omitempty"`
	}{
		Format:     Format,
		Experiment: m.Reports[0].Experiment,
		Verdict:    verdict{Agree: m.Agreement.agree(), Arms: append([]string{}, m.Agreement.Arms...), Headline: m.Agreement.Headline()},
		Cells:      []*Cell{},
		Arms:       []*Cell{},
		Ratios:     []Ratio{},
		Overall:    m.Overall,
		Drivers:    m.Reports,
		LeftOut:    m.LeftOut,
		Gates:      m.Gates,
	}
	for _, r := range m.Reports {
		all.Cells = append(all.Cells, r.Cells...)
		all.Arms = append(all.Arms, r.Arms...)
		all.Ratios = append(all.Ratios, r.Ratios...)
	}
	return plainjson.Compact(all), nil
}

func (m *Matrix) writeDocument(w document.Writer) {
	if m.single() == nil {
		m.writeVerdicts(w)
		m.writeSideBySide(w)
	}

	for _, r := range m.Reports {
		r.writeDocument(w)
	}
	m.writeEnd(w)
}

func (m *Matrix) writeVerdicts(w document.Writer) {
	w.Heading(m.Reports[0].Experiment + ": " + m.about())
	var verdicts []string
	for _, r := range m.Reports {
		verdicts = append(verdicts, m.nameOf(r)+": "+r.briefVerdict())
	}
	w.List(verdicts)
	w.Paragraph(m.Agreement.Headline())
}

func (m *Matrix) writeEnd(w document.Writer) {
	writeSection(w, "Left out", texts(m.LeftOut))
	m.Gates.write(w)
}

func (m *Matrix) about() string {
	trials := 0
	for _, r := range m.Reports {
		trials += len(r.source.Trials)
	}
	return fmt.Sprintf("%s by %d pairs of an agent and a model", phrase.Count(trials, "trial"), len(m.Reports))
}

func (r *Report) briefVerdict() string {
	if r.Scripted {
		return r.Title() + " (Scripted, and estimated.)"
	}
	return r.Headline()
}

// writeSideBySide gives every driver's arms against the same one.
func (m *Matrix) writeSideBySide(w document.Writer) {
	if m.against == "" {
		return
	}

	t := document.Table{Head: []string{"", "clean", "tasks", "tokens", "dollars"}}
	for _, r := range m.Reports {
		t.Add(m.nameOf(r))
		for _, arm := range r.Arms {
			ratios := ratioGroup(where(m.Overall, func(ratio Ratio) bool {
				return ratio.Arm == arm.Arm && ratio.Agent == arm.Agent && ratio.Model == arm.Model
			}))

			tasks := noFigure
			if len(ratios) > 0 {
				tasks = fmt.Sprint(ratios[0].Tasks)
			}
			t.Add(arm.Arm, arm.fraction(arm.Clean), tasks, ratios.figure(tokens).String(), ratios.figure(cost).String())
		}
	}

	w.Heading("Ratios against " + m.against + ", over the tasks on which both arms have clean trials")
	w.Table(t)
}
