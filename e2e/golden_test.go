package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

// These tests pin all that the commands print. After a change that is meant, run
//
//	go test ./e2e -run Golden -update
//
// and read the difference.

// styleSheet is the same in every page, and is pinned once.
var styleSheet = regexp.MustCompile(`(?s)<style>.*</style>`)

func (u *user) golden(name, line string) {
	u.t.Helper()
	Golden(u.t, name, styleSheet.ReplaceAllString(u.run(line).stdout, "<style></style>"))
}

func TestGoldenReports(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	Unpack(t, "testdata/runs.txtar", u.dir)

	for run, formats := range map[string]string{
		"before":       "text md json csv html",
		"scripted":     "text json html",
		"local":        "text json csv html",
		"after":        "text",
		"verdicts.csv": "text json",
	} {
		for format := range strings.FieldsSeq(formats) {
			u.golden("report/"+strings.TrimSuffix(run, ".csv")+"."+format, "toolfit report "+run+" --format "+format)
		}
	}
	u.golden("report/against.text", "toolfit report before --against cli")
	Golden(t, "report/style.html", styleSheet.FindString(u.run("toolfit report scripted --format html").stdout))

	for _, format := range []string{"text", "md", "json"} {
		u.golden("compare/changed."+format, "toolfit compare before after --format "+format)
	}
	u.golden("compare/local.text", "toolfit compare after local")
	Golden(t, "compare/gates.text", u.exits(1, "toolfit compare before after --max-cost-rise 10% --min-clean 100%").stderr)
	Golden(t, "report/unlike.text", u.exits(2, "toolfit report before after").stderr)
}

func TestGoldenProfiles(t *testing.T) {
	t.Parallel()
	u := newUser(t, "TZ=UTC")
	Unpack(t, "../internal/profile/testdata/logs.txtar", u.dir)
	logs, err := filepath.Glob(u.path("logs/*"))
	Must(t, err)
	for _, log := range logs { // profile reads files in the order of their age
		Must(t, os.Chtimes(log, time.Time{}, time.Unix(0, 0)))
	}

	u.golden("profile/all.text", "toolfit profile logs")
	u.golden("profile/all.json", "toolfit profile logs --format json")
	for _, format := range []string{"text", "json", "html"} {
		u.golden("profile/loop."+format, "toolfit profile logs/claude-loop.jsonl --format "+format)
	}
}

// A terminalSession is what a series of commands printed.
type terminalSession struct {
	*user
	text strings.Builder
	hash string // of the latest plan
}

// do runs a command in which HASH stands for the latest plan's hash.
func (d *terminalSession) do(line string) {
	line = strings.ReplaceAll(line, "HASH", d.hash)
	o := d.try(line)
	if found := regexp.MustCompile(`(?:Plan |"plan": ")([0-9a-f]{16})`).FindStringSubmatch(o.stdout); found != nil {
		d.hash = found[1]
	}
	fmt.Fprintf(&d.text, "$ %s\n%s[exit %d]\n\n", line, strings.ReplaceAll(o.stdout+o.stderr, d.dir, ""), o.code)
}

// A plan's hash covers the target's address. So that the hashes are pinned
// too, the tenancy has a fixed name, and is reached through a proxy variable.
func TestGoldenPackctl(t *testing.T) {
	t.Parallel()
	build := tenancy.Recipes["small"].Build(1)
	s, memory := sample(t, build.Before)
	i := newInstall(t, s, build.Files())
	i.write(map[string]string{"target.yaml": "name: golden\nurl: http://tenancy.test\nproduction: false\ntoken: " + s.token})
	i.env = append(i.env, "HTTP_PROXY="+s.url, "PACKCTL_STATE="+i.path("state"))

	const choices = " --decide fields=adopt --decide lookups=reuse"
	d := &terminalSession{user: i.user}
	d.do("packctl validate pack")
	d.do("packctl discover" + i.args)
	d.do("packctl show")
	d.do("packctl discover" + i.args + " --format json")
	d.do("packctl deploy" + i.args + " --plan HASH")
	d.do("packctl deploy" + i.args + choices + " --plan HASH")
	d.do("packctl discover" + i.args + choices + " --decide views/none=skip")
	d.do("packctl deploy" + i.args + choices + " --plan HASH")
	d.do("packctl discover" + i.args + choices)

	// The customer edits one object, and the next release drops another.
	for _, view := range memory.Dump()["views"] {
		if view["id"] == build.Pack["views"][0]["id"] {
			memory.Load(tenancy.Objects{"views": {value.Path{"name"}.Set(view, "Renamed")}})
		}
	}
	Must(t, os.Remove(i.path("pack/scheduled_rules.json")))
	d.do("packctl deploy" + i.args + choices + " --plan HASH")
	d.do("packctl discover" + i.args + choices)
	d.do("packctl show views")
	d.do("packctl discover" + i.args + choices + " --decide views=overwrite --decide scheduled_rules=delete")
	d.do("packctl deploy" + i.args + choices + " --decide views=overwrite --decide scheduled_rules=delete --plan HASH --format json")
	d.do("packctl uninstall" + i.args)
	d.do("packctl uninstall" + i.args + " --plan HASH")
	Golden(t, "packctl/session.text", d.text.String())
}
