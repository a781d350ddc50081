package task

import (
	"context"
	"errors"
	"time"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// How long ctx.poll tries unless told otherwise, and the waits between its tries, which double.
const (
	defaultPollSeconds = 15
	firstPollWait      = 50 * time.Millisecond
	longestPollWait    = 2 * time.Second
)

// A verdict is what the calls of expect have found so far.
type verdict struct {
	expected int // how many calls there were
	failures []string
}

// verdictKey finds the verdict in the context of a check.
type verdictKey struct{}

func (c *coded) judge(ctx context.Context, s *Session, after Aftermath) (Findings, error) {
	failures, err := c.callCheck(ctx, s, after.Answer)
	return Findings{Failures: failures}, err
}

func (c *coded) callCheck(ctx context.Context, s *Session, answer string) ([]string, error) {
	if s.serveErr != nil {
		return nil, s.serveErr
	}

	s.fields["answer"] = starlark.String(answer)
	returned, err := script.Call(context.WithValue(ctx, verdictKey{}, &s.verdict), c.check, s.ctxArgument())
	failed := len(s.verdict.failures) > 0

	switch {
	case err != nil && failed && ctx.Err() == nil:
		// The check went on to use what it had just found missing.
	case err != nil:
		return nil, err
	case returned == starlark.False && !failed:
		return []string{"the check returned False"}, nil
	case returned != starlark.True && s.verdict.expected == 0:
		return nil, s.task.Errorf("check",
			"check decided nothing; call expect(condition, message), or return True or False")
	}
	return s.verdict.failures, nil
}

// expect is the builtin by which a check states a condition.
func expect(a script.Args) (starlark.Value, error) {
	var (
		condition starlark.Value
		message   string
	)
	if err := a.Unpack("condition", &condition, "message", &message); err != nil {
		return nil, err
	}
	v, ok := script.Context(a.Thread).Value(verdictKey{}).(*verdict)
	if !ok {
		return nil, errors.New("expect: only check may call it")
	}

	v.expected++
	if !condition.Truth() {
		v.failures = append(v.failures, message)
	}
	return condition.Truth(), nil
}

// poll calls a function until it returns something true and finds nothing
// wrong, or the time is up. Only the last call's expectations count.
func (s *Session) poll(a script.Args) (starlark.Value, error) {
	var (
		fn      starlark.Callable
		seconds = defaultPollSeconds
	)
	if err := a.Unpack("function", &fn, "seconds?", &seconds); err != nil {
		return nil, err
	}

	ctx := script.Context(a.Thread)
	before := s.verdict
	deadline := time.Now().Add(time.Duration(seconds) * time.Second)
	wait := firstPollWait
	for {
		s.verdict = before
		value, err := starlark.Call(a.Thread, fn, nil, nil)
		failed := len(s.verdict.failures) > len(before.failures)
		if err != nil && !failed {
			return nil, err
		}

		calledExpect := s.verdict.expected > before.expected
		settled := !failed && (calledExpect || bool(value.Truth()))
		if settled || !time.Now().Before(deadline) {
			return value, err
		}

		s.whileServing(func() {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
			}
		})
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		wait = min(2*wait, longestPollWait)
	}
}
