package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/ledger"
	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/run"
)

// A folder is a run's on this machine, which is kept up with the store. The caller has claimed it.
type folder struct {
	*cluster
	dir      string
	link     record.Link // its Run is empty if the run has not been on a cluster
	progress *progress.Progress

	// These are of one start, which is the latest once fetch has returned.
	start  store.Start
	plan   *store.Plan
	ending *store.Ending // nil if it has none
	// taken has the trials whose results need not be looked at again.
	taken map[record.Key]bool
	// errored has the folder's records that are errors, which a later result replaces.
	errored map[record.Key]*record.Trial
}

func (c *cluster) openFolder(dir string, p *progress.Progress) (*folder, error) {
	f := &folder{cluster: c, dir: dir, progress: p}
	link, err := record.ReadLink(dir)
	if link != nil {
		f.link = *link
	}
	return f, err
}

// begin takes a start that has just been planned in this folder.
func (f *folder) begin(start store.Start, plan *store.Plan) error {
	if err := f.turnTo(start, plan); err != nil {
		return err
	}
	f.link = record.Link{Run: start.Run, Start: start.Number}
	return f.link.Write(f.dir)
}

// turnTo makes a start the one whose results are taken.
func (f *folder) turnTo(start store.Start, plan *store.Plan) error {
	f.start = start
	f.plan = plan
	f.ending = nil
	f.taken = map[record.Key]bool{}
	f.errored = map[record.Key]*record.Trial{}

	for _, part := range plan.Parts {
		trials, err := record.ReadTrials(part.In(f.dir))
		if err != nil {
			return err
		}
		for _, t := range trials {
			if t.Error == "" {
				f.taken[t.Key] = true
			} else {
				f.errored[t.Key] = t
			}
		}
	}
	return nil
}

// fetch gives the folder all that the store has of its run, start by start.
func (f *folder) fetch(ctx context.Context, isGoing bool) error {
	starts, err := f.store.Planned(ctx, f.link.Run)
	if err != nil {
		return err
	}
	if len(starts) == 0 {
		return fmt.Errorf("the store has no run %s; give the --store that it was started with: %w", f.link.Run, fs.ErrNotExist)
	}
	latest := starts[len(starts)-1]
	newest, err := f.store.Plan(ctx, latest)
	if err != nil {
		return err
	}

	for _, start := range starts {
		isWhole, err := f.hasAllOf(ctx, start)
		switch {
		case err != nil:
		case !isWhole:
			err = f.fetchStart(ctx, start, newest, isGoing && start == latest)
		case start == latest:
			f.start = start
			f.plan = newest
			err = f.fetchEnd(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hasAllOf reports whether a start can be left alone, as it must be once the run has been resumed or rescored here.
// One that has no ending never can: its workflow may only have been out of sight, and its workers may have stored more.
func (f *folder) hasAllOf(ctx context.Context, start store.Start) (bool, error) {
	if start.Number >= f.link.Start {
		return start.Number == f.link.Start && f.link.Concluded, nil
	}

	_, err := f.store.Ending(ctx, start)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (f *folder) fetchStart(ctx context.Context, start store.Start, newest *store.Plan, isGoing bool) error {
	plan, err := f.store.Plan(ctx, start)
	if err != nil {
		return err
	}
	for _, part := range plan.Parts {
		if kept := newest.Manifests[part.Dir]; kept == nil || kept.Driver() != part.Manifest.Driver() {
			part.Todo = nil // a later start has dropped the driver
			part.Broken = nil
		}
	}
	if err := f.turnTo(start, plan); err != nil {
		return err
	}

	if start.Number > f.link.Start {
		if err := f.writeStart(newest.Manifests); err != nil {
			return err
		}
	}
	if !isGoing {
		return f.finish(ctx, nil)
	}
	if err := f.takeAll(ctx, nil); err != nil {
		return err
	}
	return f.takeSpend(ctx)
}

// writeStart writes what the machine that made a start has written into its own folder.
func (f *folder) writeStart(manifests map[string]*record.Manifest) error {
	for inside, manifest := range manifests {
		dir := filepath.Join(f.dir, inside)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := manifest.Write(dir); err != nil {
			return err
		}
	}

	for _, part := range f.plan.Parts {
		for _, t := range part.Broken {
			if f.taken[t.Key] {
				continue
			}
			if err := record.Replace(part.In(f.dir), t, nil); err != nil {
				return err
			}
		}
	}
	f.link.Start = f.start.Number
	f.link.Concluded = false
	return f.link.Write(f.dir)
}

// takeAll is take for every result of the start that the store has.
func (f *folder) takeAll(ctx context.Context, tell func(*record.Trial)) error {
	keys, err := f.store.Finished(ctx, f.start)
	if err != nil {
		return err
	}

	planned := map[record.Key]bool{}
	for _, part := range f.plan.Parts {
		for _, key := range part.Todo {
			planned[key] = true
		}
	}
	return f.take(ctx, slices.DeleteFunc(keys, func(key record.Key) bool { return !planned[key] }), tell)
}

// take downloads those of some finished trials that the folder lacks. Tell hears of each, and may be nil.
func (f *folder) take(ctx context.Context, keys []record.Key, tell func(*record.Trial)) error {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key record.Key) bool { return f.taken[key] })

	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(store.Readers)
	for _, key := range keys {
		group.Go(func() error {
			t, err := f.takeOne(ctx, key)
			if err != nil {
				return err
			}

			mu.Lock()
			defer mu.Unlock()
			f.taken[key] = true
			if tell != nil {
				tell(t)
			}
			return nil
		})
	}
	return group.Wait()
}

func (f *folder) takeOne(ctx context.Context, key record.Key) (*record.Trial, error) {
	part := f.plan.PartOf(key)
	if part == nil {
		return nil, fmt.Errorf("the run on the cluster is not that of the store, which has nothing for %s", key.Driver())
	}
	result, err := f.store.Result(ctx, f.start, key)
	if err != nil {
		return nil, err
	}

	t := result.Record
	if held := f.errored[key]; held != nil && !replaces(t, held) {
		return t, nil
	}
	files, err := f.store.Files(ctx, result)
	if err != nil {
		return nil, err
	}
	return t, record.Replace(part.In(f.dir), t, files)
}

// replaces reports whether a stored record is news beside an error that the folder holds. That may be the same trial, withdrawn.
func replaces(stored, held *record.Trial) bool {
	if stored.Error != "" {
		return stored.Started.After(held.Started)
	}
	return !stored.Started.Equal(held.Started)
}

// finish takes the rest of a start whose workflow has ended.
func (f *folder) finish(ctx context.Context, tell func(*record.Trial)) error {
	if err := f.fetchEnd(ctx); err != nil {
		return err
	}
	f.progress.Money(f.plan.Budget.Spent, f.plan.Budget.Limit)
	if err := f.takeAll(ctx, tell); err != nil {
		return err
	}
	if f.ending == nil {
		return nil
	}

	if err := f.plan.Close(f.dir); err != nil {
		return err
	}

	f.link.Concluded = true
	return f.link.Write(f.dir)
}

// fetchEnd takes the start's spend and its ending. A worker that was cut off may add to the spend even afterwards.
func (f *folder) fetchEnd(ctx context.Context) error {
	if err := f.takeSpend(ctx); err != nil {
		return err
	}

	ending, err := f.store.Ending(ctx, f.start)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if len(ending.Schedule.Queues) != len(f.plan.Parts) {
		return fmt.Errorf("the ending of %s in the store does not fit its plan", f.start)
	}

	f.ending = ending
	f.plan.Schedule = ending.Schedule
	f.plan.Budget = ending.Budget
	return nil
}

func (f *folder) takeSpend(ctx context.Context) error {
	lines, err := f.store.AllSpend(ctx, f.start)
	if err != nil {
		return err
	}
	return ledger.Merge(f.dir, lines)
}

// conclude says how the latest start has ended, as a run on this machine does.
func (f *folder) conclude() error {
	if f.ending == nil {
		return fmt.Errorf("the run has no end in the store, and this Temporal namespace is not running it. Its results so far are kept. "+
			"If it was terminated or lost, resume it by repeating toolfit-cluster run with --out %s", f.dir)
	}

	var ending run.Ending
	if f.ending.Cancelled {
		ending.Interruption = run.Cancelled
	}
	return f.plan.Conclude(f.dir, ending, f.progress.Say)
}
