// Package judge has a model grade what an agent has written. A judge sees the task, the answer
// and the files, and never the arm or the calls. Its requests cross a gateway of their own,
// so they are retried, counted and blamed as an agent's are.
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/agent/builtin"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/price"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/display"
	"toolfit/internal/support/redact"
)

// A Judge is a model, and the way to it.
type Judge struct {
	Model    harness.Model
	Upstream *gateway.Upstream
	// TimeLimit is for one statement.
	TimeLimit time.Duration
	// Afford and Spent are as in gateway.Config, and may be nil.
	Afford func(ctx context.Context, pause func() (resume func())) error
	Spent  func(gateway.Charge)
	// Redact strikes credentials out of all that the judge is sent.
	Redact redact.Func
}

// tries is how often a judge is asked about a statement on which it gives no verdict.
const tries = 2

// maxReason is how much of a judge's reasoning a record keeps. Its transcript has the rest.
const maxReason = 400

// Grade asks about each statement on its own. Even with an error it returns the transcript of what was paid for, if there is one.
func (j Judge) Grade(ctx context.Context, q task.Question) ([]record.Grade, *transcript.Transcript, error) {
	asking, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	protocol := protocols.Find(j.Model.Protocol)
	gate, err := gateway.Start(gateway.Config{
		Protocol: protocol,
		Upstream: j.Upstream,
		Afford:   j.Afford,
		Spent:    j.Spent,
		Stop:     stop,
		Redact:   j.Redact,
	})
	if err != nil {
		return nil, nil, err
	}

	grades, err := j.gradeAll(asking, builtin.Model{Protocol: protocol, URL: gate.URL, Key: gate.Key}, q)
	traffic := gate.Close(0)
	if err != nil && traffic.Fault != nil {
		err = traffic.Fault
	}
	if err = cmp.Or(traffic.Stopped, context.Cause(asking), err); err == nil {
		return grades, traffic.Transcript, nil
	}

	fault := cause.Faultf(cause.NoVerdict, "the judge %s gave no verdict: %w", j.Model.Billing.Model, err)
	fault.Lasting = cause.FaultOf(err).Lasting
	return nil, traffic.Transcript, fault
}

func (j Judge) gradeAll(ctx context.Context, model builtin.Model, q task.Question) (grades []record.Grade, err error) {
	for _, statement := range q.Statements {
		grade, err := j.gradeOne(ctx, model, j.Redact(prompt(q, statement, j.Redact)))
		if err != nil {
			return nil, err
		}

		grade.Statement = j.Redact(statement)
		grades = append(grades, grade)
	}
	return grades, nil
}

func (j Judge) gradeOne(ctx context.Context, model builtin.Model, text string) (record.Grade, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, j.TimeLimit, fmt.Errorf("it did not answer within %v", j.TimeLimit))
	defer cancel()

	var said string
	for range tries {
		reply, err := model.Ask(ctx, &wire.Conversation{Model: j.Model.Name, System: system, Prompt: text})
		switch {
		case err != nil:
			return record.Grade{}, cmp.Or(context.Cause(ctx), err)
		case !j.Model.Server.IsLocal() && price.IsOther(j.Model.Name, cmp.Or(reply.Model, j.Model.Name)):
			return record.Grade{}, cause.Lastingf(cause.WrongModel, "the model %s answered in its place", reply.Model)
		}

		said = display.Squeeze(j.Redact(reply.Text))
		if passed, given := verdictIn(reply.Text); given && reply.Stop == wire.StopByModel {
			return record.Grade{Model: j.Model.Billing.Model, Passed: passed, Reason: display.Clip(said, maxReason)}, nil
		}
	}
	return record.Grade{}, errors.New("it said neither PASS nor FAIL, but: " + display.Clip(cmp.Or(said, "(nothing)"), maxReason))
}
