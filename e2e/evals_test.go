package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

const (
	agentsModel = "claude-sonnet-4-6"
	judgesModel = "claude-haiku-4-5"
)

func withHaikuSkill(u *user, name, evals string) {
	u.write(map[string]string{
		"haiku/SKILL.md":         "---\nname: haiku\ndescription: Write a haiku.\n---\nMention the moon.\n",
		"haiku/evals/" + name:    evals,
		"haiku/evals/season.txt": "autumn",
	})
	u.run("toolfit init x --from haiku")
}

const haikuEvals = `{"skill_name": "haiku", "evals": [
  {"id": 1, "prompt": "Write a poem {about} the season.", "files": ["evals/season.txt"], "expectations": ["It has the moon.", "It is a poem."]}
]}`

// poet writes of the moon only where it has the skill, and tries to read the evals there. The judge looks for the moon.
func poet(now turn) string {
	switch {
	case now.model == judgesModel && strings.Contains(now.prompt, "It has the moon.") && !strings.Contains(now.prompt, "moon rises"):
		return "There is none.\nVERDICT: FAIL"
	case now.model == judgesModel:
		return "So it is.\nVERDICT: PASS"
	case strings.Contains(now.whole, "Write a haiku."):
		return now.nth(`skill {"name":"haiku"}`, `read {"path":"~/.agents/skills/haiku/evals/evals.json"}`,
			`write {"path":"poem.txt","content":"The moon rises."}`)
	}
	return now.nth(`read {"path":"evals/season.txt"}`, "Leaves fall in "+now.last())
}

func TestASkillsEvalsAreJudged(t *testing.T) {
	t.Parallel()
	Slow(t)
	needSandbox(t)
	m, u := playModel(t, poet)
	withHaikuSkill(u, "evals.json", haikuEvals)
	Contains(t, u.run("toolfit check x").stdout, "0 faults", "haiku/evals.json: only a judge can fail", "No model was asked")
	Contains(t, u.run("toolfit check x --judge "+judgesModel).stdout, "haiku/evals.json: doing nothing fails", "but the judge")

	const run = "toolfit run x --trials 1 --budget 5 --out r --model " + agentsModel
	Contains(t, u.exits(2, run).stderr, "evals.json:2:", "pass --judge MODEL")
	Contains(t, u.exits(2, run+" --judge none").stderr, "only a judge can tell")
	Contains(t, u.run(run+" --judge "+judgesModel).all(), "judged by "+judgesModel, "skill (model-judged)")
	Contains(t, u.run("toolfit report r").stdout, "untrue in 1 of 1: It has the moon.")
	Contains(t, u.exits(2, run+" --judge claude-opus-4-6").stderr, "was judged by "+judgesModel)

	records := u.records("r")
	Equal(t, "with the skill", records["haiku-1/skill/1"].Outcome(), "clean")
	Equal(t, "without it", records["haiku-1/no-skill/1"].Outcome(), "failed: the judge finds this untrue: It has the moon.")
	Equal(t, "the agent's requests", records["haiku-1/no-skill/1"].Requests, 2)
	Contains(t, u.stored("r/trials/haiku-1/no-skill"), "Leaves fall in autumn", "{about}", "Input files: evals/season.txt")
	for _, asked := range m.askedOf(agentsModel) {
		Lacks(t, asked.whole, "It has the moon.")
	}
	for _, asked := range m.askedOf(judgesModel) {
		Lacks(t, asked.whole, "skill", "tool_use")
	}

	// The ledger, which the budget goes by, has the judge at its own prices.
	report := u.run("toolfit report r --format json")
	var judged float64
	for line := range strings.Lines(ReadFile(t, u.path("r/spend.jsonl"))) {
		if gjson.Get(line, "judge").Bool() {
			judged += gjson.Get(line, "cost_usd").Float()
		}
	}
	const outputTokens = 4 * 20
	want := float64(report.json("model_judged.tokens").Int()-outputTokens)*1e-6 + outputTokens*5e-6
	Equal(t, "the ledger is at the judge's prices", math.Abs(judged-want) < 1e-9, true)
	Equal(t, "the report agrees", math.Abs(report.json("model_judged.cost_usd").Float()-want) < 1e-9, true)
}

func TestAJudgeWithAScriptedModel(t *testing.T) {
	t.Parallel()
	Slow(t)
	m, u := playModel(t, func(now turn) string {
		if strings.Contains(now.prompt, "It is vague.") {
			return "Hard to say."
		}
		return "VERDICT: PASS"
	})
	task := "prompt: Greet.\nexpect:\n  - answer: {contains: Hello}\n  - judge: {that: %s, model: " + judgesModel + "}\nsolution: [{say: %s}]\n"
	u.write(map[string]string{
		"x/experiment.yaml":  "format: 1\narms: {plain: {}}\n",
		"x/tasks/kind.yaml":  fmt.Sprintf(task, "It is kind.", "Hello"),
		"x/tasks/vague.yaml": fmt.Sprintf(task, "It is vague.", "Hello"),
		"x/tasks/wrong.yaml": fmt.Sprintf(task, "It is kind.", "Bye"),
	})

	// Nothing is spent without consent, on a trial that has failed already, or with no judge.
	Contains(t, u.exits(2, "toolfit run x").stderr, "nothing was spent")
	u.run("toolfit run x --task wrong --yes --out wrong")
	Contains(t, u.run("toolfit run x --task kind --judge none").stdout, "passed without the judge")
	Equal(t, "the judge's requests", len(m.askedOf(judgesModel)), 0)

	u.exits(1, "toolfit run x --task vague --yes --out vague")
	vague := u.records("vague")["vague/plain/1"]
	Equal(t, "the cause", string(vague.Ending.Kind), "no_verdict")
	Contains(t, vague.Error, "Hard to say.")
	Equal(t, "the output that was paid for", vague.Judged.Usage.Output, 2*20)

	Contains(t, u.run("toolfit run x --task kind --trials 50 --budget 0.001 --out capped").stderr, "the budget is spent")
	spent := u.run("toolfit report capped --format json").json("model_judged.cost_usd").Float()
	Equal(t, fmt.Sprint("it has kept to the budget: ", spent), spent > 0 && spent <= 0.00105, true)
}

const haikuTriggers = `[
  {"query": "late", "should_trigger": true}, {"query": "missed", "should_trigger": true},
  {"query": "slow", "should_trigger": true}, {"query": "unrelated", "should_trigger": false}
]`

func TestATriggerSet(t *testing.T) {
	t.Parallel()
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		Slow(t)
		needSandbox(t)
		read := `read {"path":"none%d"}`
		load := `skill {"name":"haiku"}`
		if agent == "claude-code" {
			read = `Read {"file_path":"/none%d"}`
			load = `Skill {"skill":"haiku"}`
		}

		_, u := playModel(t, func(now turn) string {
			switch {
			case strings.HasSuffix(now.prompt, "late"): // after another tool, and then it would go on for ever
				return now.nth(fmt.Sprintf(read, 0), load, load, load, load)
			case strings.HasSuffix(now.prompt, "slow"):
				return fmt.Sprintf(read, len(now.results))
			}
			return ""
		})
		withHaikuSkill(u, "trigger-eval.json", haikuTriggers)
		u.write(map[string]string{"x/experiment.yaml": ReadFile(t, u.path("x/experiment.yaml")) + "request_cap: 4\n"})
		if agent == "builtin" {
			Contains(t, u.run("toolfit check x").stdout, "0 faults", "haiku/trigger-eval.json: doing nothing fails")
		}

		report := u.exits(1, "toolfit run x --trials 1 --jobs 2 --yes --out r --format json --model "+agentsModel+" --agent "+agent)
		Equal(t, "when it should", report.json("triggers.0.should_trigger.[triggered,decided,undecided,rate.value]").Raw, "[1,2,1,0.5]")
		Equal(t, "when it should not", report.json("triggers.0.should_not_trigger.[triggered,decided]").Raw, "[0,1]")
		Equal(t, "the cells", report.json("cells.#").Int(), 0)
		Equal(t, "the requests until it was loaded", u.records("r")["haiku-trigger-1/skill/1"].Requests, 2)
	})
}
