package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

var block = regexp.MustCompile("(?s)(?:as\\s+`([^`]+)`:\n\n)?```(\\w+)\n(.*?)```")

// follow does what a page of the manual says, in one shell: it saves each block that comes after
// "as `FILE`:", and runs each block of sh, with the last plan's hash for HASH. It returns what those printed.
func (u *user) follow(page string) string {
	log := filepath.Join(u.home, "printed")
	script := "exec >" + log + " 2>&1; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
	for _, parts := range block.FindAllStringSubmatch(ReadFile(u.t, "..", page), -1) {
		if parts[1] != "" {
			script += fmt.Sprintf("mkdir -p %s; cat >%s <<'END_OF_BLOCK'\n%sEND_OF_BLOCK\n", filepath.Dir(parts[1]), parts[1], parts[3])
		} else if parts[2] == "sh" {
			script += strings.NewReplacer("HASH", "$(grep -Eo 'Plan [0-9a-f]{16}' "+log+" | tail -n 1 | cut -c 6-)",
				"sleep 1\n", "until [ -s try/target.yaml ]; do kill -0 %1; sleep 0.1; done\n").Replace(parts[3])
		}
	}
	if o := u.try("bash -euo pipefail -c", script); o.code != 0 {
		u.t.Fatalf("%s ends with %d:\n%s", page, o.code, ReadFile(u.t, log))
	}
	return ReadFile(u.t, log)
}

func TestTheGuides(t *testing.T) {
	t.Parallel()
	Contains(t, newUser(t).follow("docs/packctl.md"), "5 to decide", "455 created, 4 updated", "flows 12", "455 deleted")
	Contains(t, newUser(t).follow("docs/platforms.md"), "fields 5, lookups 1", "1 created", "does not show fields", "1 deleted")
	Contains(t, newUser(t).follow("docs/relay.md"), "Saved whole to .relay/", "All 2 calls succeeded")
}

var link = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)

func TestTheManualsLinks(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md") {
		for _, found := range link.FindAllStringSubmatch(ReadFile(t, page), -1) {
			to := filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page)))
			if _, err := os.Stat(to); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if found[2] != "" && !regexp.MustCompile(`(?im)^#+ `+strings.ReplaceAll(found[2], "-", `\W+`)+`$`).MatchString(ReadFile(t, to)) {
				t.Errorf("%s: %s has no heading %s", page, to, found[2])
			}
		}
	}
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	Need(t, "uv")
	Contains(t, newUser(t).follow("docs/tutorial.md"), "person/cli: the solution is clean", "0 faults", "mcp-search takes the fewest tokens", "tidy/cli/1: clean")
}
