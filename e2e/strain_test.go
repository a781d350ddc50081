package e2e

import (
	"os"
	"strings"
	"testing"

	"toolfit/internal/packctl/tenancy"
	. "toolfit/internal/support/testkit"
)

// cramped runs a shell line where the folder "full" has room for 64 KB and "fixed" is read-only.
func (u *user) cramped(code int, line string) output {
	u.t.Helper()
	needSandbox(u.t)
	full := u.path("full")
	fixed := u.path("fixed")
	Must(u.t, os.MkdirAll(full, 0o700))
	Must(u.t, os.MkdirAll(fixed, 0o700))
	return u.exits(code, "bwrap --dev-bind / / --size 65536 --tmpfs", full, "--ro-bind", fixed, fixed, "bash", "-c", line)
}

// capped runs a shell line with at most 1.5 GB of memory and two minutes.
func (u *user) capped(code int, line string) output {
	u.t.Helper()
	return u.exits(code, Need(u.t, "timeout")+" 120 bash -c", memoryCap+line)
}

const memoryCap = "ulimit -d 1500000; "

const fill = "head -c 1M /dev/zero >full/ballast 2>/dev/null; "

func TestAFullDiskAndAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	s, _ := sample(t, nil)
	i := newInstall(t, s, tenancy.Recipes["reporting"].Build(1).Files())
	deploy := "packctl deploy" + i.args + " --plan " + i.plan("discover").json("plan").Str
	Contains(t, i.cramped(1, "PACKCTL_STATE=full packctl discover"+i.args).stderr, "no space left", "PACKCTL_STATE")
	Contains(t, i.cramped(1, "PACKCTL_STATE=fixed "+deploy).stderr, "nothing was written", "read-only")
	Contains(t, i.cramped(1, fill+"PACKCTL_STATE=full "+deploy).stdout, "the journal cannot be written", "Not sent: ")
	Equal(t, "writes", s.writes.Load(), 0)
	i.run(deploy)
	o := i.cramped(0, "packctl export full/p --platform sample --target target.yaml; echo exit $?; find full -type f")
	Contains(t, o.stderr, "no space left")
	Equal(t, "what a failed export leaves", o.stdout, "exit 1\n")
	Contains(t, i.cramped(1, "packctl skill pack --out full/s").stderr, "no space left")

	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_fields","arguments":{}}}`
	for _, dir := range []string{"full", "fixed"} {
		o = i.cramped(0, fill+"echo '"+call+"' | toolfit relay --dir "+dir+" --header 'Authorization: Bearer "+s.token+"' "+s.url+"/mcp")
		Contains(t, o.stderr, "could not be saved, and passes whole")
		Equal(t, "the fields that arrive", strings.Count(o.json("result.content.0.text").Str, `"revision"`), tenancy.PageSize)
	}

	i.run("toolfit init x")
	Contains(t, i.cramped(2, "toolfit run x --out fixed/run").stderr, "read-only")
	o = i.cramped(0, "toolfit run x --trials 20 --jobs 1 --out full/run; echo exit $?; cp -r full/run moved")
	Contains(t, o.all(), "no space left", "exit 1")
	saved := len(i.records("moved"))
	i.run("toolfit run x --trials 20 --out moved")
	if all := len(i.records("moved")); saved == 0 || all <= saved {
		t.Errorf("%d trials were saved before the disk was full, and %d after resuming", saved, all)
	}
	Contains(t, i.cramped(1, "toolfit report moved >/dev/full").stderr, "no space left")
}

func TestOutputWithoutEnd(t *testing.T) {
	t.Parallel()
	Slow(t)
	u := newUser(t)
	u.write(note("  cli: {shell: {allow: [head]}}", `def flood(agent, params):
    if "[cut after" in agent.shell("head -c 1000000000 /dev/zero").text:
        agent.write("note.txt", "hello")
solutions = {"cli": flood}`))
	Equal(t, "clean trials", u.capped(0, "toolfit run x --trials 1 --format json").json("cells.0.clean").Int(), 1)

	const ping = `echo '{"jsonrpc":"2.0","id":1,"method":"ping"}'`
	Contains(t, u.capped(0, "mkfifo in; ("+ping+"; cat in) | toolfit relay --max 64 -- sh -c 'read l; head -c 1000000000 /dev/zero; echo; cat' | (head -n 1; echo >in)").stdout,
		"larger than the relay's limit of 64 MB")
}
