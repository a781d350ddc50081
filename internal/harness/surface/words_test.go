package surface

import (
	"strings"
	"testing"

	"toolfit/internal/support/testkit"
)

func TestPlainRead(t *testing.T) {
	for command, files := range map[string]string{
		`cat a "b c"`:        "a,b c",
		`sed -n 1,9p a`:      "a",
		`sed -n '5,$p' a b`:  "a,b",
		`cat`:                "",
		`cat -n a`:           "",
		`cat $FILE`:          "",
		`cat a > b`:          "",
		`cat a; cat b`:       "",
		`A=1`:                "",
		`head a`:             "",
		`sed -n 1,9p`:        "",
		`sed -n '1w copy' a`: "",
		`sed -i 1p a`:        "",
	} {
		testkit.Equal(t, command, strings.Join(plainRead(command), ","), files)
	}
}

func TestTitle(t *testing.T) {
	for command, title := range map[string]string{
		`gh pr list`:            "gh pr",
		`cd repo && git status`: "git status",
		`cd repo`:               "cd",
		`ls -l | sort`:          "ls",
		`cat notes.txt`:         "cat",
		`A=1`:                   "",
		`gh "`:                  "",
	} {
		testkit.Equal(t, command, Title(command), title)
	}
}
