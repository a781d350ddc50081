package flow

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"toolfit/internal/harness"
	"toolfit/internal/harness/cluster/clustertest"
	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	. "toolfit/internal/support/testkit"
)

// A fakeWorker has the real workflow on a real server. Its trials are a function.
type fakeWorker struct {
	server *clustertest.Server
	slots  int
	trial  func(*fakeAttempt) (Report, error)

	mu       sync.Mutex
	attempts map[record.Key]int
	ending   store.Ending
}

type fakeAttempt struct {
	Order
	ctx      context.Context
	temporal client.Client
	number   int // by Temporal's count
	nth      int // among all of its trial
	asks     int
}

// ask tells of what each attempt has spent, and waits for the answer.
func (a *fakeAttempt) ask(dollars ...float64) schedule.Answer {
	a.asks++
	ask := Ask{Ticket: a.Ticket, Serial: a.asks, Tally: Tally{Dollars: dollars}}
	id := activity.GetInfo(a.ctx).WorkflowExecution.ID
	for range 2 { // as after a lost reply
		_ = a.temporal.SignalWorkflow(a.ctx, id, "", AskSignal, ask)
	}

	for ; a.ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var grant Grant
		answer, err := a.temporal.QueryWorkflow(a.ctx, id, "", GrantQuery, ask)
		if err == nil && answer.Get(&grant) == nil && grant.Answer != schedule.Wait {
			return grant.Answer
		}
	}
	return HandBack
}

// stored is the report of a trial whose attempts have cost these dollars.
func stored(dollars ...float64) Report {
	return Report{End: Stored, Tally: Tally{Dollars: dollars}, Outcome: schedule.Outcome{Cost: &dollars[len(dollars)-1]}}
}

func keys(trials int) (all schedule.Keys) {
	for i := range trials {
		all = append(all, record.Key{
			Task: fmt.Sprint("task-", i/4%30), Arm: fmt.Sprint("arm-", i%4), Agent: "builtin", Model: "claude-sonnet-4-6", Number: i/120 + 1,
		})
	}
	return all
}

func oneArm(trials int) (all schedule.Keys) {
	for i := range trials {
		all = append(all, record.Key{Task: "t", Arm: "a", Number: i + 1})
	}
	return all
}

// play returns once the workflow has ended.
func (w *fakeWorker) play(t testing.TB, jobs int, limit float64, queues ...*schedule.Queue) store.Ending {
	queue := strings.NewReplacer("/", "-").Replace(t.Name())
	w.attempts = map[record.Key]int{}

	keeper := worker.New(w.server.Client, queue, worker.Options{DeadlockDetectionTimeout: time.Minute})
	Register(keeper)
	keeper.RegisterActivityWithOptions(w.finish, activity.RegisterOptions{Name: FinishActivity})
	keeper.RegisterActivityWithOptions(abandon, activity.RegisterOptions{Name: AbandonActivity})
	keeper.RegisterActivityWithOptions(twoRounds, activity.RegisterOptions{Name: NextRoundActivity})
	runner := worker.New(w.server.Client, TrialQueue(queue), worker.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: w.slots, MaxConcurrentActivityTaskPollers: 8,
	})
	runner.RegisterActivityWithOptions(w.runTrial, activity.RegisterOptions{Name: TrialActivity})
	for _, each := range []worker.Worker{keeper, runner} {
		Must(t, each.Start())
		defer each.Stop()
	}

	state := State{
		Schedule: &schedule.Schedule{Jobs: jobs, Queues: queues, Lanes: map[string]int{"model": 2}},
		Budget:   &schedule.Budget{Limit: limit},
	}
	options := client.StartWorkflowOptions{ID: queue, TaskQueue: queue, WorkflowTaskTimeout: time.Minute}
	started, err := w.server.Client.ExecuteWorkflow(t.Context(), options, RunWorkflow, state)
	Must(t, err)
	Must(t, started.Get(t.Context(), nil))

	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ending
}

func (w *fakeWorker) runTrial(ctx context.Context, order Order) (Report, error) {
	w.mu.Lock()
	w.attempts[order.Key]++
	nth := w.attempts[order.Key]
	w.mu.Unlock()
	return w.trial(&fakeAttempt{Order: order, ctx: ctx, temporal: w.server.Client, number: int(activity.GetInfo(ctx).Attempt), nth: nth})
}

func (w *fakeWorker) finish(f Finished) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ending = f.Ending
	return nil
}

func abandon(a Abandoned) (Report, error) {
	return Report{End: Stored, Outcome: schedule.Outcome{Error: a.Why, Lasting: harness.LastingFault}}, nil
}

func twoRounds(round Round) (Round, error) {
	round.Rounds.Number++
	round.Rounds.Over = round.Rounds.Number > 2
	if !round.Rounds.Over {
		round.Due = schedule.Keys{{Task: "t", Arm: "b", Model: "in rounds", Number: round.Rounds.Number}}
	}
	return round, nil
}

var errDied = errors.New("the worker died")

func TestTheWorkflow(t *testing.T) {
	server := clustertest.Start(t, clustertest.InMemory)
	paid := func(trials int) *schedule.Queue {
		return &schedule.Queue{Todo: oneArm(trials), Paid: true, Guesses: map[string]float64{"a": 0.01}}
	}

	t.Run("a lost attempt counts, and the next needs money of its own", func(t *testing.T) {
		w := &fakeWorker{server: server, slots: 1, trial: func(a *fakeAttempt) (Report, error) {
			if a.number == 1 {
				a.ask(0)
				return Report{}, errDied
			}
			if a.ask(3, 0) == HandBack {
				return Report{End: HandedBack, Tally: Tally{Dollars: []float64{3, 0}}}, nil
			}
			return stored(3, 1), nil
		}}
		ending := w.play(t, 1, 11.5, paid(5))
		Equal(t, "the finished trials", ending.Schedule.Queues[0].Finished, 2)
		Equal(t, "the dollars", ending.Budget.Spent, 8)
		Equal(t, "out of money", ending.Schedule.OutOfMoney, true)

		ending = w.play(t, 1, 5, paid(5))
		Equal(t, "the finished trials, if only the lost attempt fits", ending.Schedule.Queues[0].Finished, 0)
		Equal(t, "the dollars then", ending.Budget.Spent, 3)
	})

	t.Run("attempts are bounded, though workers hand the trial back between them", func(t *testing.T) {
		w := &fakeWorker{server: server, slots: 1, trial: func(a *fakeAttempt) (Report, error) {
			if a.nth%2 == 1 {
				return Report{}, errDied
			}
			return Report{End: HandedBack, Tally: Tally{Dollars: make([]float64, a.number)}, Worker: "w", Misfit: "it lacks git"}, nil
		}}
		ending := w.play(t, 1, 0, &schedule.Queue{Todo: oneArm(1)})
		Equal(t, "the deaths and the refusals", w.attempts[oneArm(1)[0]], 2*MaxAttempts-1)
		Contains(t, ending.Schedule.Queues[0].Fault.Error, "3 attempts came to no result", "the worker died")
		Equal(t, "the notes", fmt.Sprint(ending.Notes), "[The worker w hands trials back for others to run, since it lacks git]")
	})

	t.Run("queued trials give their money to one that has begun", func(t *testing.T) {
		// Each reserves 2 of the 10 dollars, and all but the first wait for its worker.
		w := &fakeWorker{server: server, slots: 1, trial: func(a *fakeAttempt) (Report, error) {
			if a.ask(0) != schedule.Proceed {
				return Report{End: HandedBack}, nil
			}
			if a.ask(4) != schedule.Proceed {
				return Report{End: OutOfMoney, Tally: Tally{Dollars: []float64{4}}}, nil
			}
			return stored(4.5), nil
		}}
		ending := w.play(t, 16, 10, paid(9))
		Equal(t, "the finished trials", ending.Schedule.Queues[0].Finished, 2)
		Equal(t, "the dollars", ending.Budget.Spent, 9)
		Equal(t, "the trials that are left", len(ending.Schedule.Queues[0].Todo), 7)
	})

	t.Run("a fault that lasts takes the queued trials back", func(t *testing.T) {
		w := &fakeWorker{server: server, slots: 1, trial: func(a *fakeAttempt) (Report, error) {
			if a.ask(0) != schedule.Proceed {
				return Report{End: HandedBack}, nil
			}
			return Report{End: Stored, Outcome: schedule.Outcome{Error: "a bad key", Lasting: harness.LastingFault}}, nil
		}}
		Equal(t, "the errors", w.play(t, 100, 0, paid(100)).Schedule.Queues[0].Errors, 1)
	})

	t.Run("a provider's limit holds", func(t *testing.T) {
		var mu sync.Mutex
		var running, most int
		change := func(by int) {
			mu.Lock()
			defer mu.Unlock()
			running += by
			most = max(most, running)
		}
		w := &fakeWorker{server: server, slots: 8, trial: func(*fakeAttempt) (Report, error) {
			change(1)
			time.Sleep(100 * time.Millisecond)
			change(-1)
			return stored(0), nil
		}}
		ending := w.play(t, 16, 0, &schedule.Queue{Todo: oneArm(12), Lanes: []string{"model"}})
		Equal(t, "the finished trials", ending.Schedule.Queues[0].Finished, 12)
		Equal(t, "more than two ran at once", most > 2, false)
	})
}

// Temporal's limits. Above the first two, it only warns.
const (
	eventsToWarn = 10_240
	bytesToWarn  = 10 << 20
	maxPayload   = 2 << 20
)

// playMany returns the number of histories, and the most events and bytes in one.
func playMany(t testing.TB, trials int) (histories, events, bytes int) {
	server := clustertest.Start(t, clustertest.InMemory)
	w := &fakeWorker{server: server, slots: 64, trial: func(*fakeAttempt) (Report, error) { return stored(0), nil }}

	ending := w.play(t, 256, 0, &schedule.Queue{Todo: keys(trials)})
	Equal(t, "the finished trials", ending.Schedule.Queues[0].Finished, trials)
	for _, key := range keys(trials) {
		Equal(t, "the attempts at "+key.String(), w.attempts[key], 1)
	}

	all := server.Histories()
	replayer := worker.NewWorkflowReplayer()
	Register(replayer)
	Must(t, replayer.ReplayWorkflowHistory(nil, all[len(all)/2]))
	for _, history := range all {
		events = max(events, len(history.Events))
		bytes = max(bytes, history.Size())
		Equal(t, "the state is near the limit of a payload", history.Events[0].Size() > maxPayload/10, false)
	}
	if len(all) < 2 || events > eventsToWarn || bytes > bytesToWarn {
		t.Errorf("there are %d histories, with up to %d events and %d bytes", len(all), events, bytes)
	}
	return len(all), events, bytes
}

func TestManyTrialsStayWithinTemporalsLimits(t *testing.T) { playMany(t, 3000) }

func BenchmarkFiftyThousandTrials(b *testing.B) {
	for b.Loop() {
		histories, events, bytes := playMany(b, 50_000)
		b.ReportMetric(float64(histories), "histories")
		b.ReportMetric(float64(events), "most-events")
		b.ReportMetric(float64(bytes)/1e6, "most-MB")
	}
}

var recordHistory = flag.Bool("record", false, "record the history in testdata anew, which is only right with a new workflow name")

const historyFile = "testdata/" + RunWorkflow + ".json"

// A worker of this release must be able to take over a workflow that an earlier one has begun.
func TestARecordedHistoryReplays(t *testing.T) {
	if *recordHistory {
		writeHistory(t)
	}

	replayer := worker.NewWorkflowReplayer()
	Register(replayer)
	Must(t, replayer.ReplayWorkflowHistoryFromJSONFile(nil, historyFile))
}

// writeHistory plays rounds, a lost attempt, a wait for money, a recall, and the end of the budget.
func writeHistory(t *testing.T) {
	server := clustertest.Start(t, clustertest.InMemory)
	w := &fakeWorker{server: server, slots: 1, trial: func(a *fakeAttempt) (Report, error) {
		lost := make([]float64, a.number-1)
		switch {
		case !a.Paid:
			return stored(0), nil
		case a.ask(append(lost, 0)...) != schedule.Proceed:
			return Report{End: HandedBack}, nil
		case a.Ticket == 1 && a.number == 1:
			return Report{}, errDied
		}
		a.ask(append(lost, 2.5)...)
		return stored(append(lost, 2.5)...), nil
	}}
	paid := &schedule.Queue{Todo: oneArm(4), Paid: true, Guesses: map[string]float64{"a": 0.01}}
	w.play(t, 4, 6, paid, &schedule.Queue{Rounds: new(schedule.Rounds)})

	data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(server.Histories()[0])
	Must(t, err)
	host, _ := os.Hostname()
	WriteFiles(t, ".", map[string]string{historyFile: strings.ReplaceAll(string(data), host, "host") + "\n"})
}
