package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/packages"
	. "toolfit/internal/support/testkit"
)

var tenServers = map[string]string{
	"memory":     "npx -y @modelcontextprotocol/server-memory@2026.8.31",
	"files":      "npx -y @modelcontextprotocol/server-filesystem@2026.8.31 .",
	"everything": "npx -y @modelcontextprotocol/server-everything@2026.8.31",
	"thinking":   "npx -y @modelcontextprotocol/server-sequential-thinking@2026.8.31",
	"playwright": "npx -y @playwright/mcp@0.0.86",
	"context7":   "npx -y @upstash/context7-mcp@4.7.1",
	"notion":     "npx -y @notionhq/notion-mcp-server@2.5.2",
	"git":        "uvx mcp-server-git@2026.10.19",
	"time":       "uvx mcp-server-time@2026.10.19",
	"fetch":      "uvx mcp-server-fetch@2026.10.24",
}

// startAlone returns the seconds, on the clock and of the processor, that an installed server takes to list its tools.
func (u *user) startAlone(b *testing.B, argv []string) (clock, processor float64) {
	launch, err := packages.ParseLaunch(argv)
	Must(b, err)
	installed, err := launch.Install(b.Context(), u.dir, packages.Options{})
	Must(b, err)
	cmd := exec.Command(installed.Program, argv[launch.Words:]...)
	cmd.Dir = u.dir
	cmd.Env = u.env

	var session *mcpclient.Session
	clock = seconds(func() { session, err = mcpclient.Open(b.Context(), &mcp.CommandTransport{Command: cmd}) })
	Must(b, err)
	Must(b, cmd.Process.Kill()) // so that leaving is not counted
	session.Close()
	return clock, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func BenchmarkInspect(b *testing.B) {
	u := newUser(b, "DO_NOT_TRACK=1")
	entries := map[string]mcpconfig.Entry{}
	for name, line := range tenServers {
		argv := strings.Fields(line)
		entries[name] = mcpconfig.Entry{Command: argv[0], Args: argv[1:]}
	}
	file, err := json.Marshal(map[string]any{"mcpServers": entries})
	Must(b, err)
	u.write(map[string]string{".mcp.json": string(file)})
	inspect := func() { u.run("toolfit inspect .mcp.json --max-tokens 1000000") } // the gate fails if one does not start
	inspect()

	for b.Loop() {
		var slowest, summed float64
		for _, entry := range entries {
			clock, processor := u.startAlone(b, entry.Argv())
			slowest = max(slowest, clock)
			summed += processor
		}

		took := thrice(func() float64 { return seconds(inspect) })
		b.ReportMetric(took, "inspect-s")
		b.ReportMetric(slowest, "slowest-s")
		b.ReportMetric(summed, "summed-CPU-s")
		b.ReportMetric(took/max(1.5*slowest, summed), "of-target")
	}
	b.ReportMetric(0, "ns/op")
}
