package run

import (
	"context"
	"fmt"
	"io"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/trial"
	"toolfit/internal/model/protocols"
	"toolfit/internal/support/redact"
)

// A Machine is what a worker brings to the runs of others.
type Machine struct {
	Jobs      int
	NoSandbox bool
	// Hidden are folders that no trial may see.
	Hidden []string
	Log    io.Writer
}

// A Station is this machine, made ready for the trials of a run that another has planned. It is safe for concurrent use.
type Station struct {
	session  *session
	executor *trial.Executor
	found    []finding
	stop     func()
}

// A Survey is what a station has found: all that a Draft cannot know by itself. It survives JSON, and holds no secret.
type Survey struct {
	// Models and Found have one for each driver.
	Models   []model          `json:"models"`
	Found    []finding        `json:"found"`
	Judges   map[string]model `json:"judges,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	// NoSandbox says why there is none.
	NoSandbox string `json:"no_sandbox,omitempty"`
	LiveWorld string `json:"live_world,omitempty"`
}

// OpenStation connects the models with this machine's keys, and installs, tries and probes each arm of a
// copy of the experiment. Two must not be opened at once, since a probe changes the process's environment.
func OpenStation(ctx context.Context, request Request, experimentDir string, machine Machine) (*Station, error) {
	o := request.options(experimentDir)
	o.Jobs = machine.Jobs
	o.Progress = machine.Log
	s, err := newSessionHere(o, machine.NoSandbox)
	if err != nil {
		return nil, err
	}
	if err := s.connect(ctx); err != nil {
		return nil, s.withoutKeys(err)
	}

	executor, stop, err := s.startExecutor(ctx, nil, machine.Hidden...)
	if err != nil {
		return nil, err
	}
	found, err := s.examine(ctx, executor, probeForAll)
	if err != nil {
		stop()
		return nil, s.withoutKeys(err)
	}
	return &Station{session: s, executor: executor, found: found, stop: stop}, nil
}

// withoutKeys returns an error that may leave this machine. A server's refusal can repeat the key that it was sent.
func (s *session) withoutKeys(err error) error {
	var keys []string
	for _, key := range protocols.Keys(s.experiment.KeyVariables()...) {
		keys = append(keys, key)
	}
	for name := range s.Header {
		keys = append(keys, redact.InSetting(name, s.Header.Get(name))...)
	}
	return redact.Secrets(keys...).Error(err)
}

// Close is called once no trial is running any more.
func (st *Station) Close() { st.stop() }

// Survey returns what the station has found.
func (st *Station) Survey() *Survey {
	s := st.session
	survey := &Survey{Found: st.found, Judges: s.judges, Warnings: s.warnings, LiveWorld: s.liveWorld}
	for _, d := range s.drivers {
		survey.Models = append(survey.Models, d.model)
	}
	if !s.isolated() {
		survey.NoSandbox = s.noSandbox.Error()
	}
	return survey
}

// Suits reports whether the station could run every arm, as the manifests of an earlier start have them.
func (st *Station) Suits(earlier []*record.Manifest) bool {
	for i, d := range st.session.drivers {
		if slices.ContainsFunc(st.found[i].Arms, func(arm *preflight.Examined) bool { return arm.Found.Problem != "" }) {
			return false
		}
		for _, m := range earlier {
			if m.Driver() == d.id() && len(record.Differences(m, d.newManifest(st.found[i], m))) > 0 {
				return false
			}
		}
	}
	return true
}

// Misfit says why a trial here would not be the one that a part of a plan describes. It returns "" if it would.
func (st *Station) Misfit(part *Part, key record.Key) string {
	i := st.session.placeOf(key.Driver())
	if i < 0 {
		return fmt.Sprintf("it cannot run %s", key.Driver())
	}
	d := st.session.drivers[i]
	here := d.newManifest(st.found[i], part.Manifest)

	if arm := here.Arm(key.Arm); !arm.Ran() {
		return fmt.Sprintf("the arm %s cannot run there: %s%s", key.Arm, arm.Problem, arm.Skipped)
	}
	if d.model.Billing.Provider != part.Billing.Provider || d.model.Billing.Local != part.Billing.Local {
		return fmt.Sprintf("it has %s from another provider, at %s", key.Model, here.Provider)
	}

	for _, difference := range record.Differences(part.Manifest, here) {
		// Each machine may have an address of its own for the same provider.
		if difference.Kind != record.DiffProvider && difference.Concerns(key) {
			return "it differs from the run's manifest in " + difference.String()
		}
	}
	return ""
}

// Run runs a trial that has no misfit, as harness.Executor does. The account hears of this trial alone.
func (st *Station) Run(ctx context.Context, part *Part, key record.Key, account trial.Account) (harness.Result, error) {
	i := st.session.placeOf(key.Driver())
	spec := st.session.drivers[i].spec(key, st.found[i].Arms, part.Manifest)
	return st.executor.WithAccount(account).Run(ctx, spec)
}
