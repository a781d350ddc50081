package e2e

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	. "toolfit/internal/support/testkit"
)

// A syncedText is a log that is read while it is written.
type syncedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *syncedText) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *syncedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *syncedText) await(t testing.TB, part string) {
	t.Helper()
	eventually(t, part, func() bool { return strings.Contains(s.String(), part) })
}

// A launched command is killed with the test, unless it has ended.
type launched struct {
	*exec.Cmd
	said syncedText
}

func (u *user) start(line string) *launched { return u.launch(u.command(line)) }

func (u *user) launch(cmd *exec.Cmd) *launched {
	b := &launched{Cmd: cmd}
	b.Stdout = &b.said
	b.Stderr = &b.said
	Must(u.t, b.Start())
	u.t.Cleanup(func() {
		_ = b.Process.Kill()
		_ = b.Wait()
		if u.t.Failed() {
			said := b.said.String()
			u.t.Logf("%s:\n%s", cmd, said[max(len(said)-3000, 0):])
		}
	})
	return b
}

func (b *launched) exitCode() int {
	_ = b.Wait()
	return b.ProcessState.ExitCode()
}
