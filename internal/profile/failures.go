package profile

import (
	"slices"
	"strings"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/lazyregexp"
)

// minFailures is in how many requests a call must have failed alike.
const minFailures = 3

// notTheCallsFault are in errors that say nothing of the call: the user has stopped it, or one beside it has failed.
var notTheCallsFault = []string{
	"Sibling tool call errored", "doesn't want to proceed", "interrupted by user", "Cancelled: parallel tool call",
}

// onlyAnExitCode says too little to call two failures alike.
var onlyAnExitCode = lazyregexp.New(`^(?i:exit code|error)?[\s:]*$`)

// withoutNumbers leaves out times, counts and ids: all digits, and the whole of a long run of hexadecimal ones.
func withoutNumbers(text string) string {
	const idLength = 8

	var kept strings.Builder
	for text != "" {
		run := 0
		for run < len(text) && (isDigit(text[run]) || 'a' <= text[run] && text[run] <= 'f') {
			run++
		}

		run = max(run, 1)
		for i := 0; i < run && run < idLength; i++ {
			if !isDigit(text[i]) {
				kept.WriteByte(text[i])
			}
		}
		text = text[run:]
	}
	return kept.String()
}

// kindOfFailure returns the same for errors that differ only in their numbers, and noShape for one that cannot be compared.
func kindOfFailure(result logs.Raw) uint64 {
	const compared = 2000 // bytes at each end

	text := result.Text()
	if len(text) > 2*compared {
		text = text[:compared] + text[len(text)-compared:]
	}
	text, _, _ = strings.Cut(text, "<system-reminder>")
	text = withoutNumbers(text)

	has := func(words string) bool { return strings.Contains(text, words) }
	if onlyAnExitCode.MatchString(text) || slices.ContainsFunc(notTheCallsFault, has) {
		return noShape
	}
	return hash(text)
}

type failureEvidence struct{ requests int }

// findFailures finds the tools that gave one error again and again. The cost is that of the requests after the first,
// less the share of any calls in them that succeeded.
func findFailures(t *thread) (found []*finding) {
	type failure struct {
		tool  string
		error uint64
	}

	var order []failure
	results := map[failure][]*item{}
	succeeded := map[int32]float64{} // calls, by turn
	for _, it := range t.items {
		if it.kind == logs.Call && !it.failed {
			succeeded[it.turn]++
		}
		if key := (failure{it.tool, it.shape}); it.kind == logs.Result && it.shape != noShape && it.tool != "" && it.turn > 0 && !it.repeated {
			if results[key] == nil {
				order = append(order, key)
			}
			results[key] = append(results[key], it)
		}
	}

	for _, key := range order {
		alike := results[key]
		requests := len(slices.CompactFunc(slices.Clone(alike), func(a, b *item) bool { return a.turn == b.turn }))
		if requests < minFailures {
			continue
		}

		f := &finding{kind: kindFailing, tool: key.tool, count: len(alike), evidence: failureEvidence{requests: requests}}
		failed := map[int32]float64{}
		for _, it := range alike {
			failed[it.turn]++
		}
		for _, it := range alike {
			f.reach(it)
			if it.turn != alike[0].turn {
				request := t.requests[it.turn-1]
				share := 1 / (failed[it.turn] + succeeded[it.turn])
				request.covered = min(request.covered+share, 1)
				f.cost = f.cost.plus(request.cost.times(share))
			}
		}
		f.saving = f.cost
		found = append(found, f)
	}
	return found
}
