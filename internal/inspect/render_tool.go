package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/model/offer"
	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// A Manual describes the tools of one name.
type Manual struct {
	Tools []ToolManual `json:"tools"`
}

// A ToolManual is a tool with its schemas spelled out.
type ToolManual struct {
	Server string `json:"server"`
	*Tool
	Arguments []*Argument `json:"arguments"`
	Result    []*Argument `json:"result,omitempty"`
}

// Manual finds a tool by its own name, as SERVER/TOOL, or as an agent calls it.
func (r *Report) Manual(name string) (*Manual, error) {
	m := new(Manual)
	var known, silent []string
	for _, s := range r.Servers {
		if s.Status != Listed {
			silent = append(silent, s.Name+": "+notStarted(s).Text)
		}
		for _, t := range s.Tools {
			known = append(known, t.Name)
			if slices.Contains([]string{t.Name, s.Name + "/" + t.Name, offer.FullName(s.Name, t.Name)}, name) {
				m.Tools = append(m.Tools, ToolManual{
					Server:    s.Name,
					Tool:      t,
					Arguments: argumentsOf(t.InputSchema),
					Result:    argumentsOf(t.OutputSchema),
				})
			}
		}
	}

	if m.Tools == nil {
		lines := append([]string{fmt.Sprintf("unknown tool %q; %s", name, suggest.Clause(name, known))}, silent...)
		return nil, usererror.Errorf("%s", strings.Join(lines, "\n"))
	}
	return m, nil
}

func (m *Manual) layOut(w document.Writer, _ bool) {
	for _, t := range m.Tools {
		w.Heading(fmt.Sprintf("%s/%s (about %s tokens)", t.Server, t.Name, phrase.Number(t.Tokens)))
		for paragraph := range strings.SplitSeq(cmp.Or(strings.TrimSpace(t.Description), "It has no description."), "\n\n") {
			w.Paragraph(paragraph)
		}
		if hints := t.hints(); hints != nil {
			w.Paragraph("Its hints say that it " + phrase.Series(hints) + ".")
		}

		if t.Arguments == nil {
			w.Paragraph("It takes no arguments.")
		}
		writeArguments(w, "Its arguments are:", t.Arguments)
		writeArguments(w, "Its result has:", t.Result)
	}
}

func (t *Tool) hints() (hints []string) {
	switch {
	case t.Hints == nil:
		return nil
	case t.Hints.ReadOnlyHint:
		return []string{"only reads"}
	case t.Hints.DestructiveHint == nil:
	case *t.Hints.DestructiveHint:
		hints = append(hints, "may destroy data")
	default:
		hints = append(hints, "destroys nothing")
	}

	if t.Hints.IdempotentHint {
		hints = append(hints, "is safe to repeat")
	}
	return hints
}

func writeArguments(w document.Writer, introduction string, arguments []*Argument) {
	var items []string
	for i, a := range arguments {
		// An array's items are named with the array, unless there is more to say of them.
		if a.isItem() && a.Description == "" && len(a.facts(nil)) == 1 {
			continue
		}

		var item *Argument
		if i+1 < len(arguments) && arguments[i+1].Path == a.Path+"[]" {
			item = arguments[i+1]
		}
		line := fmt.Sprintf("`%s` (%s)", a.Path, strings.Join(a.facts(item), "; "))
		if a.Description != "" {
			line += ": " + a.Description
		}
		items = append(items, line)
	}

	if items != nil {
		w.Paragraph(introduction)
		w.List(items)
	}
}

// facts start with the type. Item describes an array's items, or is nil.
func (a *Argument) facts(item *Argument) []string {
	types := slices.Clone(a.Types)
	if i := slices.Index(types, "array"); i >= 0 && item != nil && item.Types != nil {
		types[i] = "array of " + strings.Join(item.Types, " or ")
	}
	facts := []string{cmp.Or(strings.Join(types, " or "), "any type")}
	if a.Required {
		facts = append(facts, "required")
	}

	var values []string
	for _, value := range a.Values {
		values = append(values, canonical(value))
	}
	if values != nil {
		facts = append(facts, "one of "+strings.Join(values, ", "))
	}
	if a.Default != nil {
		facts = append(facts, "default "+canonical(a.Default))
	}
	for _, key := range allLimits {
		if limit := a.Limits[key]; limit != nil {
			facts = append(facts, key+" "+canonical(limit))
		}
	}
	return facts
}
