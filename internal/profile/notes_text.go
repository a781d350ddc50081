package profile

import (
	"cmp"
	"fmt"
	"slices"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/phrase"
)

// renderNotes puts the caveats, and what was passed over, into words.
func renderNotes(c caveats, skipped Skipped) []string {
	notes := []string{}
	note := func(count int, noun, format string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf(format, phrase.Count(count, noun)))
		}
	}

	for _, path := range c.notLogs {
		notes = append(notes, path+" is in no format that profile reads, and was passed over.")
	}
	if len(c.leftOut) > 0 {
		notes = append(notes, fmt.Sprintf("Links and backups in a folder are not read unless you name them. That leaves out %s, such as %s.",
			phrase.Count(len(c.leftOut), "path"), c.leftOut[0]))
	}
	for _, path := range c.damaged {
		notes = append(notes, path+" could not be unpacked to its end, and the totals lack the rest.")
	}
	note(c.looseLogs, "trace",
		"Spans do not say which requests share a context. So the causes of %s are rough, and only loops and failures were looked for there.")
	note(int(c.tokensOnlyInSums), "token",
		"Spans of agents claim %s more than the spans of their requests have. They are not counted; some spans may be missing.")
	note(c.scriptedLogs, "scripted trial",
		"This covers %s, whose token counts are estimates and say nothing of how a model behaves.")
	note(c.uncoveredPlaceholders, "request",
		"Only placeholder output counts are logged for %s, and there is no final total: the output is a lower bound.")
	note(c.coveredPlaceholders, "request",
		"Only placeholder output counts are logged for %s. "+
			"The log's own total has the true count, and the difference is unattributed.")
	note(int(c.tokensOnlyInFinals), "token",
		"A log's own final total covers %s more than its steps show, such as subagents, compactions or output. "+
			"They are counted, as unattributed, and there may have been more requests than are counted.")
	note(c.logsWithoutUsage, "log", "There is no usage at all in %s, so the totals lack those tokens.")
	note(c.totalsOnlyLogs, "stream",
		"Only totals are logged in %s, so requests are inferred from the calls. Codex's does not name the model, "+
			"and lacks calls to unknown tools or from scripts. The agent's own session log of the same run has all.")
	if c.unpricedShare > 0 {
		notes = append(notes, fmt.Sprintf(
			"There is no price for %s, which is %s of the tokens. Dollars marked ≥ leave those out; add a price with --prices.",
			cmp.Or(phrase.Series(c.unpricedModels), "some requests"), phrase.Percent(c.unpricedShare)))
	}
	if len(c.unpricedParts) > 0 {
		notes = append(notes, "The dollars are a lower bound, since there is no price for "+phrase.Series(c.unpricedParts)+".")
	}
	note(int(c.undatedTokens), "token", "The logs give no time for %s, which --since and --until therefore leave out.")
	if c.usedCatalog {
		notes = append(notes,
			"Where a log does not show its fixed context, the parts are inspect's. They are today's, and may have differed then.")
	}
	for _, program := range slices.Compact(slices.Sorted(slices.Values(c.foreign))) {
		count := len(slices.DeleteFunc(slices.Clone(c.foreign), func(other string) bool { return other != program }))
		notes = append(notes, fmt.Sprintf("The totals lack %s of %s.", phrase.Count(count, "file"), program))
	}

	note(skipped.RepeatedRequests, "request", "History that a resumed or forked log repeats is counted once (%s).")
	note(skipped.Unknown, "record", "Passed over: %s of an unknown type.")
	note(skipped.Broken, "line", "Passed over: %s of broken JSON.")
	note(skipped.CutOff, "cut-off last line", "Passed over: %s.")
	note(skipped.Oversized, "line", fmt.Sprintf("Passed over: %%s longer than %d MiB.", logs.MaxLine>>20))
	return notes
}
