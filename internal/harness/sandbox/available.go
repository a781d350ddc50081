package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"toolfit/internal/support/process"
)

// Available returns nil if Bubblewrap works on this machine, or else why not.
var Available = sync.OnceValue(func() error {
	if runtime.GOOS != "linux" {
		return errors.New("the sandbox needs Linux")
	}
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("bubblewrap is not installed (sudo apt-get install bubblewrap)")
	}
	self, err := process.Self()
	if err != nil {
		return err
	}

	var said bytes.Buffer
	code, err := process.Run(context.Background(), process.Command{
		Argv:   []string{"/bin/sh", "-c", ":"},
		Stderr: &said,
		Jail:   &process.Jail{Launcher: launcher(self, false, nil)},
	})
	if err == nil && code != 0 {
		return fmt.Errorf("bubblewrap does not work here (%s%s)", strings.TrimSpace(said.String()), remedy(os.DirFS("/")))
	}
	return err
})

// remedy names what on a machine is likely to block bubblewrap, and how to lift that.
func remedy(root fs.FS) string {
	has := func(path string) bool {
		_, err := fs.Stat(root, path)
		return err == nil
	}
	restricted, _ := fs.ReadFile(root, "proc/sys/kernel/apparmor_restrict_unprivileged_userns")

	var remedies string
	if has(".dockerenv") || has("run/.containerenv") {
		remedies += "; this is a container, so start it with --security-opt seccomp=unconfined " +
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	}
	if strings.TrimSpace(string(restricted)) == "1" {
		remedies += "; AppArmor restricts user namespaces on this machine, so give bwrap a profile that allows them, " +
			"or run sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
	}
	return remedies
}
