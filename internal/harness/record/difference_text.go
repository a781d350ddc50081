package record

import (
	"cmp"
	"fmt"

	"toolfit/internal/support/plainjson"
)

// runSubjects names the kinds of difference that concern a whole run.
var runSubjects = map[DifferenceKind]string{
	DiffExperiment:      "experiment",
	DiffWorld:           "world",
	DiffWorldFiles:      "world",
	DiffAgent:           "agent",
	DiffRecipe:          "agent",
	DiffModel:           "model",
	DiffModelFiles:      "model",
	DiffProtocol:        "protocol",
	DiffPrices:          "prices",
	DiffProvider:        "provider",
	DiffSampling:        "sampling",
	DiffSamplingDefault: "sampling",
	DiffWindow:          "window",
	DiffModelServer:     "model server",
	DiffSeed:            "seed",
	DiffSolution:        "solution",
	DiffTokenCap:        "token cap",
	DiffRequestCap:      "request cap",
	DiffRepeatCap:       "repeat cap",
	DiffMemoryCap:       "memory cap",
	DiffProcessCap:      "process cap",
	DiffDiskCap:         "disk cap",
	DiffIsolation:       "isolation",
}

// fingerprintedParts says what the fingerprints are of, for the kinds whose values mean nothing to a reader.
var fingerprintedParts = map[DifferenceKind]string{
	DiffWorldFiles:   "its settings or files",
	DiffRecipe:       "its recipe",
	DiffModelFiles:   "its weights, template or parameters",
	DiffTaskFile:     "its file",
	DiffArmSettings:  "its settings",
	DiffCode:         "its code",
	DiffSkill:        "its files",
	DiffFile:         "its content",
	DiffInstructions: "its instructions",
}

func (d Difference) String() string { return d.Subject() + ": " + d.Detail() }

// MarshalJSON writes the difference in words.
func (d Difference) MarshalJSON() ([]byte, error) {
	return plainjson.Compact(struct {
		Subject string `json:"subject"`
		Detail  string `json:"detail"`
		Arm     string `json:"arm,omitempty"`
		Task    string `json:"task,omitempty"`
	}{
		Subject: d.Subject(),
		Detail:  d.Detail(),
		Arm:     d.Arm,
		Task:    d.Task,
	}), nil
}

// Subject names the thing that changed, like "model" or "arm mcp, server github".
// Several differences may share one.
func (d Difference) Subject() string {
	arm := "arm " + d.Arm
	switch d.Kind {
	case DiffTaskFile, DiffTimeBudget, DiffJudge:
		return "task " + d.Task
	case DiffArmSettings, DiffToolSearch, DiffEnforce:
		return arm
	case DiffProgram, DiffCode:
		return arm + ", program " + d.Name
	case DiffSkill:
		return arm + ", skill " + d.Name
	case DiffFile:
		return arm + ", file " + d.Name
	case DiffServerVersion, DiffServerProtocol, DiffTool, DiffInstructions:
		return arm + ", server " + d.Name
	}
	return runSubjects[d.Kind]
}

// Detail says how the subject changed.
func (d Difference) Detail() string {
	if d.Kind == DiffTool {
		return d.toolDetail()
	}

	part, fingerprinted := fingerprintedParts[d.Kind]
	switch {
	case !fingerprinted:
		return "was " + d.describeValue(d.Before) + ", is " + d.describeValue(d.After)
	case d.Before == "":
		return part + " added"
	case d.After == "":
		return part + " removed"
	}
	return part + " changed"
}

func (d Difference) toolDetail() string {
	switch {
	case d.Before == "":
		return fmt.Sprintf("tool %s added (%d tokens)", d.Tool, d.TokensAfter)
	case d.After == "":
		return fmt.Sprintf("tool %s removed (%d tokens)", d.Tool, d.TokensBefore)
	case d.TokensAfter > d.TokensBefore:
		return fmt.Sprintf("tool %s grew from %d to %d tokens", d.Tool, d.TokensBefore, d.TokensAfter)
	case d.TokensAfter < d.TokensBefore:
		return fmt.Sprintf("tool %s shrank from %d to %d tokens", d.Tool, d.TokensBefore, d.TokensAfter)
	}
	return fmt.Sprintf("tool %s changed, and still takes %d tokens", d.Tool, d.TokensAfter)
}

// describeValue adds a value's name where the subject does not give it.
func (d Difference) describeValue(value string) string {
	switch d.Kind {
	case DiffSamplingDefault:
		return "the server's " + d.Name + " " + value
	case DiffTimeBudget:
		return "time budget " + value + "s"
	case DiffJudge:
		return "judged by " + value
	case DiffToolSearch:
		return "tool_search " + value
	case DiffEnforce:
		return "enforce " + value
	case DiffServerProtocol:
		return "protocol " + value
	}
	return cmp.Or(value, "none")
}

// String names the cause in a list of all that changed for one arm.
func (c DifferenceCause) String() string {
	switch c.kind {
	case DiffTaskFile:
		return "a task"
	case DiffTool:
		return "its tools"
	}
	return Difference{Kind: c.kind, Arm: c.arm, Name: c.skill}.Subject()
}
