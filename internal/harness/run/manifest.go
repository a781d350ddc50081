package run

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/version"
)

// newManifest describes a run that is about to start. Earlier is the manifest that its folder holds, or nil.
func (s *session) newManifest(agentVersion string, arms []*preflight.Examined, earlier *record.Manifest) *record.Manifest {
	m := &record.Manifest{
		Format:           record.Format,
		Toolfit:          version.Number,
		Created:          time.Now().UTC().Truncate(time.Second),
		Experiment:       s.experiment.Name,
		World:            s.experiment.World.Kind,
		WorldFingerprint: worldFingerprint(s.experiment),
		Agent:            record.Agent{Name: s.recipe.Name, Version: agentVersion, Protocol: s.model.Protocol, Recipe: s.recipe.Fingerprint},
		Model:            s.Model,
		Scripted:         s.model.Scripted,
		PricedAs:         s.model.Billing.Model,
		Price:            s.model.price(),
		PriceDate:        s.model.Billing.Date(),
		PriceFingerprint: fingerprint.Of(s.model.price().Whole()),
		Seed:             s.Seed,
		Solution:         s.Solution,
		TokenCap:         s.experiment.TokenCap,
		MemoryCapMB:      s.experiment.MemoryCapMB,
		ProcessCap:       s.experiment.ProcessCap,
		DiskCapMB:        s.experiment.DiskCapMB,
		Isolation:        record.IsolationOf(s.isolated()),
		Shard:            s.Shard.String(),
	}
	if earlier != nil {
		m.Created = earlier.Created
	}
	if s.liveGitHub != nil {
		m.World = "live " + s.liveGitHub.Name()
	}

	if !s.model.Scripted {
		m.Provider = s.model.host()
		m.Server = s.model.Server
		m.Window = s.model.Window
		m.Sampling = s.model.Sampling
		m.RequestCap = s.experiment.RequestCap
		m.RepeatCap = s.experiment.RepeatCap
	}

	for _, arm := range arms {
		m.Arms = append(m.Arms, arm.Found)
	}
	for _, t := range s.tasks {
		entry := &record.Task{Name: t.Name, Fingerprint: t.Fingerprint, Seconds: s.timeLimit(t, earlier).Seconds(), Judges: s.judgeNames(t)}
		if s.model.Scripted && t.Recorded != nil { // a real model's run goes on after solutions have been recorded from it
			entry.Fingerprint = fingerprint.Of([]any{t.Fingerprint, t.Recorded})
		}
		m.Tasks = append(m.Tasks, entry)
	}
	return m
}

// worldFingerprint covers the world's settings and the files that its command names.
func worldFingerprint(e *experiment.Experiment) string {
	parts := []any{e.World}
	for _, word := range e.World.Command {
		path := filepath.Join(e.Dir, strings.TrimPrefix(word, "${experiment.dir}"))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			digest, _ := fingerprint.Path(path)
			parts = append(parts, digest)
		}
	}
	return fingerprint.Of(parts)
}
