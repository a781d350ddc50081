package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"toolfit/internal/support/loopback"
	"toolfit/internal/support/process"
	. "toolfit/internal/support/testkit"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == process.KeepCommand {
		os.Exit(process.Keep())
	}
	os.Exit(m.Run())
}

// workspace returns one in bubblewrap, or else on the host, that hides some folders.
func workspace(t *testing.T, isolated bool, hidden ...string) *Workspace {
	scratch, err := NewScratch()
	Must(t, err)
	t.Cleanup(scratch.Remove)

	var box Sandbox = Host{}
	if isolated {
		if err := Available(); err != nil {
			Lacking(t, err)
		}
		box, err = NewBubblewrap(scratch)
		Must(t, err)
	}

	w, err := NewWorkspace(box, scratch, NewMounts(scratch, hidden...))
	Must(t, err)
	return w
}

func shell(t *testing.T, w *Workspace, access Access, script string) string {
	t.Helper()
	var out bytes.Buffer
	_, err := w.Run(t.Context(), Command{Argv: []string{"bash", "-c", script}, Stdout: &out, Stderr: &out, Access: access})
	Must(t, err)
	return strings.TrimSpace(out.String())
}

type cancelOnWrite struct{ cancel context.CancelFunc }

func (c cancelOnWrite) Write(p []byte) (int, error) {
	c.cancel()
	return len(p), nil
}

func TestNothingOutlivesRun(t *testing.T) {
	for _, isolated := range []bool{true, false} {
		for ending, want := range map[string]string{"exit 3": "3 <nil>", "echo up; sleep 600": "-1 context canceled"} {
			t.Run(fmt.Sprint(isolated, " ", ending), func(t *testing.T) {
				// A daemon: no parent, its own process group, deaf to polite signals.
				daemon := fmt.Sprintf("sleep 600.%d", os.Getpid())
				script := fmt.Sprintf("(set -m; trap '' TERM HUP; %s >/dev/null 2>&1 &); sleep 0.2; %s", daemon, ending)

				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				command := Command{Argv: []string{"bash", "-c", script}, Stdout: cancelOnWrite{cancel}}
				Equal(t, "the end", fmt.Sprint(workspace(t, isolated).Run(ctx, command)), want)

				list, err := exec.Command(Need(t, "ps"), "-axo", "command").Output()
				Must(t, err)
				Lacks(t, string(list), daemon)
			})
		}
	}
}

func TestAProgramSeesOnlyWhatItWasGiven(t *testing.T) {
	t.Setenv("PLANTED", "value")
	dir := Folder(t, map[string]string{"shown/a": "", "shown/hidden/b": "", "shown/hidden/tool/c": "", "elsewhere/d": ""})
	w := workspace(t, true, dir+"/shown/hidden")
	w.Mounts.Mount(dir + "/shown/hidden/tool")
	w.Mounts.Mount(dir + "/shown")

	script := "cd " + dir + "; find . -type f | sort; touch shown/new 2>/dev/null && echo wrote; cat /proc/*/environ | grep -c PLANTED"
	Equal(t, "what it saw", shell(t, w, Access{}, script), "./shown/a\n./shown/hidden/tool/c\n0")
	Contains(t, w.Advise("cannot open "+dir+"/elsewhere/d"), "mounts: ["+dir+"/elsewhere/d]")
}

func TestOnlyNamedPortsAreForwarded(t *testing.T) {
	var ports []int
	for range 2 {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }))
		defer server.Close()
		ports = append(ports, loopback.Port(server.URL))
	}

	w := workspace(t, true)
	for i, port := range ports {
		script := fmt.Sprintf(`exec 5<>/dev/tcp/127.0.0.1/%d && printf 'GET / HTTP/1.0\r\n\r\n' >&5 && cat <&5`, port)
		Equal(t, fmt.Sprint("port ", i+1, " is open"), strings.HasSuffix(shell(t, w, Access{Ports: ports[:1]}, script), "hello"), i == 0)
	}
}
