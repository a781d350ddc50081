package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/semaphore"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/ledger"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/model/price"
	"toolfit/internal/support/retry"
)

// errNotWanted is why an attempt ends that the workflow has taken back.
var errNotWanted = errors.New("the trial is no longer this worker's")

// longestWait bounds a wait for money. The trial that holds it may be a dead worker's, and be queued for this very worker.
const longestWait = 30 * time.Minute

// A meter is the account of one attempt. It implements trial.Account.
//
// Each paid reply goes to the store, and no request is sent while one is not there yet.
// So an attempt that dies, or is cut off, leaves at most its last reply uncounted.
type meter struct {
	worker  *worker
	order   flow.Order
	attempt store.Attempt
	billing price.Billing
	lost    []float64 // what the earlier attempts have cost

	workflow workflow.Execution
	running  context.Context
	end      context.CancelCauseFunc

	// asking is held for the next two, since subagents ask side by side.
	asking    *semaphore.Weighted
	asks      int
	allowance *float64

	// saving is held for saved, which counts the bytes of lines that are in the store.
	saving *semaphore.Weighted
	saved  int

	mu        sync.Mutex
	lines     []byte
	spent     float64
	lastReply float64
	doubt     string
}

// newMeter returns one for the attempt of an activity. The trial runs in the meter's context, and the caller ends that.
func newMeter(ctx context.Context, w *worker, order flow.Order, billing price.Billing, lost []float64) *meter {
	info := activity.GetInfo(ctx)
	running, end := context.WithCancelCause(ctx)
	return &meter{
		worker:   w,
		order:    order,
		attempt:  order.Attempt(int(info.Attempt)),
		billing:  billing,
		lost:     lost,
		workflow: info.WorkflowExecution,
		running:  running,
		end:      end,
		asking:   semaphore.NewWeighted(1),
		saving:   semaphore.NewWeighted(1),
	}
}

func (m *meter) Spend(_ record.Key, charge gateway.Charge) {
	m.count(m.billing, charge, ledger.AgentsModel)
}

func (m *meter) SpendOnJudge(_ record.Key, billing price.Billing, charge gateway.Charge) {
	m.count(billing, charge, ledger.Judge)
}

func (m *meter) count(billing price.Billing, charge gateway.Charge, by ledger.Replier) {
	if billing.Free() {
		return
	}
	entry, doubt := ledger.Price(m.order.Key, billing, charge, by)

	m.mu.Lock()
	defer m.mu.Unlock()
	entry.First = len(m.lines) == 0
	m.lines = append(m.lines, entry.Line()...)
	m.spent += entry.Dollars()
	m.lastReply = entry.Dollars()
	m.doubt = cmp.Or(m.doubt, doubt)

	// The agent is not kept waiting for the store. Afford and the trial's end make sure of it.
	go func() { _ = m.save(m.running) }()
}

// save returns once the store has every reply so far.
func (m *meter) save(ctx context.Context) error {
	if err := m.saving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.saving.Release(1)

	m.mu.Lock()
	lines := m.lines
	m.mu.Unlock()
	if len(lines) == m.saved {
		return nil
	}

	_, err := retry.Do(ctx, untilItWorks, func() (any, error) { return nil, orLater(m.worker.Store.PutSpend(ctx, m.attempt, lines)) })
	if err == nil {
		m.saved = len(lines)
	}
	return err
}

func (m *meter) tally() flow.Tally {
	m.mu.Lock()
	defer m.mu.Unlock()
	return flow.Tally{Dollars: append(slices.Clone(m.lost), m.spent), LastReply: m.lastReply, Halt: m.doubt}
}

// begin returns once the trial may start.
func (m *meter) begin() error {
	if !m.order.Paid {
		return nil
	}
	return m.ask(m.running)
}

// Afford waits for the store and the workflow off the trial's clock.
func (m *meter) Afford(ctx context.Context, _ record.Key, pause func() (resume func())) error {
	resume := pause()
	defer resume()
	if err := m.asking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.asking.Release(1)

	if err := m.save(ctx); err != nil {
		return err
	}
	t := m.tally()
	spent := t.Dollars[len(m.lost)]
	if m.allowance == nil || spent+t.LastReply < *m.allowance && t.Halt == "" {
		return nil
	}
	return m.ask(ctx)
}

// ask returns once the workflow lets the attempt proceed.
func (m *meter) ask(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, longestWait, harness.ErrBudget)
	defer cancel()

	m.asks++
	ask := flow.Ask{Ticket: m.order.Ticket, Serial: m.asks, Tally: m.tally()}
	isSent := false
	grant, err := retry.Do(ctx, untilItWorks, func() (grant flow.Grant, err error) {
		if !isSent {
			err = m.worker.Temporal.SignalWorkflow(ctx, m.workflow.ID, m.workflow.RunID, flow.AskSignal, ask)
			isSent = err == nil
		}
		if isSent {
			grant, err = m.query(ctx, ask)
		}

		if _, isGone := errors.AsType[*serviceerror.NotFound](err); isGone {
			return flow.Grant{Answer: flow.HandBack}, nil
		}
		if err == nil && grant.Answer == schedule.Wait {
			err = errors.New("there is no money yet")
		}
		return grant, orLater(err)
	})

	switch {
	case err != nil:
		return cmp.Or(context.Cause(ctx), err)
	case grant.Answer == schedule.Stop:
		return harness.ErrBudget
	case grant.Answer == flow.HandBack:
		m.end(errNotWanted)
		return errNotWanted
	}
	m.allowance = grant.Allowance
	return nil
}

func (m *meter) query(ctx context.Context, ask flow.Ask) (grant flow.Grant, err error) {
	answer, err := m.worker.Temporal.QueryWorkflow(ctx, m.workflow.ID, m.workflow.RunID, flow.GrantQuery, ask)
	if err != nil {
		return grant, err
	}
	err = answer.Get(&grant)
	return grant, err
}
