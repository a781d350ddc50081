package profile

import (
	"fmt"
	"strings"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

// renderFindings puts findings into words.
func renderFindings(findings []*finding) []*Finding {
	rendered := []*Finding{}
	for _, f := range findings {
		retyped, isRetyped := f.evidence.(retypedEvidence)
		rendered = append(rendered, &Finding{
			Kind:        f.kind,
			Path:        f.file.Path,
			Place:       f.first,
			Last:        max(f.last, f.first),
			places:      f.places,
			Where:       f.where(),
			Tool:        f.tool,
			Count:       f.count,
			Text:        f.evidence.text(f),
			Fix:         f.evidence.fix(f),
			Tokens:      int64(f.cost.tokens),
			Cost:        f.cost.cost(),
			SavedTokens: int64(max(f.saving.tokens, 0)),
			SavedCost:   f.saving.cost(),
			Differs:     isRetyped && retyped.wrongCopies > 0,
		})
	}
	return rendered
}

// placeUnit names what the places of a finding's file are.
func (f *finding) placeUnit() string {
	if f.file.Format == logs.ATIF {
		return "step"
	}
	return "line"
}

func (f *finding) where() string {
	if f.last > f.first {
		return fmt.Sprintf("%ss %d-%d", f.placeUnit(), f.first, f.last)
	}
	return fmt.Sprintf("%s %d", f.placeUnit(), f.first)
}

func kilobytes(bytes int32) string { return phrase.Number(float64(bytes)/1000) + " KB" }

// relayEntry returns the entry that puts the relay in front of a server. A log does not hold the server's command.
func relayEntry(server string, flags ...string) string {
	args := `"relay"`
	for _, flag := range flags {
		args += fmt.Sprintf(", %q", flag)
	}

	entry := fmt.Sprintf(`%q: {"command": "toolfit", "args": [%s, "--", SERVER]}`, server, args)
	return "In .mcp.json: `" + entry + "`, where SERVER is its present command and arguments, or its URL."
}

func relayEntryForTool(tool string) string {
	server, _ := splitMCPTool(tool)
	return relayEntry(server)
}

func (e loopEvidence) text(f *finding) string {
	tools := f.tool
	if e.otherTools > 0 {
		tools = fmt.Sprintf("%s (%d) and %s", f.tool, e.mainToolCalls, phrase.Count(e.otherTools, "other tool"))
	}
	return fmt.Sprintf("%s calls of %s differ only in their data, with no decision between them. They took %s.",
		phrase.Number(float64(f.count)), tools, phrase.Count(e.requests, "request"))
}

func (e loopEvidence) fix(f *finding) string {
	if f.count < fewDozen {
		return "At this size MCP, or a call at a time, is fine. " +
			"If the job grows past a few dozen calls, use a batch call or a script."
	}

	fix := "Use a batch call or a script, so that the model makes one call. For an install, `packctl` is that script."
	if isMCPTool(f.tool) {
		fix += " Or have the relay repeat the call for each item of a file. " + relayEntryForTool(f.tool)
	}
	return fix
}

func (e bulkEvidence) text(f *finding) string {
	return fmt.Sprintf("%s returned %s. The dearest, of about %s tokens, was carried by %s.",
		f.tool, phrase.Count(f.count, "large result"), phrase.Number(e.tokens), phrase.Count(e.requests, "request"))
}

func (e bulkEvidence) fix(f *finding) string {
	switch {
	case isMCPTool(f.tool):
		return "Ask the tool for less, or let the result stay on disk. " + relayEntryForTool(f.tool)
	case roleOf(f.tool) == roleRead:
		return "Search the file or read a range of it; if it is data, let a script read it."
	}
	return "Have the script or command write to a file, and print only a summary."
}

func (e rereadEvidence) text(f *finding) string {
	text := fmt.Sprintf("%s fetched the same content again %s (%s in all)",
		phrase.Series(e.tools), phrase.Count(f.count, "time"), kilobytes(e.bytes))
	if e.afterCompaction > 0 {
		text += fmt.Sprintf(", %d of them after a compaction had dropped it", e.afterCompaction)
	}
	return text + "."
}

func (e rereadEvidence) fix(*finding) string {
	if e.afterCompaction > 0 {
		return "Keep it out of the context, so that no compaction can lose it: " +
			"let a script read it, or query it for the part that is needed."
	}
	return "It was still in the context: tell the agent to use what it has, or to fetch only what changed."
}

// shownUnused tools are named as examples.
const shownUnused = 2

func (e unusedEvidence) text(f *finding) string {
	examples := e.unused[:min(len(e.unused), shownUnused)]
	return fmt.Sprintf("%d of %s were never called, such as %s. Their schemas take %s bytes of every request.",
		f.count, phrase.Count(e.offered, "MCP tool"), phrase.Series(examples), phrase.Number(float64(e.bytes)))
}

func (e unusedEvidence) fix(*finding) string {
	fix := "Switch off the servers or tools that the job does not need, or load schemas on demand."
	if e.worst == nil {
		return fix
	}

	used := strings.Join(e.worst.used, ",")
	switch {
	case e.worst.relayed:
		fix += fmt.Sprintf(" Add `--tool %s` to the relay of %s.", used, e.worst.name)
	case e.worst.unusedBytes > 0:
		fix += " " + relayEntry(e.worst.name, "--tool", used)
	}
	return fix
}

func (e retypedEvidence) text(f *finding) string {
	origin := "a prompt or attachment"
	switch e.sourceKind {
	case logs.Result:
		origin = "the result of " + e.sourceTool
	case logs.Call:
		origin = "the file written"
	}

	text := fmt.Sprintf("An argument of %s to %s repeats %s at %s %d, so it was paid for twice, the second time as output.",
		kilobytes(e.bytes), f.tool, origin, f.placeUnit(), e.sourcePlace)
	if f.count > 1 {
		text += fmt.Sprintf(" That happened in %s.", phrase.Count(f.count, "call"))
	}
	if e.wrongCopies > 0 {
		text += fmt.Sprintf(" The copy differs from its source in %s; at %s %d, %s. A wrong copy saves without complaint.",
			phrase.Count(e.wrongCopies, "call"), f.placeUnit(), e.lastWrongPlace, e.lastDifference.text())
	}
	return text
}

func (e retypedEvidence) fix(f *finding) string {
	if !isMCPTool(f.tool) {
		return "Copy or redirect the file with a command, so that its content never passes through the model."
	}
	return "Pass a path and not the content: through the relay, any call can take an argument from a file. " +
		relayEntryForTool(f.tool)
}

// shownPath is how much of a path into JSON is shown.
const shownPath = 100

func (d *difference) text() string {
	place := "`" + display.Clip(strings.TrimPrefix(d.path, "."), shownPath) + "`"
	switch d.kind {
	case missingValue:
		return place + " is missing"
	case otherValue:
		return place + " has another value"
	case extraKeys:
		return place + " has keys that the source lacks"
	case otherLength:
		if d.path == "" {
			place = "it"
		}
		return fmt.Sprintf("%s has %d items for the source's %d", place, d.items, d.sourceItems)
	case partOfSource:
		return fmt.Sprintf("it holds only %d%% of the source", d.percent)
	default:
		return fmt.Sprintf("it first departs from it %d%% of the way through", d.percent)
	}
}
