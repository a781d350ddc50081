package target

import (
	"path/filepath"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestAMistakeNeverQuotesTheToken(t *testing.T) {
	const token = "s3cr3t-0f-the-tenancy"
	tests := []struct{ name, text, want string }{
		{"the token reads as an alias", "token: *" + token, "no anchor &__REDACTED__"},
		{"the token stands as a key", token + ": x", `unknown key "__REDACTED__"`},
		{"a short key is still named", "tokenfile: " + token, `unknown key "tokenfile"`},
		{"the line has many words", strings.Repeat("- ", 1000) + token, "limit of 100 levels"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := Folder(t, map[string]string{"target.yaml": test.text})

			_, err := Load(filepath.Join(dir, "target.yaml"))

			Fails(t, err, "target.yaml:1", test.want)
			Lacks(t, err.Error(), token)
		})
	}
}
