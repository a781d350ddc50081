package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"toolfit/internal/support/display"
	"toolfit/internal/support/usererror"
)

// contextKey is where a thread holds the context of its Call.
const contextKey = "context"

// Call calls a function until it returns or ctx ends. Its failure is a user's error
// at the line where it happened.
func Call(ctx context.Context, fn starlark.Callable, args ...starlark.Value) (starlark.Value, error) {
	thread := newThread()
	thread.SetLocal(contextKey, ctx)
	stopWatching := context.AfterFunc(ctx, func() { thread.Cancel(context.Cause(ctx).Error()) })
	defer stopWatching()

	value, err := starlark.Call(thread, fn, args, nil)
	if err != nil {
		return nil, located(err)
	}
	return value, nil
}

// Context returns the context of the Call that a thread serves.
func Context(thread *starlark.Thread) context.Context {
	if ctx, ok := thread.Local(contextKey).(context.Context); ok {
		return ctx
	}
	return context.Background()
}

func newThread() *starlark.Thread {
	thread := &starlark.Thread{
		Print: func(_ *starlark.Thread, text string) { fmt.Fprintln(os.Stderr, display.Lines(text)) },
	}
	limit(thread)
	return thread
}

// A Stop ends a Call on purpose. It comes back as it is.
type Stop struct{ Reason string }

func (s *Stop) Error() string { return s.Reason }

// located turns an error of Starlark's into a user's error with a file and a line.
func located(err error) error {
	at := func(pos syntax.Position, message string) error {
		return usererror.At(pos.Filename(), int(pos.Line), "%s", message)
	}

	if stop, ok := errors.AsType[*Stop](err); ok {
		return stop
	}
	if mistake, ok := errors.AsType[*usererror.Error](err); ok {
		return mistake
	}

	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range slices.Backward(e.CallStack) {
			if frame.Pos.Line > 0 { // a builtin's frame has no line
				return at(frame.Pos, e.Msg)
			}
		}
	}
	if e, ok := errors.AsType[syntax.Error](err); ok {
		return at(e.Pos, e.Msg)
	}
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		return at(list[0].Pos, list[0].Msg)
	}
	return err
}

// messageOnly drops an error's own file and line, so that located gives it those of the caller.
func messageOnly(err error) error { return errors.New(err.Error()) }
