package surface

import (
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestADenyEntryHoldsWhereverTheFlagsStand(t *testing.T) {
	for _, c := range []struct {
		entry, command string
		denied         bool
	}{
		{"git commit", "git -C sub commit -m tidy", true},
		{"git push", "git --no-pager push", true},
		{"git push", "git stash push", false},
		{"git push", "git --no-pager stash push", false},
		{"git push", "git -P stash push", false},
		{"git push --force origin", "git push origin --force", true},
		{"gh api -X DELETE", "gh api -X DELETE repos/o/r", true},
		{"gh api -X DELETE", "gh api repos/o/r -X DELETE", true},
		{"gh api -X DELETE", "gh api repos/o/r -Xdelete", true},
		{"gh api -X DELETE", "gh api repos/o/r -X GET", false},
		{"gh api --method DELETE", "gh api --method=DELETE repos/o/r", true},
		{"gh api --method=DELETE", "gh api repos/o/r --method DELETE", true},
		{"gh api --method DELETE", "gh api repos/o/r --methods DELETE", false},
	} {
		Equal(t, c.entry+" denies "+c.command, denies(c.entry, strings.Fields(c.command)), c.denied)
	}
}
