// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is most like a word, if one is near
// enough to be a slip of the fingers. Letter case does not count.
func Nearest(word string, known []string) (nearest string, ok bool) {
	// About one letter in three may be wrong.
	least := len(word)/3 + 2
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < least {
			nearest = candidate
			least = distance
		}
	}
	return nearest, nearest != ""
}

// Clause returns what follows "unknown word" in a message: the nearest of the
// known words if one is near, or else all of them.
func Clause(word string, known []string) string {
	if len(known) == 0 {
		return "there are none"
	}
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "choose from " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}
