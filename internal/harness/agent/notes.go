package agent

import (
	"context"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// This file is what a recipe can find out about its agent, and tell of it.

// ModelsCommand returns the command that makes the agent list its models, or nil if the
// recipe has none. The trial that it is given holds only what is known once the agent is installed.
func (r *Recipe) ModelsCommand(ctx context.Context, t Trial) (argv []string, err error) {
	return r.strings(ctx, r.models, t.value())
}

// Notes returns what a reader must know of how the agent ran, given what it wrote to standard error.
func (r *Recipe) Notes(ctx context.Context, t Trial, stderr string) ([]string, error) {
	return r.strings(ctx, r.notes, t.value(), starlark.String(stderr))
}

// strings calls a function that returns a list of them, if the recipe has it.
func (r *Recipe) strings(ctx context.Context, function *starlark.Function, args ...starlark.Value) (list []string, err error) {
	if function == nil {
		return nil, nil
	}

	returned, err := script.Call(ctx, function, args...)
	if err != nil {
		return nil, err
	}
	if err := script.Decode("what "+function.Name()+" returns", returned, &list); err != nil {
		return nil, r.file.Errorf(function.Name(), "%v", err)
	}
	return list, nil
}
