package e2e

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

// sum adds up a column of a report's cells for one arm.
func sum(report output, arm, column string) (n int64) {
	for _, value := range report.json(fmt.Sprintf(`cells.#(arm==%q)#.%s`, arm, column)).Array() {
		n += value.Int()
	}
	return n
}

func TestTheBrowserExperiment(t *testing.T) {
	t.Parallel()
	needBrowser(t)
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		u := newUser(t)
		before := len(processes(t, "playwright_chromiumdev_profile"))
		o := u.run("toolfit run browser --trials 1 --jobs 2 --out run --format json --agent " + agent)
		if sum(o, "skill", "clean") != 6 || sum(o, "mcp", "clean") != 6 || sum(o, "baseline", "passed") != 0 || sum(o, "baseline", "trials") != 6 {
			t.Fatal(o.stderr)
		}
		Equal(t, "browsers left", len(processes(t, "playwright_chromiumdev_profile")), before)

		records := u.records("run")
		skill, mcp := records["form/skill/1"], records["form/mcp/1"]
		Equal(t, "the seeds of a pair", skill.Seed, mcp.Seed)
		Equal(t, "the skill's further calls", skill.ToolCalls-mcp.ToolCalls, 6) // the skill, and six fields against one
		ratio := o.json(`ratios.#(task=="form")#|#(metric=="tokens")`)
		Equal(t, "the ratio", fmt.Sprintf("%s/%s %.2f", ratio.Get("arm"), ratio.Get("against"), ratio.Get("value").Float()),
			fmt.Sprintf("skill/mcp %.2f", float64(skill.Usage.Total())/float64(mcp.Usage.Total())))

		manifest := gjson.Parse(ReadFile(t, u.path("run/manifest.json")))
		Equal(t, "the server's package", manifest.Get(`arms.#(name=="mcp").programs.\@playwright/mcp`).Str, "0.0.86")
		Contains(t, u.run("toolfit report run").stdout, "Scripted", "No ratio for baseline")
	})
}

func TestTheRightAnswerThroughCurlIsNotValid(t *testing.T) {
	needBrowser(t)
	Need(t, "curl")
	u := newUser(t)
	u.run("toolfit run browser --task scrape --arm skill --solution curl --out run")
	r := u.records("run")["scrape/skill/1"]
	if !r.Passed || r.Valid || len(r.Violations) != 1 {
		t.Fatal(r.Outcome())
	}
	v := r.Violations[0]
	Equal(t, "the rule and span", fmt.Sprint(v.Rule, " ", v.Start, " ", v.End-len(v.Text)), "program 0 0")
	Contains(t, u.run("toolfit report run").stdout, "rule program: curl -s http://127.0.0.1:")
}
