package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

// noteKeeper makes one wrong call, and then pins its note by the id that the server has given it. Asked to, it adds up.
func noteKeeper(now turn) string {
	if sum := regexp.MustCompile(`Add 1 to (\d+)0`).FindStringSubmatch(now.prompt); sum != nil {
		return sum[1] + "1"
	}
	title := regexp.MustCompile(`title (\w+)`).FindStringSubmatch(now.prompt)
	if title == nil {
		return ""
	}
	return now.nth(
		`mcp__notes__pin_note {"id":"guess"}`,
		fmt.Sprintf(`mcp__notes__add_note {"title":%q}`, title[1]),
		fmt.Sprintf(`mcp__notes__pin_note {"id":%q}`, gjson.Get(now.last(), "id").Str),
		"I have pinned "+title[1])
}

func TestARecordedSolutionNeedsNoModel(t *testing.T) {
	t.Parallel()
	agents(t, "builtin claude-code", func(t *testing.T, agent string) {
		needSandbox(t)
		m, u := playModel(t, noteKeeper)
		withNotes(t, u)
		u.write(map[string]string{
			"x/tasks/pin.yaml": pinTask + `  - answer: {contains: "{title}"}` + "\n",
			"x/tasks/sum.yaml": "prompt: Add 1 to {ten}\nparams: {n: {int: [100, 999]}, ten: '{n}0'}\nexpect: [{answer: {equals: '{n}1'}}]\n",
		})
		paid := "toolfit run x --arm mcp --trials 1 --jobs 2 --yes --out paid --model " + agentsModel + " --agent " + agent
		u.run(paid)
		asked := len(m.askedOf(agentsModel))

		recorded := u.exits(1, "toolfit record x paid").stdout
		Contains(t, strings.Join(strings.Fields(recorded), " "),
			"pin/mcp/1 is now x/solutions/pin/mcp.yaml. It makes 2 calls", "sum/mcp/1 cannot be replayed: on another seed it has failed: the answer is not")
		Contains(t, ReadFile(t, u.path("x/solutions/pin/mcp.yaml")), `{title: "{title}"}`, `{id: "{saved1}"}`, "I have pinned {title}")
		_, err := os.Stat(u.path("x/solutions/sum"))
		Equal(t, "the unproven one was written", err == nil, false)

		u.run("toolfit run x --task pin --arm mcp --trials 5 --seed 99 --jobs 2 --min-clean 100%")
		if agent == "builtin" {
			u.run("toolfit run x --task pin --jobs 2 --min-clean 100%")
			Contains(t, u.run(paid).stderr, "Resuming: 2 of 2 trials done")
			Contains(t, u.exits(2, "toolfit record x paid pin/mcp/2").stderr, `did you mean "pin/mcp/1"?`)
			Contains(t, u.exits(2, "toolfit record git paid").stderr, "toolfit init DIR --from git")
		}
		Equal(t, "the model's requests since", len(m.askedOf(agentsModel))-asked, 0)
	})
}
