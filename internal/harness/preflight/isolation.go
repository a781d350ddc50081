package preflight

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"toolfit/internal/harness/sandbox"
)

// ProveIsolation plants secrets on this machine, and searches for them from inside a sandbox. It needs no experiment.
func ProveIsolation(ctx context.Context) error {
	if err := sandbox.Available(); err != nil {
		return err
	}
	scratch, err := sandbox.NewScratch()
	if err != nil {
		return err
	}
	defer scratch.Remove()
	box, err := sandbox.NewBubblewrap(scratch)
	if err != nil {
		return err
	}
	workspace, err := sandbox.NewWorkspace(box, scratch, sandbox.NewMounts(scratch))
	if err != nil {
		return err
	}

	planted := plantOnMachine()
	planted.plantFile("the folder of other trials", scratch.Dir)
	defer planted.Remove()
	if _, err := workspace.Run(ctx, sandbox.Command{Argv: []string{"/bin/sh", "-c", planted.script(true)}}); err != nil {
		return err
	}

	seen, err := os.ReadFile(filepath.Join(workspace.Outside.Work, probeFile))
	if err != nil || !bytes.HasSuffix(seen, []byte(probeEnd+"\n")) {
		return errors.New("the sandbox did not run the command that tries it")
	}
	for _, s := range planted.secrets {
		if bytes.Contains(seen, []byte(s.value)) {
			return fmt.Errorf("a trial could read %s", s.name)
		}
	}
	return nil
}
