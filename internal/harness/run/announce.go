package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
)

// This file says what a run will be, before its first trial.

// announceArms names the arms that will not run, or not as safely as the user may think.
func (d *driver) announceArms(arms []*preflight.Examined) {
	for _, arm := range arms {
		found := arm.Found
		switch {
		case found.Skipped != "":
			d.say(fmt.Sprintf("Skipping the arm %s: %s", found.Name, found.Skipped))
		case found.Problem != "":
			d.say(fmt.Sprintf("The arm %s cannot run: %s", found.Name, found.Problem))
		case !d.isolated() && !d.model.Scripted && !found.Enforced:
			d.say(fmt.Sprintf("Nothing holds the arm %s to its surface: there is no sandbox, and it is not enforced.", found.Name))
		}
	}

	for _, arm := range arms {
		for _, warning := range arm.Warnings {
			d.say(fmt.Sprintf("Warning for the arm %s: %s", arm.Found.Name, warning))
		}
	}
	d.announceAgent(arms)
}

func (d *driver) announceAgent(arms []*preflight.Examined) {
	said := map[string]bool{}
	for _, arm := range arms {
		for _, note := range arm.AgentNotes {
			if !said[note] {
				d.say("Warning: " + note)
			}
			said[note] = true
		}
	}
}

// announceModel says what a server has told of its model, and what follows for this run.
func (d *driver) announceModel(m *record.Manifest, arms []*preflight.Examined) {
	if m.Server.IsLocal() {
		d.say(m.DescribeModel())
	}
	if slots := d.model.Slots; slots > 0 && slots < d.Jobs {
		d.say(fmt.Sprintf("The server works on %s at a time, so --jobs is lowered to that. No trial waits for another on its clock.",
			phrase.Count(slots, "request")))
	}

	for _, arm := range arms {
		if fixed := arm.Found.Context.Fixed(); m.Window > 0 && fixed >= m.Window {
			d.say(fmt.Sprintf("The arm %s does not fit: its tools and system prompt take about %s tokens, and the window is %s. "+
				"Expect its trials to fail for the context; %s.",
				arm.Found.Name, phrase.Number(fixed), phrase.Number(m.Window), m.Server.RaiseWindow()))
		}

		var garbled []string
		for _, tool := range arm.Offered {
			if m.Server.Garbles(tool.Schema) {
				garbled = append(garbled, tool.Name)
			}
		}
		if garbled != nil {
			d.say(fmt.Sprintf("Warning for the arm %s: %s drops $ref, oneOf, allOf and const from a schema, "+
				"so the model will not see the whole shape of the arguments of %s.", arm.Found.Name, m.Server.Kind, phrase.Series(garbled)))
		}
	}
}

// The trial that a rough cost assumes.
const (
	guessRequests = 10
	guessGrowth   = 1000 // tokens that each request adds to the context
	guessOutput   = 150
)

// guessCosts returns a rough mean cost of the trials on each arm.
func (d *driver) guessCosts(m *record.Manifest, keys []record.Key) map[string]float64 {
	guesses := map[string]float64{}
	trials := map[string]float64{}
	for _, key := range keys {
		guesses[key.Arm] += d.guessJudging(d.experiment.Task(key.Task))
		trials[key.Arm]++
	}

	for _, arm := range m.Arms {
		guesses[arm.Name] /= max(trials[arm.Name], 1)
		if d.modelIsPaid() {
			guesses[arm.Name] += guessCost(arm.Context, d.model.Billing)
		}
	}
	return guesses
}

// guessCost returns a rough cost of one trial on an arm with some fixed context.
func guessCost(fixed record.Context, billing price.Billing) (dollars float64) {
	usage := transcript.Usage{CacheWrite: fixed.Fixed() + fixed.Skills, Output: guessOutput}
	for range guessRequests {
		dollars += billing.Cost(price.Charge{Model: billing.Model, Time: time.Now(), Usage: usage}).Dollars

		usage.CacheRead = usage.Context()
		usage.CacheWrite = guessGrowth
	}
	return dollars
}

// approve says what a paid run will cost, and returns an error unless the user has agreed to it.
func (s *session) approve(paid []*work, spent float64) error {
	if len(paid) == 1 {
		s.progress.Say("This is a paid run: " + paid[0].describeCost() + ".")
	} else {
		lines := []string{"This is a paid run:"}
		for _, w := range paid {
			lines = append(lines, w.prefix()+w.describeCost()+".")
		}
		s.progress.Say(strings.Join(lines, "\n  "))
	}

	switch {
	case s.Budget > 0:
		s.progress.Say(fmt.Sprintf("It stops at %s, of which %s is spent.", phrase.Dollars(s.Budget), phrase.Dollars(spent)))
	case s.Confirm == nil:
		return usererror.Errorf("nothing was spent; pass --budget USD to go ahead, or --yes for no limit")
	case !s.Confirm():
		return errors.New("not confirmed; nothing was spent")
	}
	return nil
}

func (w *work) describeCost() string {
	cost := "an unknown cost, since that model has no price (see --prices)"
	lacksPrice := func(judge string) bool { return w.judges[judge].price() == nil }
	if (w.manifest.Price != nil || !w.modelIsPaid()) && !slices.ContainsFunc(w.paidJudges(), lacksPrice) {
		var rough float64
		for _, key := range w.todo {
			rough += w.guesses[key.Arm]
		}
		cost = fmt.Sprintf("roughly %s, if a trial takes %d requests; a model that struggles costs several times that",
			phrase.Dollars(rough), guessRequests)
	}

	who := w.choice.Label()
	if !w.model.Scripted {
		who += " at " + w.manifest.Provider
	}
	if judges := w.paidJudges(); len(judges) > 0 {
		who += ", judged by " + phrase.Series(judges)
	}

	trials := phrase.Count(len(w.todo), "trial")
	if w.inRounds() {
		trials = "at most " + trials
	}
	return fmt.Sprintf("%s with %s, for %s", trials, who, cost)
}
