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
	Driver          = record.Driver
	LeftOut         = record.LeftOut
	Rule            = record.Rule
	Success         = record.Success

	Reader   = record.Reader
	Left     = record.Left
	Key      = record.Key
	Trial    = record.Trial
	Verdict  = record.Verdict
	Spend    = record.Spend
	Judged   = record.Judged
	Grade    = record.Grade
	Trigger  = record.Trigger
	Message  = record.Message
	ToolUses = record.ToolUses

	Ending     = cause.Ending
	EndingKind = cause.Kind

	Surface   = surface.Surface
	Violation = surface.Violation
)

// The values in them that a reader branches on.
const (
	ManifestFile   = record.ManifestFile
	TranscriptFile = record.TranscriptFile
	AgentOutFile   = record.AgentOutFile
	AgentErrFile   = record.AgentErrFile
	ServersErrFile = record.ServersErrFile
	LockFile       = record.LockFile
	Unproven       = record.Unproven
	BuiltinAgent   = record.BuiltinAgent

	SuccessClean  = record.SuccessClean
	SuccessPassed = record.SuccessPassed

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

// NewReader returns one that stays inside a folder, and parses each record once.
func NewReader(dir string) (*Reader, error) { return record.NewReader(dir) }

// Order compares trials by task, arm and number.
func Order(a, b *Trial) int { return record.Order(a, b) }

// Differences lists what differs between two manifests.
func Differences(a, b *Manifest) []Difference { return record.Differences(a, b) }

// ExperimentDifferences lists those that are not down to the agent or the model.
func ExperimentDifferences(a, b *Manifest) []Difference { return record.ExperimentDifferences(a, b) }

// DriverDirs returns the folder of each driver of a run. Each can be read as a run by itself.
func DriverDirs(run string) []string { return record.DriverDirs(run) }

// MessageKind returns the same for all texts that differ only in ids and numbers.
func MessageKind(text string) string { return record.MessageKind(text) }

// ShortMessage returns a text on one line, with the middle left out if it is long.
func ShortMessage(text string) string { return record.ShortMessage(text) }

// ToolLabel returns the name under which a record counts the calls of a server's tool.
func ToolLabel(server, tool string) string { return surface.ToolLabel(server, tool) }
