package hub

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

func TestQualifierValues(t *testing.T) {
	for _, c := range []struct {
		fact, want string
		satisfied  bool
	}{
		{"bug", "BUG", true},
		{"10", ">9", true},
		{"9", ">9", false},
		{"9", ">=9", true},
		{"8", "<9", true},
		{"5", "1..5", true},
		{"6", "1..5", false},
		{"6", "1..*", true},
		{"2026-01-02", "2026-01-01..2026-02-01", true},
		{"2026-01-02", ">2026-01-02T10:00:00", false},
		{"2026-01-02", ">=2026-01-02T10:00:00", true},
	} {
		Equal(t, c.fact+" against "+c.want, satisfies(c.fact, c.want), c.satisfied)
	}
}

func TestWhichEventsStartAWorkflow(t *testing.T) {
	push := event{name: "push", target: "release/1/x"}
	for on, want := range map[string]bool{
		`"push"`:                                      true,
		`["pull_request"]`:                            false,
		`{"push":null}`:                               true,
		`{"pull_request":null}`:                       false,
		`{"push":{"branches":["main"]}}`:              false,
		`{"push":{"branches":["release/*"]}}`:         false,
		`{"push":{"branches":["release/**"]}}`:        true,
		`{"push":{"branches-ignore":["release/**"]}}`: false,
	} {
		Equal(t, on, listensFor(gjson.Parse(on), push), want)
	}
}

func TestAJobStopsAtItsFirstFailure(t *testing.T) {
	spec := `{"steps":[{"uses":"a/b"},{"name":"Test","run":"echo 'one'\nexit 3\necho two"},{"run":"echo three"}]}`
	Equal(t, "the steps", fmt.Sprint(simulateJob(nil, "job", gjson.Parse(spec)).steps),
		"[{Set up job success } {Run a/b success } "+
			"{Test failure one\n##[error]Process completed with exit code 3.\n} {Run echo three skipped }]")
}

func TestPageBoundsInAListOfTen(t *testing.T) {
	for args, want := range map[string]string{
		`{}`:          "0 10",
		`{"first":3}`: "0 3",
		`{"last":3}`:  "7 10",
		`{"first":3,"after":"` + encodeCursor(8) + `"}`: "9 10",
		`{"last":3,"before":"` + encodeCursor(2) + `"}`: "0 2",
	} {
		from, to, err := pageBounds(gjson.Parse(args), 10)
		Must(t, err)
		Equal(t, args, fmt.Sprint(from, to), want)
	}
}

func TestMergeMethods(t *testing.T) {
	for method, want := range map[string]string{
		"merge":  `["Merge pull request #1 from org/topic",2]`,
		"squash": `["Title (#1)",1]`,
		"rebase": `["Change it",1]`,
	} {
		c := newClient(t)
		c.do(201, "POST R/git/refs", `{"ref":"refs/heads/topic","sha":%q}`, c.do(200, "GET R/commits/HEAD").Get("sha").Str)
		c.put(201, "topic", "a.txt", "one", "")
		c.put(201, "main", "b.txt", "two", "")
		c.do(201, "POST R/pulls", `{"title":"Title","head":"topic","base":"main"}`)

		c.do(200, "PUT R/pulls/1/merge", `{"merge_method":%q}`, method)
		Equal(t, method, c.do(200, "GET R/commits/main").Get("[commit.message,parents.#]").Raw, want)
		Equal(t, "the files", c.do(200, "GET R/contents").Get("#.name").Raw, `["README.md","a.txt","b.txt"]`)
	}
}

func TestAnIDIsFoundOnlyUnderItsOwnRepository(t *testing.T) {
	c := newClient(t)
	c.do(201, "POST /orgs/org/repos", `{"name":"other","auto_init":true}`)
	c.do(201, "POST R/issues", `{"title":"One"}`)
	c.put(201, "main", ".github/workflows/ci.yml", "on: push\njobs: {test: {steps: [{run: echo}]}}", "")

	comment := "/issues/comments/" + c.do(201, "POST R/issues/1/comments", `{"body":"Two"}`).Get("id").Raw
	run := "/actions/runs/" + c.do(200, "GET R/actions/runs").Get("workflow_runs.0.id").Raw
	job := "/actions/jobs/" + c.do(200, "GET R"+run+"/jobs").Get("jobs.0.id").Raw

	c.do(404, "DELETE /repos/org/other"+comment)
	for _, path := range []string{comment, run, job} {
		c.do(200, "GET R"+path)
		c.do(404, "GET /repos/org/other"+path)
	}
}

func TestAnIssueHasNoPartNamedComment(t *testing.T) {
	c := newClient(t)
	c.do(201, "POST R/issues", `{"title":"One"}`)
	for _, method := range []string{"GET", "POST", "PATCH", "DELETE"} {
		c.do(404, method+" R/issues/1/comment", `{"body":"Two"}`)
	}
}
