package cluster

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"toolfit/internal/harness/cluster/worker"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/run"
	"toolfit/internal/support/process"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/version"
)

// WorkerOptions are the flags of worker.
type WorkerOptions struct {
	Jobs      int
	NoSandbox bool
	Log       io.Writer
}

// Serve makes this machine a worker, until ctx ends and its trials are finished.
func (a Address) Serve(ctx context.Context, o WorkerOptions) error {
	if o.Jobs < 1 || o.Jobs > run.MaxJobs {
		return usererror.Errorf("--jobs must be from 1 to %d", run.MaxJobs)
	}
	toolfit, err := findToolfit(ctx)
	if err != nil {
		return err
	}
	process.StandIn(toolfit)

	if o.NoSandbox {
		fmt.Fprintln(o.Log, "Isolation is unproven: trials will have this worker's rights, and can read its keys.")
	} else if err := preflight.ProveIsolation(ctx); err != nil {
		return fmt.Errorf("this worker could not keep a trial from its keys, since %w; mend that, or pass --no-sandbox to accept it", err)
	}

	c, err := a.connect(ctx, o.Log)
	if err != nil {
		return err
	}
	defer c.close()

	host, _ := os.Hostname()
	return worker.Serve(ctx, worker.Options{
		Temporal:  c.temporal,
		Store:     c.store,
		Queue:     c.queue,
		Name:      fmt.Sprintf("%d@%s", os.Getpid(), host),
		Jobs:      o.Jobs,
		NoSandbox: o.NoSandbox,
		Log:       o.Log,
	})
}

// findToolfit returns the program that trials start in our place, since it is far smaller and quicker to start.
func findToolfit(ctx context.Context) (string, error) {
	const name = "toolfit"

	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name))
	if err != nil {
		path, err = exec.LookPath(name)
	}
	if err != nil {
		return "", usererror.Errorf("a worker needs toolfit, beside toolfit-cluster or on the PATH")
	}

	said, _ := exec.CommandContext(ctx, path, "--version").Output()
	if !strings.HasSuffix(strings.TrimSpace(string(said)), " "+version.Number) {
		return "", usererror.At(path, 0, "this is not toolfit %s, which a worker of that release needs; install both together", version.Number)
	}
	return filepath.EvalSymlinks(path)
}
