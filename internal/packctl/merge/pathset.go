package merge

import (
	"strings"

	"toolfit/internal/packctl/value"
)

// A pathSet answers in constant time how a path lies to its members, since an object may have thousands of fields.
type pathSet struct {
	members map[string]bool
	above   map[string]bool // the paths that lead to members
}

func newPathSet() pathSet { return pathSet{members: map[string]bool{}, above: map[string]bool{}} }

func keyOf(path value.Path) string { return strings.Join(path, "\x00") }

func (s pathSet) add(path value.Path) {
	s.members[keyOf(path)] = true
	for depth := 1; depth < len(path); depth++ {
		s.above[keyOf(path[:depth])] = true
	}
}

// covers reports whether a member is the path, or leads to it.
func (s pathSet) covers(path value.Path) bool {
	for depth := range path {
		if s.members[keyOf(path[:depth+1])] {
			return true
		}
	}
	return false
}

func (s pathSet) overlaps(path value.Path) bool { return s.covers(path) || s.above[keyOf(path)] }
