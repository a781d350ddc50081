package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/harness/modelserver"
)

// A DifferenceKind is the part of a manifest in which two runs differ.
type DifferenceKind int

// The kinds. The first ones concern a whole run.
const (
	DiffExperiment DifferenceKind = iota + 1 // its name
	DiffWorld                                // its kind
	DiffWorldFiles                           // the world's settings or files
	DiffAgent                                // its name or version
	DiffRecipe                               // the agent's
	DiffModel                                // its name
	DiffModelFiles                           // a local model's weights, template or parameters
	DiffProtocol                             // between the agent and the model
	DiffPrices
	DiffProvider
	DiffSampling
	DiffSamplingDefault // the model server's own value of the setting Name
	DiffWindow
	DiffModelServer // its kind or version
	DiffSeed
	DiffSolution
	DiffTokenCap
	DiffRequestCap
	DiffRepeatCap
	DiffMemoryCap
	DiffProcessCap
	DiffDiskCap
	DiffIsolation

	// These concern one task.

	DiffTaskFile
	DiffTimeBudget
	DiffJudge

	// These concern one arm.

	DiffArmSettings
	DiffToolSearch
	DiffEnforce
	DiffProgram        // the version of the program Name
	DiffCode           // of the program or script Name
	DiffSkill          // the files of the skill Name
	DiffFile           // the content of the file Name
	DiffServerVersion  // of the MCP server Name
	DiffServerProtocol // of the MCP server Name
	DiffTool           // Tool, of the MCP server Name
	DiffInstructions   // of the MCP server Name
)

// A Difference is one way in which two manifests differ.
type Difference struct {
	Kind DifferenceKind
	Arm  string // set if only this arm is concerned
	Task string // set if only this task is concerned
	Name string // which program, skill, file, server or setting, for the kinds that have several
	// Before and After are the two values, or their fingerprints. One is empty if its run lacks the thing.
	Before, After string

	// These are set for DiffTool alone.
	Tool                      string
	TokensBefore, TokensAfter int64
}

// Concerns reports whether the difference could change how a trial goes.
func (d Difference) Concerns(trial Key) bool {
	sameArm := d.Arm == "" || d.Arm == trial.Arm
	sameTask := d.Task == "" || d.Task == trial.Task
	return sameArm && sameTask
}

// A DifferenceCause is one thing that a user did between two runs. It may show as several differences.
type DifferenceCause struct {
	kind  DifferenceKind // the one that stands for all of them
	arm   string
	skill string
}

// Cause returns the same value for all differences that count as one change.
func (d Difference) Cause() DifferenceCause {
	switch d.Kind {
	case DiffWorldFiles:
		return DifferenceCause{kind: DiffWorld}
	case DiffRecipe:
		return DifferenceCause{kind: DiffAgent}
	case DiffModelFiles:
		return DifferenceCause{kind: DiffModel}
	case DiffSamplingDefault:
		return DifferenceCause{kind: DiffSampling}
	case DiffTaskFile, DiffTimeBudget, DiffJudge:
		// Changes to different tasks never meet in a trial.
		return DifferenceCause{kind: DiffTaskFile}
	case DiffToolSearch, DiffEnforce:
		return DifferenceCause{kind: DiffToolSearch, arm: d.Arm}
	case DiffSkill:
		return DifferenceCause{kind: DiffSkill, arm: d.Arm, skill: d.Name}
	case DiffArmSettings, DiffProgram, DiffCode, DiffFile, DiffServerVersion, DiffServerProtocol, DiffTool, DiffInstructions:
		// A new release of a server changes all of these at once.
		return DifferenceCause{kind: DiffTool, arm: d.Arm}
	}
	return DifferenceCause{kind: d.Kind}
}

// Differences lists what differs between two manifests, in their settings and
// in the arms and tasks that both have.
func Differences(a, b *Manifest) []Difference {
	var d differ
	d.compareSettings(a, b)

	for _, task := range a.Tasks {
		if other := b.Task(task.Name); other != nil {
			d.compareTasks(task, other)
		}
	}
	for _, arm := range a.Arms {
		other := b.Arm(arm.Name)
		if arm.Ran() && other.Ran() {
			d.compareArms(arm, other)
		}
	}
	return d.found
}

// ExperimentDifferences lists those that are not down to the agent or the model. Two drivers' results stand side by side if there is none.
func ExperimentDifferences(a, b *Manifest) []Difference {
	return slices.DeleteFunc(Differences(a, b), func(d Difference) bool {
		switch d.Kind {
		case DiffExperiment, DiffWorld, DiffWorldFiles, DiffSeed, DiffTokenCap, DiffRequestCap, DiffRepeatCap, DiffJudge,
			DiffArmSettings, DiffProgram, DiffCode, DiffSkill, DiffFile, DiffServerVersion, DiffTool, DiffInstructions:
			return false
		case DiffTaskFile: // a script's fingerprint covers the recorded solutions too
			return a.Scripted != b.Scripted
		}
		return true
	})
}

// A differ collects differences.
type differ struct{ found []Difference }

// compare adds a difference, with the two values filled in, if they differ.
func (d *differ) compare(difference Difference, before, after any) {
	difference.Before = fmt.Sprint(before)
	difference.After = fmt.Sprint(after)
	if difference.Before != difference.After {
		d.found = append(d.found, difference)
	}
}

// setting compares a value that holds for the whole run.
func (d *differ) setting(kind DifferenceKind, before, after any) {
	d.compare(Difference{Kind: kind}, before, after)
}

// optionalSetting compares a number that a manifest may have been stored without.
func (d *differ) optionalSetting(kind DifferenceKind, before, after int64) {
	if before != 0 && after != 0 {
		d.setting(kind, before, after)
	}
}

func (d *differ) compareSettings(a, b *Manifest) {
	d.setting(DiffExperiment, a.Experiment, b.Experiment)
	d.setting(DiffWorld, a.World, b.World)
	d.setting(DiffWorldFiles, a.WorldFingerprint, b.WorldFingerprint)

	d.setting(DiffAgent, a.Agent.Name+" "+a.Agent.Version, b.Agent.Name+" "+b.Agent.Version)
	bothHaveRecipes := a.Agent.Recipe != "" && b.Agent.Recipe != ""
	if a.Agent.Name == b.Agent.Name && bothHaveRecipes {
		d.setting(DiffRecipe, a.Agent.Recipe, b.Agent.Recipe)
	}

	// Another model brings its own prices and settings, which are no further change.
	d.setting(DiffModel, a.Model, b.Model)
	if a.Model == b.Model {
		if !a.Scripted && !b.Scripted { // an experiment may have given the name to another model
			d.setting(DiffModel, a.PricedAs, b.PricedAs)
		}
		d.setting(DiffProtocol, a.Agent.Protocol, b.Agent.Protocol)
		d.comparePrices(a, b)
		d.setting(DiffProvider, a.Provider, b.Provider)
		d.setting(DiffSampling, a.Sampling.String(), b.Sampling.String())
		d.optionalSetting(DiffWindow, a.Window, b.Window)
		d.compareModelServers(a.Server, b.Server)
	}

	d.setting(DiffSeed, a.Seed, b.Seed)
	d.setting(DiffSolution, a.Solution, b.Solution)
	d.setting(DiffTokenCap, a.TokenCap, b.TokenCap)
	d.optionalSetting(DiffRequestCap, int64(a.RequestCap), int64(b.RequestCap))
	d.optionalSetting(DiffRepeatCap, int64(a.RepeatCap), int64(b.RepeatCap))
	d.optionalSetting(DiffMemoryCap, a.MemoryCapMB, b.MemoryCapMB)
	d.optionalSetting(DiffProcessCap, a.ProcessCap, b.ProcessCap)
	d.optionalSetting(DiffDiskCap, a.DiskCapMB, b.DiskCapMB)
	d.setting(DiffIsolation, a.Isolation, b.Isolation)
}

// comparePrices gives the whole prices only where the main rates do not show the difference.
func (d *differ) comparePrices(a, b *Manifest) {
	sameRates := a.Price.String() == b.Price.String()
	if sameRates && a.PriceFingerprint != "" && b.PriceFingerprint != "" {
		d.setting(DiffPrices, a.Price.Whole(), b.Price.Whole())
	} else {
		d.setting(DiffPrices, a.Price.String(), b.Price.String())
	}
}

func (d *differ) compareModelServers(a, b *modelserver.Facts) {
	if a == nil || b == nil {
		return
	}

	d.setting(DiffModelServer, fmt.Sprint(a.Kind, " ", a.Version), fmt.Sprint(b.Kind, " ", b.Version))
	d.setting(DiffModelFiles, a.Digest+a.File, b.Digest+b.File)
	for _, name := range keysOfBoth(a.Defaults, b.Defaults) {
		d.compare(Difference{Kind: DiffSamplingDefault, Name: name}, a.Defaults[name], b.Defaults[name])
	}
}

func (d *differ) compareTasks(a, b *Task) {
	d.compare(Difference{Kind: DiffTaskFile, Task: a.Name}, a.Fingerprint, b.Fingerprint)
	d.compare(Difference{Kind: DiffTimeBudget, Task: a.Name}, a.Seconds, b.Seconds)
	d.compare(Difference{Kind: DiffJudge, Task: a.Name}, strings.Join(a.Judges, ", "), strings.Join(b.Judges, ", "))
}

func (d *differ) compareArms(a, b *Arm) {
	d.compare(Difference{Kind: DiffArmSettings, Arm: a.Name}, a.Fingerprint, b.Fingerprint)
	d.compare(Difference{Kind: DiffToolSearch, Arm: a.Name}, a.ToolSearch, b.ToolSearch)
	d.compare(Difference{Kind: DiffEnforce, Arm: a.Name}, a.Enforced, b.Enforced)

	compareEach := func(kind DifferenceKind, before, after map[string]string) {
		for _, name := range keysOfBoth(before, after) {
			d.compare(Difference{Kind: kind, Arm: a.Name, Name: name}, before[name], after[name])
		}
	}
	compareEach(DiffProgram, a.Programs, b.Programs)
	compareEach(DiffSkill, a.Skills, b.Skills)
	compareEach(DiffFile, a.Files, b.Files)

	// A program that was added, or has a new version, has shown already.
	for _, name := range keysOfBoth(a.Code, b.Code) {
		if a.Code[name] != "" && b.Code[name] != "" && a.Programs[name] == b.Programs[name] {
			d.compare(Difference{Kind: DiffCode, Arm: a.Name, Name: name}, a.Code[name], b.Code[name])
		}
	}

	for _, name := range keysOfBoth(a.Servers, b.Servers) {
		if a.Servers[name] != nil && b.Servers[name] != nil {
			d.compareServers(a.Name, name, a.Servers[name], b.Servers[name])
		}
	}
}

func (d *differ) compareServers(arm, name string, a, b *Server) {
	of := func(kind DifferenceKind) Difference { return Difference{Kind: kind, Arm: arm, Name: name} }
	foundEarlier := len(d.found)

	d.compare(of(DiffServerVersion), a.Name+" "+a.Version, b.Name+" "+b.Version)
	d.compare(of(DiffServerProtocol), a.Protocol, b.Protocol)
	for _, tool := range keysOfBoth(a.Tools, b.Tools) {
		difference := of(DiffTool)
		difference.Tool = tool
		difference.TokensBefore = a.Tools[tool].Tokens
		difference.TokensAfter = b.Tools[tool].Tokens
		d.compare(difference, a.Tools[tool].Fingerprint, b.Tools[tool].Fingerprint)
	}

	// The fingerprint covers the whole catalog, so it points at the instructions only if nothing else differs.
	if len(d.found) == foundEarlier {
		d.compare(of(DiffInstructions), a.Fingerprint, b.Fingerprint)
	}
}

// keysOfBoth returns each key that either map has, in order.
func keysOfBoth[V any](a, b map[string]V) []string {
	all := slices.Collect(maps.Keys(a))
	all = slices.AppendSeq(all, maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}
