package report

import (
	"cmp"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Source returns the trials that the report is about.
func (r *Report) Source() *Source { return r.source }

// Find returns the trials with a name, written TASK/ARM/N. Merged runs may have one for each seed.
func (r *Report) Find(name string) []*harness.Trial {
	return where(r.source.Trials, func(t *harness.Trial) bool { return strings.HasPrefix(name, t.Task) && t.Key.String() == name })
}

// Readings returns the trials with a name, of the drivers that match. An empty agent or model matches any.
func (m *Matrix) Readings(name string, wanted harness.Driver) (readings []*Reading, err error) {
	var drivers []string
	matching := where(m.Reports, func(r *Report) bool {
		d := r.source.Driver
		drivers = append(drivers, d.String())
		return (wanted.Agent == "" || wanted.Agent == d.Agent) && (wanted.Model == "" || wanted.Model == d.Model)
	})
	if len(matching) == 0 {
		return nil, usererror.Errorf("the run has no such agent and model; it has %s", firstFew(drivers))
	}

	for _, r := range matching {
		for _, t := range r.Find(name) {
			readings = append(readings, r.Read(t))
		}
	}
	if len(readings) > 0 {
		return readings, nil
	}

	var names []string
	for _, t := range matching[0].source.Trials {
		names = append(names, t.Key.String())
	}
	if nearest, ok := suggest.Nearest(name, names); ok {
		return nil, usererror.Errorf("there is no trial %q; did you mean %q?", name, nearest)
	}
	return nil, usererror.Errorf("there is no trial %q; the run has %s", name, cmp.Or(firstFew(names), "none yet"))
}

// telling returns the trial that a reader would want to see first: one that went wrong, or else any. It is nil if there is none.
func (m *Matrix) telling() *harness.Trial {
	var all []*harness.Trial
	for _, r := range m.Reports {
		all = append(all, r.allTrials()...)
	}
	if len(all) == 0 {
		return nil
	}

	wentWrong := func(t *harness.Trial) bool { return !t.Clean() && t.NoRoute == "" && t.Arm != baselineArm }
	return all[max(slices.IndexFunc(all, wentWrong), 0)]
}
