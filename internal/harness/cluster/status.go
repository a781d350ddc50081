package cluster

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness/cluster/flow"
)

// A Status is what Temporal knows of a cluster.
type Status struct {
	// Workers names those that have asked for work in the last two minutes.
	Workers []string     `json:"workers"`
	Runs    []*RunStatus `json:"runs"`
}

// A RunStatus is where the latest start of one run stands.
type RunStatus struct {
	Run   string `json:"run"`
	State State  `json:"state"`
	// Counts is nil if no worker answers.
	*Counts
	Running []RunningTrial `json:"running,omitempty"`
}

// Counts are those of one start, but for Spent, which is the whole run's.
type Counts struct {
	Finished int      `json:"finished"`
	Errors   int      `json:"errors"`
	Left     int      `json:"left"`
	Spent    float64  `json:"spent_usd"`
	Budget   float64  `json:"budget_usd,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// A State is that of a run's workflow.
type State string

// The states.
const (
	Running   State = "running"
	Ended     State = "ended"
	Cancelled State = "cancelled"
	Aborted   State = "aborted" // it was terminated in Temporal, or has failed
)

func stateOf(status enums.WorkflowExecutionStatus) State {
	switch status {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		return Running
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		return Ended
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED:
		return Cancelled
	}
	return Aborted
}

// Status returns that of some runs, given by name or folder, or else of the latest on the queue.
func (a Address) Status(ctx context.Context, given []string) (*Status, error) {
	temporal, err := a.dial(ctx, io.Discard)
	if err != nil {
		return nil, err
	}
	defer temporal.Close()

	workers, err := workersOn(ctx, temporal, a.Queue)
	if err != nil {
		return nil, err
	}
	status := &Status{Workers: append([]string{}, workers...)}
	if len(given) == 0 {
		if given, err = latestRuns(ctx, temporal, a.Queue); err != nil {
			return nil, err
		}
	}

	status.Runs = make([]*RunStatus, len(given))
	var group errgroup.Group
	for i, run := range given {
		group.Go(func() (err error) {
			status.Runs[i], err = statusOf(ctx, temporal, run, len(workers) > 0)
			return err
		})
	}
	return status, group.Wait()
}

// latestRuns returns names, those of running ones first.
func latestRuns(ctx context.Context, temporal client.Client, queue string) (names []string, err error) {
	const maxListed = 20

	query := fmt.Sprintf("WorkflowType = %q AND TaskQueue = %q AND ExecutionStatus != 'ContinuedAsNew'", flow.RunWorkflow, queue)
	listed, err := temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: maxListed})
	for _, info := range listed.GetExecutions() {
		if name := info.GetExecution().GetWorkflowId(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

func statusOf(ctx context.Context, temporal client.Client, given string, hasWorkers bool) (*RunStatus, error) {
	name, err := nameOf(given)
	if err != nil {
		return nil, err
	}
	described, err := describe(ctx, temporal, name)
	if err != nil {
		return nil, err
	}
	if described == nil {
		return nil, unknownRun(name)
	}

	status := &RunStatus{
		Run:     name,
		State:   stateOf(described.GetWorkflowExecutionInfo().GetStatus()),
		Running: runningTrials(described),
	}
	if !hasWorkers {
		return status, nil
	}

	// The workers may have gone since they last asked for work. The rest is worth showing even so.
	if p, err := askProgress(ctx, temporal, name, math.MaxInt32); err == nil {
		status.Counts = &Counts{Finished: int(p.Cursor), Errors: p.Errors, Left: p.Left, Spent: p.Spent, Budget: p.Limit, Notes: p.Notes}
	}
	return status, nil
}
