package replay

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

var arm = &surface.Surface{
	Skills:  []string{"notes"},
	Servers: map[string][]string{"notes": {"add.note", "pin"}},
	Dialect: surface.Dialect{MCPPrefix: "mcp__{server}__", ReadsByShell: true, Tools: map[string]surface.Meaning{
		"sh":     {Kind: surface.KindShell, Arg: "cmd"},
		"save":   {Kind: surface.KindWrite, Arg: "path", Content: "text"},
		"edit":   {Kind: surface.KindEdit, Arg: "path"},
		"search": {Kind: surface.KindSearch},
	}},
}

// stepsOf takes a line for each reply: calls that are written "TOOL ARGUMENTS -> RESULT" and joined by " & ", or the last words.
func stepsOf(replies ...string) []Step {
	said := new(transcript.Transcript)
	for i, reply := range replies {
		step := &transcript.Step{ID: i + 1, Source: transcript.Model, Message: reply}
		for n, written := range strings.Split(reply, " & ") {
			if call, result, isCall := strings.Cut(written, " -> "); isCall {
				id := fmt.Sprint(i, n)
				name, arguments, _ := strings.Cut(call, " ")
				step.Message = ""
				step.Calls = append(step.Calls, transcript.Call{ID: id, Name: name, Arguments: json.RawMessage(arguments)})
				step.Observation.Results = append(step.Observation.Results, transcript.Result{CallID: id, Content: result})
			}
		}
		said.Steps = append(said.Steps, step)
	}
	return Steps(said, arm, func(_, text string, ok bool) (string, bool) { return text, ok })
}

func text(d *Draft) string { return strings.SplitN(string(d.File("")), "steps:\n", 2)[1] }

func TestSeededValuesBecomeParameters(t *testing.T) {
	d, err := NewDraft(stepsOf(
		`search {} -> loaded`,
		`sh {"cmd":"cat /home/.agents/skills/notes/SKILL.md"} -> how`,
		`mcp__notes__add_note {"title":"Trip to Porto","n":3,"s":"3","size":30,"in":"/w/a"} -> ok & sh {"cmd":"head -n 3 f3 # {x}"} -> ok`,
		`save {"path":"/w/out.txt","text":"Porto, Porto"} -> ok`,
		`edit {"path":"a"} -> ok`,
		`Kept Trip to Porto.`,
	), map[string]string{"title": "Trip to Porto", "city": "Porto", "count": "3"}, "/w")
	Must(t, err)

	Equal(t, "the solution", text(d), `  - skill: notes
  - call: {tool: add.note, args: {in: "{work}/a", "n": "{count:number}", s: "{count:text}", size: 30, title: "{title}"}}
  - shell: "head -n {count} f3 # {{x}}"
    together: true
  - write: {path: "{work}/out.txt", text: "{city}, {city}"}
  - own: {tool: edit, args: {path: a}}
  - say: "Kept {title}."
`)
}

func TestValuesThatWereReadAreSaved(t *testing.T) {
	for _, c := range []struct{ recorded, tried, want string }{
		{`{"notes":[{"id":"n-81f","state":"open"}]}`, `{"notes":[{"id":"n-22c","state":"open"}]}`, `{jq: ".[\"notes\"][0][\"id\"]"}`},
		{`n-81f`, `n-22c`, `{}`},
		{"1 open.\nKept Porto at 12: n-81f.", "1 open.\nKept Faro at 15: n-22c.", `{find: "(?m)^Kept {city} at \\w+: ([\\pL\\pN_./-]*[\\pL\\pN_])"}`},
	} {
		pin := `mcp__notes__pin {"id":"n-81f","state":"open"} -> ok`
		d, err := NewDraft(stepsOf(`mcp__notes__add_note {} -> `+c.recorded, pin), map[string]string{"city": "Porto"}, "/w")
		Must(t, err)

		tried := stepsOf(`mcp__notes__add_note {} -> `+c.tried, pin)
		Equal(t, "it has learned", d.Learn(tried), true)
		Equal(t, "it learns more", d.Learn(tried), false)
		Contains(t, text(d), "save: {saved1: "+c.want+"}\n", `{id: "{saved1}", state: open}`)
	}
}

func TestAValueThatWasWorkedOutIsNotLearned(t *testing.T) {
	d, err := NewDraft(stepsOf(`sh {"cmd":"ls"} -> a1 b2`, "There are 2 files."), nil, "/w")
	Must(t, err)
	Equal(t, "it has learned", d.Learn(stepsOf(`sh {"cmd":"ls"} -> c3 d4 e5`, "There are 2 files.")), false)
}

func TestACredentialCannotBeReplayed(t *testing.T) {
	_, err := NewDraft([]Step{{SolutionStep: task.SolutionStep{Shell: "login __REDACTED__"}}}, nil, "/w")
	Fails(t, err, "its step 1 holds a credential")
}
