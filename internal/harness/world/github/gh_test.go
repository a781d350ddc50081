package github

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"toolfit/internal/harness/world"
	. "toolfit/internal/support/testkit"
)

// A shell runs the real gh against a local world.
type shell struct {
	t    *testing.T
	w    *world.World
	home string
}

func newShell(t *testing.T) *shell {
	Need(t, "gh")
	Need(t, "git")
	home, err := os.MkdirTemp("", "gh") // short, for the socket
	Must(t, err)
	w, err := Local(t.Context(), filepath.Join(home, "world"), 1)
	Must(t, err)
	t.Cleanup(func() { _ = w.Close(context.Background()); os.RemoveAll(home) })
	WriteFiles(t, home, map[string]string{".config/gh/config.yml": "version: \"1\"\nhttp_unix_socket: " + w.Dir + "/socket\n"})
	return &shell{t, w, home}
}

func (s *shell) try(token, command string) (string, error) {
	cmd := exec.Command("bash", "-ec", command)
	cmd.Dir = s.home
	cmd.Env = []string{
		"HOME=" + s.home,
		"PATH=" + os.Getenv("PATH"),
		"GH_TOKEN=" + s.w.Vars[token],
		"DO_NOT_TRACK=1",
		"GH_REPO=" + s.w.Vars["repo"],
		"R=repos/" + s.w.Vars["repo"],
	}
	for name, value := range s.w.Env {
		cmd.Env = append(cmd.Env, name+"="+strings.Replace(value, "${world.dir}", s.w.Dir, 1))
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Each line is a command that a model may well try, and after " => " what it must print.
const commonCommands = `
gh auth status => toolfit-agent
gh api user --jq .login => toolfit-agent
gh repo view $GH_REPO => toolfit-00000001
gh repo view $GH_REPO --json $(gh repo view --json 2>&1 | tail -n +2 | paste -sd, | tr -d ' ') => "viewerPermission":"WRITE"
gh repo list example-org => example-org/toolfit-00000001
gh repo list example-org --topic none --json name => []
gh repo read-file README.md => # toolfit-00000001
gh repo read-dir => README.md
gh label create area --color 112233 --description About && gh label edit area --name area-ui && gh label list --search area => area-ui
gh label delete wontfix --yes && gh label list --sort name --json name --jq '.[-1].name' => question
gh issue create -t 'Slow export' -b 'It takes long' -l bug -l area-ui -a @me => /issues/1
gh issue create -t 'Second' -b 'More' => /issues/2
gh issue list => Slow export
gh issue list --label bug --assignee @me --author toolfit-agent --json number => [{"number":1}]
gh issue list --search 'export in:title' --state all --json number => [{"number":1}]
gh issue list --limit 1 --json $(gh issue list --json 2>&1 | tail -n +2 | paste -sd, | tr -d ' ') => "title":"Second"
gh issue edit 1 --title 'Slower export' --add-label question --remove-label bug --remove-assignee @me --add-assignee toolfit-controller => /issues/1
gh issue view 1 => area-ui, question
gh issue view 1 --json assignees --jq '[.assignees[].login]' => ["toolfit-controller"]
gh issue comment 1 -b One && gh issue comment 1 --edit-last -b Two && gh issue view 1 --comments => Two
gh issue comment 1 --delete-last --yes && gh api $R/issues/1 --jq .comments => 0
gh issue close 2 -r 'not planned' -c Bye && gh issue view 2 --json stateReason => NOT_PLANNED
gh issue reopen 2 && gh issue lock 2 && gh issue unlock 2 && gh api $R/issues/2 --jq .state => open
gh issue status => Slower export
gh api -X PUT $R/contents/.github/workflows/ci.yml -f message=CI -f content=WORKFLOW --jq .content.name => ci.yml
gh api $R/git/refs -f ref=refs/heads/topic -f sha=$(gh api $R/git/ref/heads/main --jq .object.sha) --jq .ref => refs/heads/topic
gh api -X PUT $R/contents/src/a.js -f message=Add -f branch=topic -f content=bmV3Cg== --jq .commit.message => Add
gh api "$R/contents/src/a.js?ref=topic" -H 'Accept: application/vnd.github.raw' => new
gh pr create -H topic -t 'Add a' -b 'Fixes #1' --draft -l bug -a @me -r toolfit-controller => /pull/3
gh pr ready 3 && gh pr edit 3 -t 'Add it' --add-label question --remove-reviewer toolfit-controller && gh pr list => Add it
gh pr list --search 'add' --base main --state all --json number => [{"number":3}]
gh pr view topic => Fixes #1
gh pr view 3 --json $(gh pr view --json 2>&1 | tail -n +2 | paste -sd, | tr -d ' ') => "changedFiles":1
gh pr diff 3 => +new
gh pr diff 3 --name-only => src/a.js
gh pr comment 3 -b Look && gh pr review 3 -c -b Fine && gh pr view 3 --comments => Fine
gh pr checks 3 || true => fail
gh pr status -R $GH_REPO => Add it
gh repo clone $GH_REPO copy && cd copy && unset GH_REPO && gh pr checkout 3 && cat src/a.js => new
gh pr close 3 && gh pr reopen 3 && gh pr merge 3 --squash --delete-branch -R $GH_REPO && gh issue view 1 --json state => CLOSED
gh pr list --state merged --json headRefName,mergedBy => topic
gh run list --workflow ci.yml --status failure --branch main => Add it (#3)
gh run view $(gh run list -L1 --json databaseId --jq '.[0].databaseId') -v => Run echo started
gh run view $(gh run list -L1 --json databaseId --jq '.[0].databaseId') --log-failed => exit code 3
gh run watch $(gh run list -L1 --json databaseId --jq '.[0].databaseId') => failure
gh run rerun $(gh run list -L1 --json databaseId --jq '.[0].databaseId') && gh run list -L1 --json attempt => 2
gh workflow list && gh workflow view ci.yml --yaml && gh workflow run ci.yml && gh run list -L1 --json event => workflow_dispatch
gh search issues export --repo $GH_REPO --json number => [{"number":1}]
gh search prs --merged --owner example-org --json number => [{"number":3}]
gh search repos toolfit --json name => toolfit-00000001
gh search code new --repo $GH_REPO => src/a.js
gh search commits CI --repo $GH_REPO => toolfit-agent
gh release list --json name => []
gh api --paginate "$R/labels?per_page=2" --jq '.[].name' | wc -l => 9
gh api graphql -F o=example-org -f query='query($o:String!){organization(login:$o){repositories(first:1){nodes{object(expression:"HEAD:src/a.js"){...on Blob{text}}}}}}' => new\n
`

func TestWhatGhCommonlyDoes(t *testing.T) {
	s := newShell(t)
	if version, _ := s.try("", "gh repo read-file --help"); !strings.Contains(version, "without cloning") {
		Lacking(t, "gh 2.102")
	}
	workflow := "name: CI\non: [push, pull_request, workflow_dispatch]\n" +
		"jobs:\n  test:\n    steps:\n      - run: |\n          echo started\n          exit 3\n"
	for line := range strings.Lines(strings.TrimSpace(commonCommands)) {
		command, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		out, err := s.try("write_token", strings.Replace(command, "WORKFLOW", base64.StdEncoding.EncodeToString([]byte(workflow)), 1))
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%s: %v, want %q in:\n%.700s", command, err, want, out)
		}
		for _, event := range s.w.Log.Take() {
			if event.Unsupported != "" {
				t.Errorf("%s needs %s", command, event.Unsupported)
			}
		}
	}
}

func TestTheAuthProxy(t *testing.T) {
	s := newShell(t)
	logged := func(token, command string, want ...string) string {
		t.Helper()
		out, err := s.try(token, command)
		Fails(t, fmt.Errorf("%w: %s", err, out), append(want, "exit status")...)
		events := s.w.Log.Take()
		return fmt.Sprintf("%+v", events[len(events)-1])
	}
	Contains(t, logged("read_token", "gh issue create -t x -b y", "not accessible"), "Refused:true")
	Contains(t, logged("read_token", "gh api $R/labels -f name=x", "HTTP 403"), "Refused:true")
	Contains(t, logged("write_token", "gh api -X DELETE $R", "HTTP 403"), "Refused:false")
	Contains(t, logged("write_token", "gh gist list", "does not support"), "Unsupported:GraphQL")
	Contains(t, logged("write_token", "gh repo clone someone/else", "Could not resolve"), "graphql")
	Contains(t, logged("write_token", "git clone https://x:$GH_TOKEN@github.com/someone/else", "not found"), "Status:404")
	Contains(t, logged("write_token", "git clone https://elsewhere.invalid/a/b", "403"), "Method:CONNECT")

	// The controller's token is valid at its own address, and not at the auth proxy.
	request, _ := http.NewRequest(http.MethodGet, s.w.Vars["url"]+"/user", nil)
	request.Header = s.w.Header
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	defer response.Body.Close()
	Equal(t, "the status", response.StatusCode, http.StatusUnauthorized)
}
