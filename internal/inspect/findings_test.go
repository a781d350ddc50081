package inspect

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "toolfit/internal/support/testkit"
)

func kindsOf(found []Finding) string {
	var words []string
	for _, f := range found {
		words = append(words, strings.TrimSpace(fmt.Sprint(f.Kind, " ", f.Rule)))
		if f.Text == "" || f.Fix == "" {
			words = append(words, "with no text or no fix")
		}
	}
	return strings.Join(words, ", ")
}

func TestWhatIsWrongWithATool(t *testing.T) {
	const (
		fine   = "Does a thing."
		object = `{"type":"object"}`
	)
	for _, c := range []struct {
		name, description, schema string
		hints                     *mcp.ToolAnnotations
		want                      string
	}{
		{"list_notes", fine, object, nil, ""},
		{"list_notes", " \n", object, nil, "no_description"},
		{"list_notes", strings.Repeat("é", 2048), object, nil, ""},
		{"list_notes", strings.Repeat("e", 2049), object, nil, "long_description"},
		{"list_notes", fine, `{}`, nil, "refused_schema root_not_object"},
		{"list_notes", fine, `{"type":"object","properties":{"a":{"type":"array"},"b":{"type":"array"}}}`, nil,
			"refused_schema array_without_items"},
		{"list_" + strings.Repeat("n", 50), fine, object, nil, "refused_schema long_name"},

		{"delete_note", fine, object, nil, "no_write_hint"},
		{"notes.deleteAll", fine, object, &mcp.ToolAnnotations{Title: "Delete"}, "no_write_hint"},
		{"delete_note", fine, object, &mcp.ToolAnnotations{DestructiveHint: new(true)}, ""},
		{"add_note", fine, object, &mcp.ToolAnnotations{DestructiveHint: new(false)}, ""},
		{"add_numbers", fine, object, &mcp.ToolAnnotations{ReadOnlyHint: true}, ""},
		{"get_commit", fine, object, nil, ""},
		{"address", fine, object, nil, ""},
	} {
		tool := &Tool{Name: c.name, Description: c.description, InputSchema: json.RawMessage(c.schema), Hints: c.hints}
		Equal(t, c.name+" "+c.schema, kindsOf(checkTool(&Server{Name: "notes"}, tool)), c.want)
	}
}

func TestWhichToolsCannotBeToldApart(t *testing.T) {
	for _, c := range []struct {
		one, other string // as NAME: DESCRIPTION
		want       bool
	}{
		{"find: Search the notes by text.", "lookup: Searches notes by text", false},
		{"find: Search the notes by text.", "lookup: Search notes by text", true},
		{"search: Search the web for pages.", "search: Search the web for recent pages.", true},
		{"search: Search the web for pages.", "search: Search issues in a repository.", false},
		{"list_issues: List the open issues.", "list_pulls: List the open pulls.", false},
		{"one: ", "other: ", false},
	} {
		r := new(Report)
		for i, written := range []string{c.one, c.other} {
			name, description, _ := strings.Cut(written, ": ")
			r.Servers = append(r.Servers, &Server{Name: fmt.Sprint(i), Tools: []*Tool{{Name: name, Description: description}}})
		}
		Equal(t, c.one+" and "+c.other, findAmbiguous(r) != nil, c.want)

		r.Servers[0].Clients = []string{"Cursor"}
		r.Servers[1].Clients = []string{"Codex"}
		Equal(t, "in different clients", len(findAmbiguous(r)), 0)
	}
}

func TestWhatIsWrongWithASkill(t *testing.T) {
	const front = "---\nname: pdf\ndescription: Fill in forms.\n---\n"
	for _, c := range []struct{ file, text, want string }{
		{"SKILL.md", front + "See [the forms](forms.md), and write `[text](link.md)`.", ""},
		{"SKILL.md", "\ufeff" + strings.ReplaceAll(front, "\n", "\r\n"), ""},
		{"SKILL.md", front + "See [more](more.md).", "broken_skill"},
		{"SKILL.md", "---\nname: pdf\ndescription: Use when: there is a form.\n---\n", "broken_skill"},
		{"SKILL.md", "# Forms", "no_description"},
		{"SKILL.md", "", "broken_skill"},
		{"SKILL.md", "---\ndescription: " + strings.Repeat("e", 1025) + "\n---\n", "long_description"},
	} {
		dir := Folder(t, map[string]string{c.file: c.text, "forms.md": ""})
		Equal(t, c.text, kindsOf(checkSkill(readSkills([]*skillFolder{{dir: dir}}, Session{})[0])), c.want)
	}

	link := filepath.Join(t.TempDir(), "pdf")
	Must(t, os.Symlink("moved", link))
	Contains(t, checkSkill(readSkills([]*skillFolder{{dir: link}}, Session{})[0])[0].Text, "a link leads to moved")
}

func TestTheGistOfLastWords(t *testing.T) {
	for output, want := range map[string]string{
		"Please set API_KEY\n": "Please set API_KEY",
		"/app/main.js:3\n  throw e\n  ^\nTypeError [ERR_X]: no key\n    at run (/app/main.js:3:1)\n":  "TypeError [ERR_X]: no key",
		"Traceback (most recent call last):\n  File \"a.py\", line 1\n    run()\nKeyError: 'TOKEN'\n": "KeyError: 'TOKEN'",
	} {
		Equal(t, output, gist(output), want)
	}
}
