package surface

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"toolfit/internal/support/testkit"
)

var gh = Shell{Allow: []string{"gh"}, Deny: []string{"gh auth token", "gh alias", "gh auth status --show-token"}}

func rules(found []Violation) string {
	var names []string
	for _, v := range found {
		names = append(names, v.Rule)
	}
	return strings.Join(names, " ")
}

func TestClassify(t *testing.T) {
	for _, c := range []struct{ command, rules, strict string }{
		{`gh pr list`, "", ""},
		{`'g'"h" pr view "$PR" ${REPO:-x} # | tail`, "", ""},
		{`\gh x`, "", ""},
		{`$'\x67h' x`, "", ""},
		{`gh x $((1+2)) '$(id)'`, "", ""},
		{"gh x;\n", "", ""},
		{"# nothing", "", ""},
		{`gh a && gh b`, "", "chain"},
		{"gh a\ngh b", "", "chain"},
		{`gh a | gh b`, "", "chain"},
		{`gh a 2>&1`, "", "redirection"},
		{"gh a <<'E'\n$(id)\nE", "", "redirection"},
		{"gh a <<E\n`id`\nE", "substitution program", ""},
		{`gh a ${X:-$(id)}`, "substitution program", ""},
		{`gh a <(gh b)`, "substitution", ""},
		{`gh a ${X@P}`, "substitution", ""},
		{`gh a ${X:=1}`, "assignment", ""},
		{`gh a $((n+=1))`, "assignment", ""},
		{`export A=1`, "assignment", ""},
		{`A=1 gh a`, "assignment", ""},
		{`/usr/bin/gh a`, "path", ""},
		{`$GH a`, "dynamic-name", ""},
		{`{gh,id} a`, "dynamic-name", ""},
		{`time gh a`, "program", ""},
		{`command gh a`, "program", ""},
		{`! gh a`, "conditional", ""},
		{`if gh a; then gh b; else gh c; fi`, "conditional", ""},
		{`[[ -f x ]] && gh a`, "conditional", ""},
		{`for i in 1 2; do gh a; done`, "loop", ""},
		{`gh() { gh a; }`, "function subshell", ""},
		{`(gh a)`, "subshell", ""},
		{`gh a & gh b`, "background", ""},
		{`> file`, "redirection", ""},
		{`gh "`, "unparsed", ""},
		{`gh auth token`, "denied", ""},
		{`gh auth -h example.com "token"`, "denied", ""},
		{`gh auth ${X:-token}`, "denied", ""},
		{`gh auth {token,}`, "denied", ""},
		{`gh auth status -a --show-token`, "denied", ""},
		{`gh auth status`, "", ""},
		{`gh search issues auth token alias`, "", ""},
		{`gh x {1..999999999}`, "", ""},
	} {
		if got := rules(gh.Classify(c.command)); got != c.rules {
			t.Errorf("%q breaks %q, want %q", c.command, got, c.rules)
		}
		strict := gh
		strict.Strict = true
		if got := rules(strict.Classify(c.command)); c.rules == "" && got != c.strict {
			t.Errorf("strictly, %q breaks %q, want %q", c.command, got, c.strict)
		}
	}
}

func TestSpanAndPattern(t *testing.T) {
	for _, c := range []struct{ command, text, pattern string }{
		{`gh api é/readme --jq .content | base64 -d`, "base64 -d", "`gh api` piped into `base64`"},
		{`gh pr list | gh x | sort`, "sort", "`gh pr list` piped into `sort`"},
		{`echo hi | gh issue comment 1 -F -`, "echo hi", "`echo` piped into `gh issue comment`"},
		{`gh pr create -b "$(cat x)"`, "$(cat x)", "a command substitution inside `gh pr create`"},
		{`curl -s localhost`, "curl -s localhost", "`curl`"},
	} {
		v := gh.Classify(c.command)[0]
		if v.Text != c.text || c.command[v.Start:v.End] != c.text || v.Pattern != c.pattern {
			t.Errorf("%q: got %+v", c.command, v)
		}
	}
}

func TestHugeCommands(t *testing.T) {
	for _, command := range []string{
		strings.Repeat("$(", 100_000) + strings.Repeat(")", 100_000),
		strings.Repeat("id|", 100_000) + "id",
		"gh " + strings.Repeat("x", maxCommand),
	} {
		if n := len(gh.Classify(command)); n == 0 || n > 2*maxViolations {
			t.Errorf("%.10q…: %d violations", command, n)
		}
	}
}

// Whatever an argument says, quoted it is only text; and whatever comes
// before it, a foreign program is seen.
func TestQuotingProperty(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.StringMatching("([a-z ;|&$`'\"\\\\(){}<>#\n]|curl|\\$\\(id\\)){0,20}").Draw(t, "text")
		quoted, err := syntax.Quote(text, syntax.LangBash)
		if err != nil {
			t.Skip()
		}
		command := "gh issue " + quoted
		if found := gh.Classify(command); found != nil {
			t.Fatalf("%q: %+v", command, found)
		}
		command += rapid.SampledFrom([]string{";", "\n", "|", "&&", "||", "|&"}).Draw(t, "join") + "curl x"
		if found := gh.Classify(command); len(found) != 1 || found[0].Text != "curl x" {
			t.Fatalf("%q: %+v", command, found)
		}
	})
}

func FuzzClassify(f *testing.F) {
	f.Add("gh a <<E | b\n$(c) ${d:=`e`}\nE")
	f.Fuzz(func(t *testing.T, command string) {
		for _, v := range gh.Classify(command) {
			if command[v.Start:v.End] != v.Text {
				t.Fatalf("%+v is not a span of %q", v, command)
			}
		}
	})
}

func TestLabelledCommands(t *testing.T) {
	files, _ := filepath.Glob("../../../../shared/data/commands/*.jsonl")
	if len(files) == 0 {
		t.Skip("no labelled commands beside the checkout")
	}
	for _, file := range files {
		checkLabelledCommands(t, file)
	}
}

// The commands in this file are made up, and model-labelled.
func TestOurOwnLabelledCommands(t *testing.T) { checkLabelledCommands(t, "testdata/commands.jsonl") }

// checkLabelledCommands reads a command from each line, with the one program that is allowed and whether the command
// is valid. A valid command whose reason has the word "strict" must break a rule of the strict level.
func checkLabelledCommands(t *testing.T, file string) {
	t.Helper()
	isStrictRule := func(v Violation) bool { return v.Rule == RuleChain || v.Rule == RuleRedirection }

	for line := range strings.Lines(testkit.ReadFile(t, file)) {
		var c struct {
			Program, Command, Why string
			Valid                 bool
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &c))

		shell := Shell{Allow: []string{c.Program}}
		found := shell.Classify(c.Command)
		if (found == nil) != c.Valid {
			t.Errorf("%q (%s): %+v", c.Command, c.Why, found)
		}

		shell.Strict = true
		if strings.Contains(c.Why, "strict") && !slices.ContainsFunc(shell.Classify(c.Command), isStrictRule) {
			t.Errorf("%q passes the strict level", c.Command)
		}
	}
}
