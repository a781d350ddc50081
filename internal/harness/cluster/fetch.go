package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"toolfit/internal/harness/progress"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/run"
	"toolfit/internal/support/usererror"
)

// FetchOptions are the flags of fetch.
type FetchOptions struct {
	// Run is a run's name or its folder. Out is where it goes, or "" for that folder or one that is named for the run.
	Run, Out string
	// Wait follows a run that is still going to its end.
	Wait     bool
	Progress io.Writer
}

// Fetch downloads what a folder lacks of a run, and returns the folder. It asks Temporal only if the store has no end of the run.
func (a Address) Fetch(ctx context.Context, o FetchOptions) (dir string, err error) {
	name, err := nameOf(o.Run)
	if err != nil {
		return "", err
	}
	usual := o.Run
	if name == o.Run {
		usual = filepath.Join(run.RunsDir, name)
	}

	c := new(cluster)
	if c.store, err = a.openStore(ctx); err != nil {
		return "", err
	}
	defer c.close()
	isGoing, err := a.isGoing(ctx, c, name)
	if err != nil {
		return "", err
	}

	dir, release, err := run.Claim(cmp.Or(o.Out, usual), "")
	if err != nil {
		return "", err
	}
	defer release()
	f, err := c.openFolder(dir, progress.New(o.Progress))
	if err != nil {
		return "", err
	}
	if _, err := record.ReadManifest(dir); !errors.Is(err, fs.ErrNotExist) && f.link.Run != name {
		return "", usererror.At(dir, 0, "this folder holds another run; choose an empty one for --out")
	}

	f.link.Run = name
	if err := f.fetch(ctx, isGoing); err != nil {
		return "", err
	}
	if isGoing && !o.Wait {
		f.progress.Say("The run is still going. Fetch it again for more, or pass --wait.")
		return dir, nil
	}

	if isGoing {
		err = f.follow(ctx)
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("interrupted; the run goes on, and %s has its trials so far", dir)
	}
	if err != nil {
		return "", err
	}
	if err := f.conclude(); err != nil { // that is news of the run, and no failure to fetch it
		f.progress.Say("The run is fetched, but it is not complete: " + err.Error())
	}
	return dir, nil
}

// isGoing reports whether a run's latest start is. It connects the cluster to Temporal if it must ask.
func (a Address) isGoing(ctx context.Context, c *cluster, name string) (bool, error) {
	starts, err := c.store.Planned(ctx, name)
	if err != nil {
		return false, err
	}
	if len(starts) == 0 {
		return false, usererror.Errorf("the store has no run %s; give the --store that it was started with", name)
	}
	if _, err := c.store.Ending(ctx, starts[len(starts)-1]); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}

	if c.temporal, err = a.dial(ctx, io.Discard); err != nil {
		return false, err
	}
	described, err := describe(ctx, c.temporal, name)
	return isRunning(described), err
}
