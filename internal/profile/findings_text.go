package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/shellword"
)

// render puts a finding into words.
func (f *finding) render() *Finding {
	retyped, isRetyped := f.evidence.(retypedEvidence)
	x := &Finding{
		Kind:    f.kind,
		Path:    f.file.Path,
		Place:   f.first,
		Last:    max(f.last, f.first),
		Where:   f.where(),
		Tool:    f.tool,
		Count:   f.count,
		Logs:    1,
		Text:    f.evidence.text(f),
		Fix:     f.evidence.fix(f),
		Differs: isRetyped && retyped.wrongCopies > 0,
		places:  f.places,
	}
	if f.kind == kindCacheMiss {
		x.Cause = f.variant
	}
	x.setCost(f.cost, f.saving)
	return x
}

func (x *Finding) setCost(cost, saving amount) {
	x.cost = cost
	x.saving = saving
	x.Tokens = int64(cost.tokens)
	x.Cost = cost.cost()
	x.SavedTokens = int64(max(saving.tokens, 0))
	x.SavedCost = saving.cost()
}

// render tells of the costliest, with the figures of all.
func (s *findingSet) render() *Finding {
	x := s.costliest[0].render()
	x.Text = fmt.Sprintf("This is in %s, %s in all. In the costliest: %s", phrase.Count(s.logs, "log"), phrase.Count(s.count, "time"), x.Text)
	x.Count = s.count
	x.Logs = s.logs
	x.setCost(s.cost, s.saving)

	for _, f := range s.costliest {
		retyped, _ := f.evidence.(retypedEvidence)
		x.Differs = x.Differs || retyped.wrongCopies > 0
		x.Occurrences = append(x.Occurrences,
			Occurrence{Path: f.file.Path, Place: f.first, Where: f.where(), Count: f.count, Cost: f.cost.cost()})
	}
	return x
}

// placeUnit names what the places of a finding's file are.
func (f *finding) placeUnit() string { return logs.PlaceUnit(f.file.Format) }

func (f *finding) where() string {
	if f.last > f.first {
		return fmt.Sprintf("%ss %d-%d", f.placeUnit(), f.first, f.last)
	}
	return fmt.Sprintf("%s %d", f.placeUnit(), f.first)
}

func kilobytes(bytes int32) string { return phrase.Number(float64(bytes)/1000) + " KB" }

// relayEntry says how to put the relay in front of a server. A log does not hold the server's command.
func relayEntry(server string, flags ...string) string {
	args := `"relay"`
	for _, flag := range flags {
		args += fmt.Sprintf(", %q", flag)
	}
	if len(flags) == 0 {
		flags = []string{"--relay"}
	}

	entry := fmt.Sprintf(`%q: {"command": "toolfit", "args": [%s, "--", SERVER]}`, server, args)
	return fmt.Sprintf("`%s` does that. By hand, the entry is `%s`, where SERVER is its present command and arguments, or its URL.",
		fixCommand(server, flags...), entry)
}

func fixCommand(server string, flags ...string) string {
	return shellword.Join(append([]string{"toolfit", "fix", server}, flags...)...)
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
	return fmt.Sprintf("%s returned %s. The costliest, of about %s tokens at %s %d, was carried by at least %s.", cmp.Or(f.tool, "A tool"),
		phrase.Count(f.count, "large result"), phrase.Number(e.tokens), f.placeUnit(), e.place, phrase.Count(e.requests, "request"))
}

func (e bulkEvidence) fix(f *finding) string {
	name := strings.ToLower(f.tool)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}

	switch {
	case f.variant == variantDiff:
		return "This is a diff. Leave generated files out of it, or have a subagent go through it a part at a time and report briefly."
	case isMCPTool(f.tool):
		return "Ask the tool for less, or let the result stay on disk. " + relayEntryForTool(f.tool)
	case roleOf(f.tool) == roleShell, has("bashoutput", "stdin"), name == "exec":
		return "Have the script or command write to a file, and print only a summary."
	case has("grep", "glob", "list") || name == "ls":
		return "Narrow the search by folder or pattern, or ask only for the names of files, and limit the matches."
	case has("fetch", "search"):
		return "Ask for the part of the page or of the results that is needed, or have a subagent read them and report briefly."
	case has("taskoutput"):
		return "Have the background task end with a short report, and leave its full output in a file."
	case has("task", "agent"):
		return "Tell the subagent how long its report may be, and have it leave the details in a file."
	case has("plan"):
		return "Keep the plan short, or approve it with a cleared context, since the tool returns all of it."
	case roleOf(f.tool) == roleRead:
		return "Search the file or read a range of it; if it is data, let a script read it."
	case roleOf(f.tool) == roleWrite, roleOf(f.tool) == roleEdit:
		return "The tool's reply repeats the file. Change a large file by small edits."
	}
	return "Ask the tool for less, or have a subagent make the call and report briefly."
}

func (e rereadEvidence) text(f *finding) string {
	return fmt.Sprintf("%s fetched the same content again %s (%s in all), while it was still in the context.",
		phrase.Series(e.tools), phrase.Count(f.count, "time"), kilobytes(e.bytes))
}

func (e rereadEvidence) fix(*finding) string {
	return "Tell the agent to use what it has, or to fetch only what changed."
}

func (e fixedEvidence) text(*finding) string {
	const shownPieces = 3

	text := fmt.Sprintf("Each of %s carried about %s tokens that were there before the first prompt, which is %s of the main thread's tokens.",
		phrase.Count(e.requests, "request"), phrase.Number(e.tokens), phrase.Percent(e.share))
	var largest []string
	for _, p := range e.pieces[:min(len(e.pieces), shownPieces)] {
		largest = append(largest, fmt.Sprintf("%s (%s)", p.name, phrase.Number(float64(p.bytes)/bytesPerToken)))
	}
	if largest != nil {
		text += " The largest parts that are yours are " + phrase.Series(largest) + "."
	}
	return text
}

func (e fixedEvidence) fix(*finding) string {
	fix := "Shorten your instruction files, and switch off the servers and skills that this project does not need."
	if e.pieces == nil {
		fix += " To see which is how large, run `toolfit inspect --format json > mine.json` in the project, and add `--inspect mine.json` here."
	}
	return fix
}

func (e missEvidence) text(f *finding) string {
	why := map[missCause]string{
		afterPause:   "after a pause that the cache did not outlast",
		afterModel:   "after a change of model",
		afterTools:   "after the tools had changed",
		afterSkill:   "right after a skill or a slash command was loaded, which is the likely cause",
		afterWait:    "after a call had taken longer than the cache lasts",
		afterRestart: "after the session was ended and resumed",
		unknownCause: "with no long pause and no change of model. The log does not show why",
	}[e.cause]

	text := fmt.Sprintf("The start of the context was paid for again in %s, %s. The largest, at %s %d, was %s tokens",
		phrase.Count(f.count, "request"), why, f.placeUnit(), e.place, phrase.Number(e.largest))
	if e.cause == afterPause || e.cause == afterWait {
		text += ", after " + phrase.Roughly(e.pause)
	}
	return text + "."
}

func (e missEvidence) fix(*finding) string {
	switch e.cause {
	case afterPause:
		fix := "Before a break, compact the session or end it. After one, start anew unless you need the history."
		if !e.hourly && e.pause < time.Hour {
			fix += " If your pauses are mostly this short, a cache that lasts an hour may cost less."
		}
		return fix
	case afterModel:
		return "Each model has its own cache. Choose the model at the start of a session, or give the other one's work to a subagent."
	case afterSkill:
		return "Give a skill or a command a session of its own, or load it at the start, while the context is small."
	case afterWait:
		return "If the call waited for you, answer sooner, or allow such calls in advance. " +
			"If it ran that long, split it or run it in the background."
	case afterRestart:
		return "Resuming builds the start of the context anew. Compact a long session before you end it, or start a new one."
	case afterTools:
		return "Connect servers before the session starts, or load schemas on demand, which leaves the start of the context as it is."
	}
	return "Look for what changes early in the prompt during a session, such as a server that reconnects, " +
		"an instruction file that is edited, or a switch of mode. The provider may also have dropped the cache."
}

func (e failureEvidence) text(f *finding) string {
	return fmt.Sprintf("%s of %s, in %s, failed with the same error.",
		phrase.Count(f.count, "call"), f.tool, phrase.Count(e.requests, "request"))
}

func (e failureEvidence) fix(f *finding) string {
	switch {
	case isMCPTool(f.tool):
		return "Read the error at the first of them. If the model misuses the tool, say how to call it in the tool's description or in a skill."
	case roleOf(f.tool) == roleShell:
		return "Read the error at the first of them. If the command is wrong for this project, put the right one in your instruction file. " +
			"If it is a check that stays red, step in sooner."
	}
	return "Read the error at the first of them. If it comes of a habit of the model's, name the rule in your instruction file."
}

func (e staleEvidence) text(f *finding) string {
	return fmt.Sprintf("The prompt at %s %d started a new task, in which the agent worked on %s, and on none of the %d before. "+
		"%s still carried about %s tokens of the earlier work.",
		f.placeUnit(), f.first, phrase.Count(e.filesAfter, "other file"), e.filesBefore,
		phrase.Count(e.requests, "request"), phrase.Number(e.tokens))
}

func (e staleEvidence) fix(*finding) string {
	return "Start a new session for a new task, or clear or compact the context first. Say in the prompt what it needs of the old one."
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
		text += fmt.Sprintf(" The copy differs from its source in %s; at %s %d, %s. If that was not meant, nothing has reported it.",
			phrase.Count(e.wrongCopies, "call"), f.placeUnit(), e.lastWrongPlace, e.lastDifference.text())
	}
	return text
}

func (e retypedEvidence) fix(f *finding) string {
	switch {
	case e.sourceKind == logs.Prompt && !isMCPTool(f.tool):
		return "Give the agent this text as a file, which it can copy or point to, and not in the prompt."
	case roleOf(f.tool) == roleSteer && !isMCPTool(f.tool):
		return "Pass the file's path and not its text, so that the text does not pass through the model again."
	case !isMCPTool(f.tool):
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
