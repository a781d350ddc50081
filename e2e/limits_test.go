package e2e

import (
	"fmt"
	"os"
	"testing"

	"toolfit/internal/harness/cause"
	. "toolfit/internal/support/testkit"
)

// running is an experiment whose solution writes the note, and then runs a command.
func running(command, settings string) map[string]string {
	files := note("  cli: {shell: {allow: [echo]}, enforce: false}",
		fmt.Sprintf(`solutions = {"cli": lambda agent, params: agent.shell(%q).text}`, "echo hello > note.txt; "+command))
	files["x/experiment.yaml"] += settings + "\n"
	return files
}

func TestATrialIsStoppedAtItsLimits(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	for setting, command := range map[string]string{
		"process_cap: 30":    "for i in $(seq 40); do sleep 100 & done; wait",
		"memory_cap_mb: 150": "head -c 200000000 /dev/zero | tail | sleep 100",
		"disk_cap_mb: 5":     "head -c 8000000 /dev/zero > /tmp/big",
	} {
		u := newUser(t)
		u.write(running(command, setting))
		u.run("toolfit run x --out run")

		r := u.records("run")["note/cli/1"]
		Equal(t, setting, r.Ending.Kind, cause.ResourceLimit)
		Contains(t, r.Outcome(), "failed", setting[:8])
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	u := newUser(t, "TMPDIR=/mnt")
	u.write(running("head -c 8000000 /dev/zero > big", ""))

	u.exits(1, "bwrap --dev-bind / / --size 4000000 --tmpfs /mnt toolfit run x --no-sandbox --out run")
	Contains(t, u.records("run")["note/cli/1"].Error, "the disk that holds /mnt", "is full")
}

func TestALowPortIsNamed(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	u := newUser(t)
	u.write(note(`  cli: {shell: {allow: [echo]}, env: {API: "http://127.0.0.1:81"}}`, `solutions = {"cli": lambda agent, params: None}`))
	Contains(t, u.exits(1, "toolfit run x --out run").all(), "port 81", "under 1024", "network: true")
}

func TestAResumeRefusesAProgramWhoseCodeHasChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(note("  cli: {shell: {allow: [tool]}}\nprograms: {tool: {any: [../checkout/bin/tool]}}",
		`solutions = {"cli": lambda agent, params: agent.shell("tool > note.txt").text}`))
	u.write(map[string]string{
		"checkout/package.json": "{}",
		"checkout/bin/tool":     "#!/bin/bash\n[ $# = 0 ] || exec echo 1.0\n. $(dirname $(realpath $0))/../lib/say.sh\n",
		"checkout/lib/say.sh":   "echo hello",
	})
	u.run("toolfit run x --out run --min-clean 100%")

	u.write(map[string]string{"checkout/notes.txt": "not code"})
	u.run("toolfit run x --out run")
	u.write(map[string]string{"checkout/lib/say.sh": "exit 1"})
	Contains(t, u.exits(2, "toolfit run x --out run").stderr, "arm cli, program tool: its code changed")
}

func TestAFinishedRunDoesNotHideAServerThatHasBrokenSince(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	Must(t, err)
	u := newUser(t)
	u.write(note("  mcp: {mcp: {s: {command: ./server}}}", `solutions = {"mcp": lambda agent, params: agent.write("note.txt", "hello").text}`))
	u.write(map[string]string{"x/server": fmt.Sprintf("#!/bin/sh\nexec %s %s\n", self, testServerArgument)})

	const command = "toolfit run x --no-sandbox --out run --min-clean 100%"
	u.run(command)
	u.write(map[string]string{"x/server": "#!/bin/sh\nexit 1\n"})
	Contains(t, u.exits(1, command).stderr, "mcp can no longer run")
}
