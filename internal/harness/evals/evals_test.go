package evals

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func readText(t *testing.T, text string) (*Set, error) {
	dir := Folder(t, map[string]string{
		"SKILL.md": "---\nname: pdf\ndescription: Read PDFs.\n---\n", "evals/evals.json": text,
		"evals/files/a.txt": "a", "evals/files/sub/b.txt": "b",
	})
	Must(t, os.Symlink(os.Args[0], filepath.Join(dir, "evals/outside")))
	return Read(filepath.Join(dir, "evals/evals.json"))
}

func describe(set *Set) string {
	var cases []string
	for _, c := range set.Cases {
		text := fmt.Sprintf("%s:%d %s %q", c.Name, c.Line, c.Prompt, c.Statements)
		if c.ShouldTrigger != nil {
			text += fmt.Sprint(" ", *c.ShouldTrigger)
		}
		if c.Files != nil {
			text += fmt.Sprintf(" %s", c.Files)
		}
		cases = append(cases, text)
	}
	return strings.Join(cases, "; ")
}

func TestTheShapesThatAuthorsWrite(t *testing.T) {
	for text, want := range map[string]string{
		`{"skill_name":"old","evals":[{"id":0,"prompt":"Go","expectations":["A","B"]}]}`:   `pdf-0:1 Go ["A" "B"]`,
		"\ufeff[\r\n// first\r\n{\"id\":\"a/b\",\"task\":\"Go\",\"assertions\":[\"A\"]},]": `pdf-a-b:3 Go ["A"]`,

		`[{"prompt":"Go","assertions":[{"id":"1.1","text":"A"},{"name":"n","check":"B"}]}]`: `pdf-1:1 Go ["A" "B"]`,
		`[{"prompt":"Go","assertions":[{"type":"contains","value":"x"}]}]`:                  `pdf-1:1 Go ["{\"type\":\"contains\",\"value\":\"x\"}"]`,
		`[{"prompt":"Go","expected_output":"A table"}]`:                                     `pdf-1:1 Go ["The result is as this describes it: A table"]`,

		`[{"query":"Read it","should_trigger":true},{"query":"Hi","should_trigger":false}]`: "pdf-trigger-1:1 Read it [] true; pdf-trigger-2:1 Hi [] false",
		`{"queries":[{"query":"Read it","should_trigger":true}]}`:                           "pdf-trigger-1:1 Read it [] true",

		`[{"prompt":"Go","assertions":["A"],"files":["evals/files/a.txt"]}]`:        `pdf-1:1 Go ["A"] map[evals/files/a.txt:a]`,
		`[{"prompt":"Go","assertions":["A"],"files":["files/sub"]}]`:                `pdf-1:1 Go ["A"] map[files/sub/b.txt:b]`,
		`[{"prompt":"Go","assertions":["A"],"files":["pdf/evals/files/a.txt"]}]`:    `pdf-1:1 Go ["A"] map[pdf/evals/files/a.txt:a]`,
		`[{"prompt":"Go","assertions":["A"],"files":[{"path":"x","content":"y"}]}]`: `pdf-1:1 Go ["A"] map[x:y]`,
	} {
		set, err := readText(t, text)
		Must(t, err)
		Equal(t, text, describe(set), want)
	}
}

func TestACaseThatCannotRunIsLeftOutAndNamed(t *testing.T) {
	for bad, want := range map[string]string{
		`{"prompt":null}`: "it has no prompt",
		`{"prompt":"Go"}`: "it has no expectations",
		`{"prompt":"Go","assertions":["A"],"files":["none.pdf"]}`:      "its file none.pdf is missing",
		`{"prompt":"Go","assertions":["A"],"files":["../../.ssh/id"]}`: "is not in the skill",
		`{"prompt":"Go","assertions":["A"],"files":["evals/outside"]}`: "escapes",
	} {
		set, err := readText(t, "[\n"+bad+",\n"+`{"prompt":"Stay","assertions":["A"]}]`)
		Must(t, err)
		Equal(t, "the rest", describe(set), `pdf-2:3 Stay ["A"]`)
		Fails(t, set.Skipped[0], "evals.json:2: this case is left out", want)
	}
}

func TestAFileThatIsNoSet(t *testing.T) {
	for text, want := range map[string]string{
		"[\n{\"prompt\": \"a\"\n\"id\": 1}]": "evals.json:3: this is not JSON",
		`{"runs": 3}`:                        "there is no case here",
		strings.Repeat("[", 1_000_000):       "this is not JSON",
	} {
		_, err := readText(t, text)
		Fails(t, err, want)
	}
}
