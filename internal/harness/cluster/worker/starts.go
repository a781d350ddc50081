package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/run"
	"toolfit/internal/support/version"
)

const (
	// idleTime is how long a start is remembered after its last activity here.
	idleTime = 15 * time.Minute
	// failureTime is how long a failure to get ready stands, before it is tried again.
	failureTime = time.Minute
)

// starts holds what this worker has made ready for each start that it has lately worked on.
type starts struct {
	store   *store.Store
	machine run.Machine

	// alive outlasts any one activity, since many may be waiting for the same station.
	alive context.Context
	end   context.CancelFunc
	// opening is held while a station is opened.
	opening sync.Mutex
	openers sync.WaitGroup

	mu    sync.Mutex
	known map[store.Start]*start
}

// A start is what this worker has of one. Each part is fetched when it is first needed.
type start struct {
	id  store.Start
	all *starts

	// These are guarded by all.mu.
	users    int
	lastUsed time.Time
	opened   *opened

	mu      sync.Mutex
	plan    *store.Plan
	records sync.Map // of finished trials, by their keys
}

// An opened station, or the error in its place, is there once ready is closed.
type opened struct {
	ready   chan struct{}
	station *run.Station
	err     error
	at      time.Time
}

func newStarts(s *store.Store, machine run.Machine) *starts {
	alive, end := context.WithCancel(context.Background())
	return &starts{store: s, machine: machine, alive: alive, end: end, known: map[store.Start]*start{}}
}

// use returns a start, which is kept until done is called. It forgets those that have long been idle.
func (all *starts) use(id store.Start) (s *start, done func()) {
	all.mu.Lock()
	defer all.mu.Unlock()

	for other, idle := range all.known {
		if idle.users == 0 && time.Since(idle.lastUsed) > idleTime {
			delete(all.known, other)
			all.openers.Go(idle.opened.close)
		}
	}

	s = all.known[id]
	if s == nil {
		s = &start{id: id, all: all}
		all.known[id] = s
	}
	s.users++
	return s, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		s.users--
		s.lastUsed = time.Now()
	}
}

// close is called once no trial is running.
func (all *starts) close() {
	all.end()

	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.known {
		s.opened.close()
	}
	all.openers.Wait()
}

// close may be called on nil.
func (o *opened) close() {
	if o == nil {
		return
	}
	<-o.ready
	if o.station != nil {
		o.station.Close()
	}
}

// hasFailedLongAgo does not wait.
func (o *opened) hasFailedLongAgo() bool {
	select {
	case <-o.ready:
		return o.err != nil && time.Since(o.at) > failureTime
	default:
		return false
	}
}

// station returns this machine, ready for the start's trials.
func (s *start) station(ctx context.Context) (*run.Station, error) {
	s.all.mu.Lock()
	if s.opened == nil || s.opened.hasFailedLongAgo() {
		o := &opened{ready: make(chan struct{})}
		s.opened = o
		s.all.openers.Go(func() {
			o.station, o.err = s.open(s.all.alive)
			o.at = time.Now()
			close(o.ready)
		})
	}
	o := s.opened
	s.all.mu.Unlock()

	select {
	case <-o.ready:
		return o.station, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *start) open(ctx context.Context) (*run.Station, error) {
	request, err := s.all.store.Request(ctx, s.id)
	if err != nil {
		return nil, explainAbsence(err)
	}
	if request.Toolfit != version.Number {
		return nil, fmt.Errorf("it has toolfit %s, and the run was started with %s", version.Number, request.Toolfit)
	}
	dir, err := s.all.store.Experiment(ctx, request)
	if err != nil {
		return nil, err
	}

	s.all.opening.Lock()
	defer s.all.opening.Unlock()
	return run.OpenStation(ctx, request.Options, dir, s.all.machine)
}

func explainAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("its store does not have the run; give the run and every worker the same store")
	}
	return err
}

// loadPlan returns the start's plan, which is shared and must not be changed.
func (s *start) loadPlan(ctx context.Context) (_ *store.Plan, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.plan == nil {
		s.plan, err = s.all.store.Plan(ctx, s.id)
	}
	return s.plan, explainAbsence(err)
}

// part returns the plan's for a trial.
func (s *start) part(ctx context.Context, key record.Key) (*run.Part, error) {
	plan, err := s.loadPlan(ctx)
	if err != nil {
		return nil, err
	}

	part := plan.PartOf(key)
	if part == nil {
		return nil, fmt.Errorf("the plan in its store has nothing for %s", key.Driver())
	}
	return part, nil
}

// record returns a finished trial's. It never changes, so it is read once.
func (s *start) record(ctx context.Context, key record.Key) (*record.Trial, error) {
	if known, ok := s.records.Load(key); ok {
		return known.(*record.Trial), nil
	}

	result, err := s.all.store.Result(ctx, s.id, key)
	if err != nil {
		return nil, err
	}
	s.records.Store(key, result.Record)
	return result.Record, nil
}
