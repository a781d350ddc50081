package report

import (
	"cmp"
	"fmt"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/model/conversation"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/shellword"
)

// A file lists every trial, and holds the conversations of as many as keep it quick to open.
const (
	shownTrials  = 400
	shownEntries = 120  // of one trial, besides calls with a violation and the last words
	shownText    = 600  // bytes of a call or a result
	shownWords   = 3000 // bytes of a prompt or of the last words
	openRounds   = 10   // of a task; the rest are folded away
)

type trialsView struct {
	Task, ID     string
	First, Later []*round
}

// A round is the trials of a task that share a seed.
type round struct {
	Number int
	Sides  []side // one for each arm
	Shown  bool   // the page holds its conversations
	Open   bool   // a link leads here
	Prompt *conversation.Entry
}

// A side is one arm's trial in a round.
type side struct {
	*harness.Trial // nil if the arm has none
	ID             string
	Colour         int
	Brief          Brief
	Cost           string

	Reasons []string
	Entries []*conversation.Entry
	Skipped string // says how many entries are left out
	Command string // that prints all of it
}

// layOutTrials lists each task's, and says what the page holds of them.
func (v *pageView) layOutTrials() {
	hasTranscripts := slices.ContainsFunc(v.source.Trials, func(t *harness.Trial) bool { return t.Dir != "" })
	shownRounds := max(shownTrials/max(len(v.Cells), 1), 1)
	sampled := false

	v.landings = map[[2]string]string{}
	for _, task := range v.tasks {
		rounds := v.roundsOf(task)
		sampled = sampled || len(rounds) > shownRounds
		if hasTranscripts {
			shown := pickRounds(rounds, shownRounds)
			for _, one := range shown {
				v.show(one)
			}
			v.land(task.name, shown)
		}

		view := trialsView{Task: task.name, ID: v.anchor(task.name)}
		for i, one := range rounds {
			if i < openRounds || one.Open {
				view.First = append(view.First, one)
			} else {
				view.Later = append(view.Later, one)
			}
		}
		v.Trials = append(v.Trials, view)
	}
	v.TrialsNote = describeTrials(v.source.seeded, hasTranscripts, sampled)
}

func describeTrials(seeded, hasTranscripts, sampled bool) (note string) {
	if seeded {
		note = "The trials in a row share a seed, so they met the same world. "
	}
	if !hasTranscripts {
		return note + "They come from a file that holds only their figures, so there are no calls to show."
	}

	note += fmt.Sprintf("Open a row to read the prompt, each arm's calls and its last words. "+
		"This file cuts each call and result at %d bytes, "+
		"and leaves out system prompts, thinking, images and files. Whoever has the run can read those with `toolfit view`.", shownText)
	if sampled {
		note += " In a run this large, it holds a row for each way of ending, and the earliest rows."
	}
	return note
}

func (r *Report) roundsOf(task *row) (rounds []*round) {
	arms := r.armNames()
	bySeed := map[uint64]*round{}
	byNumber := !r.source.seeded
	for _, c := range task.cells {
		arm := slices.Index(arms, c.Arm)
		for _, t := range c.all {
			key := t.Seed
			if byNumber {
				key = uint64(t.Number)
			}

			// Merged files may repeat a key, which then starts another round.
			if bySeed[key] == nil || bySeed[key].Sides[arm].Trial != nil {
				bySeed[key] = &round{Number: t.Number, Sides: make([]side, len(arms))}
				rounds = append(rounds, bySeed[key])
			}
			bySeed[key].Sides[arm] = side{Trial: t, Colour: r.Colour(c.Arm), Brief: BriefOf(t), Cost: r.Cost(t)}
		}
	}

	slices.SortStableFunc(rounds, func(a, b *round) int { return a.Number - b.Number })
	return rounds
}

// pickRounds picks at most n rounds to show: each arm's ways of ending and of escaping once, and then the earliest.
func pickRounds(rounds []*round, n int) []*round {
	type event struct {
		arm     string
		outcome Brief
		escape  string
	}

	var novel, rest []*round
	seen := map[event]bool{}
	for _, one := range rounds {
		seenBefore := len(seen)
		for _, s := range one.Sides {
			if s.Trial == nil {
				continue
			}
			seen[event{arm: s.Arm, outcome: s.Brief}] = true
			for _, violation := range s.Violations {
				seen[event{arm: s.Arm, escape: violation.Pattern}] = true
			}
		}

		if len(seen) > seenBefore {
			novel = append(novel, one)
		} else {
			rest = append(rest, one)
		}
	}

	ranked := slices.Concat(novel, rest)
	return ranked[:min(n, len(ranked))]
}

// land picks the trial that each cell's link leads to: its first that was not clean, or else its first. That round is open from the start.
func (v *pageView) land(task string, shown []*round) {
	for arm, name := range v.armNames() {
		own := where(shown, func(one *round) bool { return one.Sides[arm].Trial != nil })
		if len(own) == 0 {
			continue
		}

		one := own[max(slices.IndexFunc(own, func(one *round) bool { return !one.Sides[arm].Clean() }), 0)]
		one.Open = true
		one.Sides[arm].ID = fmt.Sprintf("%s-%d", v.anchor(task), arm)
		v.landings[[2]string{task, name}] = one.Sides[arm].ID
	}
}

// show fills in a round's conversations. The prompt stands above them, unless an arm had another.
func (r *Report) show(one *round) {
	one.Shown = true
	for i := range one.Sides {
		s := &one.Sides[i]
		if s.Trial == nil {
			continue
		}

		reading := r.Read(s.Trial)
		s.Reasons = shorten(reading.Reasons())
		s.Command = shellword.Join("toolfit", "show", "RUN", s.Key.String(), "--full")
		s.Entries, s.Skipped = excerpt(reading.Conversation)

		if len(s.Entries) > 0 && s.Entries[0].Kind == conversation.Prompt {
			one.Prompt = cmp.Or(one.Prompt, s.Entries[0])
			if s.Entries[0].Text() == one.Prompt.Text() {
				s.Entries = s.Entries[1:]
			}
		}
	}
}

// excerpt returns what a file holds of a conversation, and says how much it skips.
func excerpt(whole conversation.Conversation) (kept []*conversation.Entry, skipped string) {
	all := where(slices.Collect(whole.Entries()), func(e *conversation.Entry) bool {
		return !e.IsBackground() && e.Kind != conversation.Thought
	})

	for i, entry := range all {
		isLastWords := i == len(all)-1 && entry.Kind == conversation.Said
		isEscape := len(entry.Notes) > 0 && len(kept) < 2*shownEntries
		if i >= shownEntries && !isLastWords && !isEscape {
			continue
		}

		entry.ID = ""
		if isLastWords || entry.Kind == conversation.Prompt {
			entry.Shorten(shownWords)
		} else {
			entry.Shorten(shownText)
		}
		kept = append(kept, entry)
	}

	if len(kept) < len(all) {
		skipped = phrase.Count(len(all)-len(kept), "later message")
	}
	return kept, skipped
}
