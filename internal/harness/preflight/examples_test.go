package preflight

import (
	"strings"
	"testing"

	"toolfit/internal/harness/surface"
	. "toolfit/internal/support/testkit"
)

func TestBadExamples(t *testing.T) {
	skill := strings.ReplaceAll(`Use 'gh', as in 'gh pr view <number>' or 'gh api x | jq .'.
'''bash
# gh is the program
gh issue view <id> --json body
$ gh api x \
    | base64 -d
for n in 1 2; do
  gh issue close $n
done
ls
'''
'''js
run(gh | other)
'''`, "'", "`")
	var lines []string
	for _, bad := range badExamples(surface.Shell{Allow: []string{"gh"}}, skill) {
		lines = append(lines, strings.Fields(bad)[0])
	}
	Equal(t, "the lines", strings.Join(lines, " "), "1 5 7")
}
