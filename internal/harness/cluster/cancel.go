package cluster

import (
	"context"
	"fmt"
	"io"

	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/support/usererror"
)

// Cancel stops a run, and waits a while for its workers to let go of their trials.
func (a Address) Cancel(ctx context.Context, given string, out io.Writer) error {
	const patience = 2 * flow.HeartbeatTimeout

	name, err := nameOf(given)
	if err != nil {
		return err
	}
	temporal, err := a.dial(ctx, io.Discard)
	if err != nil {
		return err
	}
	defer temporal.Close()

	described, err := describe(ctx, temporal, name)
	switch {
	case err != nil:
		return err
	case described == nil:
		return unknownRun(name)
	case !isRunning(described):
		fmt.Fprintf(out, "The run %s had already ended.\n", name)
		return nil
	}
	if err := temporal.CancelWorkflow(ctx, name, ""); err != nil {
		return err
	}

	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = temporal.GetWorkflow(waiting, name, "").Get(waiting, nil) // a cancelled workflow ends in an error
	if described, err = describe(context.WithoutCancel(ctx), temporal, name); err != nil {
		return err
	}

	if isRunning(described) {
		fmt.Fprintf(out, "The run %s is cancelled, and will end as soon as a worker hears of that.\n", name)
	} else {
		fmt.Fprintf(out, "The run %s is cancelled. Its finished trials are kept, and the command that started it resumes it.\n", name)
	}
	return nil
}

func unknownRun(name string) error {
	return usererror.Errorf("Temporal knows no run %s; toolfit-cluster status lists those that it does", name)
}
