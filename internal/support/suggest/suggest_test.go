package suggest

import (
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestClause(t *testing.T) {
	known := []string{"install", "github", "browser"}
	for word, want := range map[string]string{
		"gihtub":  `did you mean "github"?`,
		"BROWSER": `did you mean "browser"?`,
		"jira":    "choose from browser, github, install",
	} {
		Equal(t, word, Clause(word, known), want)
	}
	Equal(t, "with nothing known", Clause("a", nil), "there are none")
}
