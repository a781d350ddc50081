package e2e

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

var block = regexp.MustCompile("(?s)(?:as\\s+`([^`]+)`:\n\n)?```(\\w+)\n(.*?)```")

// follow does what a page of the manual says, in one shell: it saves each block that comes after "as `FILE`:", and runs each block
// of sh, with the last plan's hash for HASH. Each block of text must be in what was printed. Pairs of words are replaced first.
func (u *user) follow(page string, replace ...string) {
	log := filepath.Join(u.home, "printed")
	script := "exec >" + log + " 2>&1; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
	shown := ""
	for _, parts := range block.FindAllStringSubmatch(strings.NewReplacer(replace...).Replace(ReadFile(u.t, "..", page)), -1) {
		switch file, language, text := parts[1], parts[2], parts[3]; {
		case file != "":
			script += fmt.Sprintf("mkdir -p %s; cat >%s <<'END_OF_BLOCK'\n%sEND_OF_BLOCK\n", filepath.Dir(file), file, text)
		case language == "sh":
			script += strings.NewReplacer(
				"HASH", "$(grep -Eo 'Plan [0-9a-f]{16}' "+log+" | tail -n 1 | cut -c 6-)",
				"sleep 1\n", "until [ $(grep -c 'A tenancy is at' "+log+") = $(jobs -r | wc -l) ]; do sleep 0.1; done\n",
			).Replace(text)
		case language == "text":
			shown += text
		}
	}

	o := u.try("bash -euo pipefail -c", script)
	printed := ReadFile(u.t, log)
	if o.code != 0 || shown == "" {
		u.t.Fatalf("%s ends with %d, and shows %d bytes of output:\n%s", page, o.code, len(shown), printed)
	}
	if line := firstLacking(shown, printed); line != "" {
		u.t.Errorf("%s shows this line, which was not printed there:\n%s\n%s", page, line, printed)
	}
}

// firstLacking returns the first of the shown lines that is not among the printed ones, in its order.
func firstLacking(shown, printed string) string {
	rest := strings.Split(printed, "\n")
	for line := range strings.Lines(shown) {
		i := slices.IndexFunc(rest, func(other string) bool { return sameLine(line, other) })
		if i < 0 {
			return line
		}
		rest = rest[i:]
	}
	return ""
}

var (
	// passing matches what differs from run to run: a hash, a port or a time.
	passing = regexp.MustCompile(`\b[0-9a-f]{16}\b|127.0.0.1:\d+|\b\d+\.\ds\b`)
	// measured matches tokens, dollars and ratios. Random ids and ports move them a little.
	measured = regexp.MustCompile(`^\$?(\d+[.,]\d[\d,]*|\d{3})x?,?$`)
)

// sameLine passes over the space between words, and over the rest of a line after "...".
func sameLine(shown, printed string) bool {
	const tolerance = 0.02

	shown, isCut := strings.CutSuffix(strings.TrimSpace(shown), "...")
	want := strings.Fields(passing.ReplaceAllString(shown, "?"))
	got := strings.Fields(passing.ReplaceAllString(printed, "?"))
	if isCut {
		got = got[:min(len(got), len(want))]
	}

	value := func(word string) float64 {
		number, _ := strconv.ParseFloat(strings.ReplaceAll(strings.Trim(word, "$x"), ",", ""), 64)
		return number
	}
	return slices.EqualFunc(want, got, func(a, b string) bool {
		isEstimate := measured.MatchString(a) && (len(a) > 3 || strings.Contains(shown, "tokens"))
		return a == b || isEstimate && math.Abs(value(a)-value(b)) <= tolerance*value(a)
	})
}

func TestWhatCountsAsTheSameOutput(t *testing.T) {
	const printed = "Plan 0123456789abcdef: 455 to create\nclean (3,610 tokens, 0.4s)\n"
	for shown, want := range map[string]bool{
		"Plan fedcba9876543210: 455 to create\n...\nclean  (3,610 ...": true,
		"clean (3,610 tokens, 9.9s)":                                   true,
		"Plan fedcba9876543210: 454 to create":                         false,
		"clean (3,610 ...\nPlan ...":                                   false,
		"clean":                                                        false,
	} {
		Equal(t, shown, firstLacking(shown, printed) == "", want)
	}
}

func TestTheGuides(t *testing.T) {
	t.Parallel()
	for page := range strings.FieldsSeq("profile viewer relay gates packctl tenancies packctl-agents platforms") {
		t.Run(page, func(t *testing.T) { newUser(t).follow("docs/" + page + ".md") })
	}
}

func TestTheGuidesWithRealServers(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	Need(t, "uv")
	for page := range strings.FieldsSeq("inspect tutorial savings") {
		t.Run(page, func(t *testing.T) { newUser(t).follow("docs/" + page + ".md") })
	}

	t.Run("cluster", func(t *testing.T) {
		Need(t, "temporal")
		script, err := filepath.Abs("../scripts/cluster")
		Must(t, err)
		settings := finish(t, exec.Command("go", "env", "GOCACHE", "GOMODCACHE"))
		caches := strings.Split(settings, "\n")
		newUser(t, "GOCACHE="+caches[0], "GOMODCACHE="+caches[1]).follow("docs/cluster.md", "scripts/cluster", script)
	})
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
			} else if found[2] != "" && !regexp.MustCompile(`(?im)^#+ `+strings.ReplaceAll(found[2], "-", `\W+`)+`$`).MatchString(strings.ReplaceAll(ReadFile(t, to), "'", "")) {
				t.Errorf("%s: %s has no heading %s", page, to, found[2])
			}
		}
	}
}
