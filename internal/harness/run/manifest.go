package run

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/version"
)

// newManifest describes a run that is about to start. Earlier is the manifest that its folder holds, or nil.
func (d *driver) newManifest(found finding, earlier *record.Manifest) *record.Manifest {
	m := &record.Manifest{
		Format:           record.Format,
		Toolfit:          version.Number,
		Created:          time.Now().UTC().Truncate(time.Second),
		Experiment:       d.experiment.Name,
		World:            d.experiment.World.Kind,
		WorldFingerprint: worldFingerprint(d.experiment),
		Agent:            record.Agent{Name: d.recipe.Name, Version: found.AgentVersion, Protocol: d.model.Protocol, Recipe: d.recipe.Fingerprint},
		Model:            d.choice.Label(),
		Scripted:         d.model.Scripted,
		PricedAs:         d.model.Billing.Model,
		Price:            d.model.price(),
		PriceDate:        d.model.Billing.Date(),
		PriceFingerprint: fingerprint.Of(d.model.price().Whole()),
		Seed:             d.Seed,
		TokenCap:         d.experiment.TokenCap,
		MemoryCapMB:      d.experiment.MemoryCapMB,
		ProcessCap:       d.experiment.ProcessCap,
		DiskCapMB:        d.experiment.DiskCapMB,
		Isolation:        record.IsolationOf(d.isolated()),
		Shard:            d.Shard.String(),
		Rule:             d.Rule,
		Budget:           d.Budget,
		Source:           d.Experiment,
		LeftOut:          d.leftOut,
	}
	if earlier != nil {
		m.Created = earlier.Created
		m.Rule = d.Rule.Over(earlier.Rule)
	}
	if d.model.Scripted {
		m.Solution = d.Solution
	}
	if d.liveWorld != "" {
		m.World = "live " + d.liveWorld
	}

	if !d.model.Scripted {
		m.Provider = d.model.host()
		m.Server = d.model.Server
		m.Window = d.model.Window
		m.Sampling = d.model.Sampling
		m.RequestCap = d.experiment.RequestCap
		m.RepeatCap = d.experiment.RepeatCap
	}

	for _, arm := range found.Arms {
		m.Arms = append(m.Arms, arm.Found)
	}
	for _, t := range d.tasks {
		entry := &record.Task{Name: t.Name, Fingerprint: t.Fingerprint, Seconds: d.timeLimit(t, earlier).Seconds(), Judges: d.judgeNames(t)}
		if d.model.Scripted && t.Recorded != nil { // a real model's run goes on after solutions have been recorded from it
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
