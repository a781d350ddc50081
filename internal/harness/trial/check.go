package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/judge"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/score"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/redact"
)

// This file decides whether a trial has passed.

// Offered returns the skills and the tools that the agent can use, by whatever way.
func (t *Trial) Offered(ctx context.Context) (task.Abilities, error) {
	offered := task.Abilities{Skills: t.Surface.Skills, Tools: []string{surface.KindRead, surface.KindWrite}}
	if t.Surface.Shell != nil {
		offered.Tools = slices.Concat(offered.Tools, []string{surface.KindShell}, t.Surface.Shell.Allow)
	}
	for _, tools := range t.Surface.Servers {
		offered.Tools = append(offered.Tools, tools...)
	}
	if !t.Settings.KeepsServers() {
		return offered, nil
	}

	catalog, err := t.Catalog(ctx)
	for server, tools := range catalog {
		for _, tool := range slices.Sorted(maps.Keys(tools)) {
			if t.Settings.MCP[server].Offers(tool) {
				offered.Tools = append(offered.Tools, tool)
			}
		}
	}
	return offered, err
}

// aftermath must be taken before credentials are struck out of the transcript.
func (t *Trial) aftermath(said *transcript.Transcript) task.Aftermath {
	after := task.Aftermath{Answer: said.Answer(), Offered: t.offered}
	after.Used.Skills, after.Used.Tools = t.Surface.Used(said)
	if t.kept != nil {
		after.Used.Tools = append(after.Used.Tools, t.kept.ToolsUsed()...)
	}
	return after
}

// hasTriggered reports whether the skill of a trigger set has been loaded. The rest of that trial would only cost money.
func (t *Trial) hasTriggered(said *transcript.Transcript) bool {
	skills, _ := t.Surface.Used(said)
	return slices.Contains(skills, t.task.Trigger.Skill)
}

// check runs the task's check, once the agent has ended.
func (t *Trial) check(ctx context.Context, result *harness.Result, after task.Aftermath, strike redact.Func) error {
	limited, cancel := context.WithTimeout(ctx, controllerTime)
	defer cancel()
	found, err := t.session.Check(limited, after)
	if err != nil {
		return fmt.Errorf("the check failed to run: %w", err)
	}
	t.endServers()

	r := result.Record
	for _, failure := range found.Failures {
		r.Failures = append(r.Failures, strike(failure))
	}
	if r.Trigger != nil {
		return noteTrigger(r, slices.Contains(after.Used.Skills, r.Trigger.Skill))
	}

	// A judge is not paid for a trial that has failed already.
	if len(r.Failures) == 0 && !r.Ending.Kind.Fails() {
		if err := t.askJudges(ctx, result, found.Questions, strike); err != nil {
			return err
		}
	}
	decide(r, len(r.Failures) == 0 && !r.Ending.Kind.Fails())
	return nil
}

func decide(r *record.Trial, passed bool) {
	r.Passed = passed
	switch {
	case r.Ending.Kind != "":
	case passed:
		r.Ending.Kind = cause.Finished
	default:
		r.Ending.Kind = cause.WrongEndState
	}
}

// noteTrigger takes a trial that was cut short before the skill was loaded for no miss, since the model might still have loaded it.
func noteTrigger(r *record.Trial, loaded bool) error {
	r.Trigger.Loaded = loaded
	if !loaded && r.Ending.Kind.CutsShort() {
		return cause.Faultf(cause.Undecided, "the skill was not loaded before %s, which is neither a hit nor a miss", r.Ending.Sentence())
	}
	decide(r, loaded == r.Trigger.Wanted)
	return nil
}

// askJudges adds the judges' grades to the record, and a failure for each that is one.
func (t *Trial) askJudges(ctx context.Context, result *harness.Result, questions []task.Question, strike redact.Func) error {
	r := result.Record
	var transcripts []*transcript.Transcript
	for _, q := range questions {
		model, isAsked := t.Spec.Judges[q.Model]
		if strings.TrimSpace(q.Answer) == "" && len(q.Files) == 0 {
			r.Failures = append(r.Failures, "there is neither an answer nor a file to judge")
			return nil
		}
		if !isAsked {
			r.NotJudged += len(q.Statements)
			continue
		}

		grades, said, err := t.newJudge(model, strike).Grade(ctx, q)
		if said != nil {
			strike.Within(said)
			transcripts = append(transcripts, said)
			result.Files[record.JudgeFile] = plainjson.Indented(transcripts)
			noteGrades(r, grades, score.Count(said, model.Billing), model.Billing.Free())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Trial) newJudge(model harness.Model, strike redact.Func) judge.Judge {
	j := judge.Judge{
		Model:     model,
		Upstream:  upstream(model, t.host.Judges[model.Billing.Model]),
		TimeLimit: max(controllerTime, t.Spec.TimeLimit),
		Redact:    strike,
	}
	if account := t.host.Account; account != nil {
		j.Afford = t.afford
		j.Spent = func(charge gateway.Charge) { account.SpendOnJudge(t.Spec.Key, model.Billing, charge) }
	}
	return j
}

func noteGrades(r *record.Trial, grades []record.Grade, bill score.Bill, isFree bool) {
	if r.Judged == nil {
		r.Judged = &record.Judged{Cost: new(0.0)}
	}

	r.Judged.Usage.Add(bill.Usage)
	switch {
	case isFree:
	case bill.Cost == nil || r.Judged.Cost == nil:
		r.Judged.Cost = nil
	default:
		*r.Judged.Cost += *bill.Cost
	}

	r.Judged.Grades = append(r.Judged.Grades, grades...)
	for _, grade := range grades {
		if !grade.Passed {
			r.Failures = append(r.Failures, "the judge finds this untrue: "+grade.Statement)
		}
	}
}
