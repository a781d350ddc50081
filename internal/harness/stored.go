package harness

import (
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/surface"
)

// This file is what other products may know of a stored run. They import this
// package and none below it, so that they never come to link the sandbox.

// The parts of a run's files.
type (
	Manifest        = record.Manifest
	Arm             = record.Arm
	Task            = record.Task
	Difference      = record.Difference
	DifferenceCause = record.DifferenceCause

	Key     = record.Key
	Trial   = record.Trial
	Verdict = record.Verdict
	Spend   = record.Spend
	Judged  = record.Judged
	Grade   = record.Grade
	Trigger = record.Trigger

	Ending     = cause.Ending
	EndingKind = cause.Kind

	Surface   = surface.Surface
	Violation = surface.Violation
)

// The values in them that a reader branches on.
const (
	ManifestFile = record.ManifestFile
	Unproven     = record.Unproven

	DiffExperiment = record.DiffExperiment
	DiffPrices     = record.DiffPrices
	DiffSeed       = record.DiffSeed

	EndedByContext = cause.Context
	EndedUndecided = cause.Undecided

	ToolShell = surface.KindShell
	ToolRead  = surface.KindRead
	ToolWrite = surface.KindWrite
	ToolEdit  = surface.KindEdit
)

// EndingKinds lists the ways in which a trial can end that its check cannot see.
func EndingKinds() []EndingKind { return cause.Unseen }

// ReadManifest returns a run's manifest. The error is fs.ErrNotExist if there is none.
func ReadManifest(run string) (*Manifest, error) { return record.ReadManifest(run) }

// ReadTrials returns a run's finished trials, in order.
func ReadTrials(run string) ([]*Trial, error) { return record.ReadTrials(run) }

// Order compares trials by task, arm and number.
func Order(a, b *Trial) int { return record.Order(a, b) }

// Differences lists what differs between two manifests.
func Differences(a, b *Manifest) []Difference { return record.Differences(a, b) }
