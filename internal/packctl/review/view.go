package review

import (
	"math"
	"strings"

	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// A View is what show shows: part of one target's report, or the overview of a rollout.
type View struct {
	report  *Report
	what    string
	items   []*Item
	rollout *Rollout
}

// View finds what a plan says about "", KIND or KIND/KEY. In a rollout, those follow "TARGET:", or TARGET stands alone.
func (s Store) View(hash, what string) (*View, error) {
	rollout, err := s.LoadRollout(hash)
	if err != nil {
		return nil, err
	}
	if rollout != nil && what == "" {
		return &View{rollout: rollout}, nil
	}

	if rollout != nil {
		var name string
		name, what, _ = strings.Cut(what, ":")
		hash, err = rollout.planOf(name)
		if err != nil {
			return nil, err
		}
	}

	report, err := s.Load(hash)
	if err != nil {
		return nil, err
	}
	items, err := report.Select(what)
	return &View{report: report, what: what, items: items}, err
}

func (r *Rollout) planOf(target string) (string, error) {
	parts := r.With(func(p *Part) bool { return p.Target == target })
	switch {
	case len(parts) == 0:
		return "", usererror.Errorf("plan %s is for several targets, so name one, as TARGET or TARGET:KIND/KEY; %s",
			r.Plan, suggest.Clause(target, Names(r.Targets)))
	case parts[0].IsLeftOut():
		return "", usererror.Errorf("%s could not be planned: %s", target, parts[0].Error)
	}
	return parts[0].Plan, nil
}

// IsOfSeveral reports whether it is the overview of a rollout.
func (v *View) IsOfSeveral() bool { return v.rollout != nil }

// JSON returns the value that programs read.
func (v *View) JSON() any {
	if v.rollout != nil {
		return v.rollout.JSON()
	}
	return map[string]any{"plan": v.report.Plan, "objects": v.items}
}

// Page returns one page of text, counted from 1.
func (v *View) Page(page int) (string, error) {
	if v.rollout == nil {
		return v.report.Show(v.what, page)
	}

	out := &strings.Builder{}
	v.rollout.write(out, budget{lines: math.MaxInt, width: maxLine})
	for _, part := range v.rollout.With(func(p *Part) bool { return p.Stage != Waiting || (p.Error != "" && !p.IsLeftOut()) }) {
		out.WriteString(part.Target + ": " + strings.TrimSpace(string(part.Stage)+" "+part.Error) + "\n")
	}
	out.WriteString("Name a target, or TARGET:KIND/KEY, for its differences.")
	return pageOf(v.rollout.Plan, strings.Split(out.String(), "\n"), page)
}
