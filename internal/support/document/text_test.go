package document

import (
	"strings"
	"testing"
)

func TestOnlyALongWordOfACommandStaysWhole(t *testing.T) {
	long := strings.Repeat("tool,", 30)
	lines := strings.Join(wrapped("- ", "Run `fix --tool "+long+" now` and not "+long), "\n")
	if strings.Count(lines, long) != 1 {
		t.Error(lines)
	}
}
