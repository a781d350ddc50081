package git

import (
	"slices"

	"github.com/aymanbagabas/go-udiff"
)

// Log returns the commits that head has and base lacks, each before its parents. Base may be nil.
func (s Store) Log(head, base *Object) []*Object {
	seen := map[*Object]bool{}
	s.appendUnseen(nil, base, seen) // only to mark what base has

	log := s.appendUnseen(nil, head, seen)
	slices.Reverse(log)
	return log
}

// appendUnseen appends a commit after its ancestors, marks them as seen, and leaves out those that already were.
func (s Store) appendUnseen(log []*Object, commit *Object, seen map[*Object]bool) []*Object {
	if commit == nil || seen[commit] {
		return log
	}

	seen[commit] = true
	for _, parent := range commit.Parents {
		log = s.appendUnseen(log, s[parent], seen)
	}
	return append(log, commit)
}

// MergeBase returns the latest commit that both have, or nil.
func (s Store) MergeBase(a, b *Object) *Object {
	logOfB := s.Log(b, nil)
	for _, commit := range s.Log(a, nil) {
		if slices.Contains(logOfB, commit) {
			return commit
		}
	}
	return nil
}

// Parent returns a commit's first parent, or nil.
func (s Store) Parent(commit *Object) *Object {
	if len(commit.Parents) == 0 {
		return nil
	}
	return s[commit.Parents[0]]
}

// Merge returns the tree that has both commits' changes, or nil if they conflict.
func (s Store) Merge(ours, theirs *Object) *Object {
	baseFiles := s.Files(s.MergeBase(ours, theirs))
	theirFiles := s.Files(theirs)
	merged := s.Files(ours)

	for _, path := range sortedPaths(baseFiles, theirFiles) {
		file, ok := s.mergeFile(baseFiles[path], merged[path], theirFiles[path])
		switch {
		case !ok:
			return nil
		case file.exists():
			merged[path] = file
		default:
			delete(merged, path)
		}
	}
	return s.Tree(merged)
}

// mergeFile merges the three versions of a path, any of which may not exist. It reports false for a conflict.
func (s Store) mergeFile(base, ours, theirs Entry) (Entry, bool) {
	switch {
	case theirs == base, theirs == ours:
		return ours, true
	case ours == base:
		return theirs, true
	case !base.exists(), !ours.exists(), !theirs.exists():
		// Both added it, or one changed what the other removed.
		return Entry{}, false
	}

	old := s.text(base)
	edits, ok := udiff.Merge(udiff.Lines(old, s.text(ours)), udiff.Lines(old, s.text(theirs)))
	if !ok {
		return Entry{}, false
	}
	text, err := udiff.Apply(old, edits)
	if err != nil {
		return Entry{}, false
	}
	return Entry{Name: ours.Name, Mode: ours.Mode, SHA: s.Blob([]byte(text)).SHA}, true
}
