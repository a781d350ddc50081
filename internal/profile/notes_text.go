package profile

import (
	"fmt"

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
	note(c.totalsOnlyLogs, "Codex exec stream",
		"Only totals are logged in %s: requests are inferred from the calls, the model is not named, "+
			"and calls to unknown tools or from scripts are missing. Codex's rollout of the same run has them.")
	if len(c.unpricedModels) > 0 {
		notes = append(notes, "There is no price for "+phrase.Series(c.unpricedModels)+"; add one with --prices.")
	}

	note(skipped.RepeatedRequests, "request", "History that a resumed or forked log repeats is counted once (%s).")
	note(skipped.Unknown, "record", "Passed over: %s of an unknown type.")
	note(skipped.Broken, "line", "Passed over: %s of broken JSON.")
	note(skipped.CutOff, "cut-off last line", "Passed over: %s.")
	note(skipped.Oversized, "line", fmt.Sprintf("Passed over: %%s longer than %d MiB.", logs.MaxLine>>20))
	return notes
}
