// Package shellword writes words so that a shell reads them back unchanged.
package shellword

import (
	"strings"

	"toolfit/internal/support/lazyregexp"
)

var plain = lazyregexp.New(`^[\w@%+=:,./-]+$`)

// Join returns a command line. It quotes only where it must, and in the one way that every shell and Python's shlex read.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plain.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
