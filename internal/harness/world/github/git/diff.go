package git

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// The statuses of a Change, as GitHub's REST API words them.
const (
	Added    = "added"
	Removed  = "removed"
	Modified = "modified"
)

// contextLines is how many unchanged lines git shows around a change.
const contextLines = 3

// A Change is what happened to one file. A rename shows as two.
type Change struct {
	Path      string
	Status    string
	Old, New  Entry
	Patch     string // the hunks; empty for a binary file
	Additions int
	Deletions int
}

// Diff compares two commits. From may be nil.
func (s Store) Diff(from, to *Object) []Change {
	before := s.Files(from)
	after := s.Files(to)

	var changes []Change
	for _, path := range sortedPaths(before, after) {
		if before[path] != after[path] {
			changes = append(changes, s.change(path, before[path], after[path]))
		}
	}
	return changes
}

func (s Store) change(path string, before, after Entry) Change {
	status := Modified
	if !before.exists() {
		status = Added
	} else if !after.exists() {
		status = Removed
	}

	patch := hunks(s.text(before), s.text(after))
	return Change{
		Path:      path,
		Status:    status,
		Old:       before,
		New:       after,
		Patch:     patch,
		Additions: strings.Count(patch, "\n+"),
		Deletions: strings.Count(patch, "\n-"),
	}
}

// hunks returns a unified diff without its header, or "" if either text is binary.
func hunks(before, after string) string {
	if strings.Contains(before, "\x00") || strings.Contains(after, "\x00") {
		return ""
	}
	whole, _ := udiff.ToUnified("a", "b", before, udiff.Lines(before, after), contextLines)
	return strings.TrimPrefix(whole, "--- a\n+++ b\n")
}

// text returns a file's content, or "" if it does not exist.
func (s Store) text(e Entry) string {
	if o := s[e.SHA]; o != nil {
		return string(o.Data)
	}
	return ""
}

// sortedPaths returns the paths that either side has.
func sortedPaths(a, b Files) []string {
	union := Files{}
	maps.Copy(union, a)
	maps.Copy(union, b)
	return slices.Sorted(maps.Keys(union))
}

// Unified writes changes as git diff does.
func Unified(changes []Change) []byte {
	var out bytes.Buffer
	for _, c := range changes {
		c.write(&out)
	}
	return out.Bytes()
}

func (c Change) write(out *bytes.Buffer) {
	from := "a/" + c.Path
	to := "b/" + c.Path
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)

	unchangedMode := ""
	switch {
	case c.Status == Added:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %s\n", c.New.Mode)
	case c.Status == Removed:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %s\n", c.Old.Mode)
	case c.Old.Mode != c.New.Mode:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", c.Old.Mode, c.New.Mode)
	default:
		unchangedMode = " " + c.New.Mode
	}

	const noHash = "0000000"
	fmt.Fprintf(out, "index %.7s..%.7s%s\n", cmp.Or(c.Old.SHA, noHash), cmp.Or(c.New.SHA, noHash), unchangedMode)
	if c.Patch != "" {
		fmt.Fprintf(out, "--- %s\n+++ %s\n%s", from, to, c.Patch)
	}
}
