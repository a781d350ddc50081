// Package git is a repository's objects in memory, hashed as git hashes them.
// Clients recompute those hashes, and git itself clones from them.
package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// The kinds of an Object, as git names them.
const (
	KindBlob   = "blob"
	KindTree   = "tree"
	KindCommit = "commit"
)

// The modes of an Entry.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeDir        = "040000"
)

// An Object is a blob, a tree or a commit.
type Object struct {
	SHA  string
	Kind string
	Data []byte

	// A tree has these.
	Entries []Entry

	// A commit has these.
	Tree    string
	Parents []string
	Author  string
	Message string
	Time    time.Time
}

// withHeader returns the bytes that git hashes and stores.
func (o *Object) withHeader() []byte {
	header := fmt.Appendf(nil, "%s %d\x00", o.Kind, len(o.Data))
	return append(header, o.Data...)
}

// Loose returns the object as it lies in .git/objects.
func (o *Object) Loose() []byte {
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	_, _ = w.Write(o.withHeader())
	w.Close()
	return compressed.Bytes()
}

// An Entry is a file or a folder. In a walk, its name is its whole path.
type Entry struct{ Name, Mode, SHA string }

// Kind returns the kind of object that the entry names.
func (e Entry) Kind() string {
	if e.Mode == ModeDir {
		return KindTree
	}
	return KindBlob
}

// exists is false for the zero Entry, which Files gives for a path that it lacks.
func (e Entry) exists() bool { return e.SHA != "" }

// sortKey orders a tree as git does: a folder sorts as if its name ended in a slash.
func (e Entry) sortKey() string {
	if e.Mode == ModeDir {
		return e.Name + "/"
	}
	return e.Name
}

// Files is a tree laid flat: every file by its path.
type Files map[string]Entry

// forbiddenNames cannot be a part of a path.
var forbiddenNames = []string{"", ".", "..", ".git"}

// Put adds a file, and reports whether its path is one that git could check out.
func (f Files) Put(path, mode, sha string) bool {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		_, parentIsFile := f[strings.Join(parts[:i], "/")]
		if parentIsFile || slices.Contains(forbiddenNames, part) {
			return false
		}
	}

	f.Remove(path)
	f[path] = Entry{Name: path, Mode: mode, SHA: sha}
	return true
}

// Remove takes out a file, or a folder with all that is in it.
func (f Files) Remove(path string) {
	maps.DeleteFunc(f, func(name string, _ Entry) bool {
		return name == path || strings.HasPrefix(name, path+"/")
	})
}

// A Store holds objects by their hashes.
type Store map[string]*Object

func (s Store) add(o *Object) *Object {
	o.SHA = fmt.Sprintf("%x", sha1.Sum(o.withHeader()))
	s[o.SHA] = o
	return o
}

// Get returns an object of a kind, or nil.
func (s Store) Get(kind, sha string) *Object {
	if o := s[sha]; o != nil && o.Kind == kind {
		return o
	}
	return nil
}

// Blob stores a file's content.
func (s Store) Blob(data []byte) *Object { return s.add(&Object{Kind: KindBlob, Data: data}) }

// Tree stores files as nested trees, and returns the top one.
func (s Store) Tree(files Files) *Object {
	var entries []Entry
	dirs := map[string]Files{}
	for path, file := range files {
		dir, rest, nested := strings.Cut(path, "/")
		if !nested {
			entries = append(entries, Entry{Name: path, Mode: file.Mode, SHA: file.SHA})
			continue
		}
		if dirs[dir] == nil {
			dirs[dir] = Files{}
		}
		dirs[dir][rest] = file
	}
	for name, inner := range dirs {
		entries = append(entries, Entry{Name: name, Mode: ModeDir, SHA: s.Tree(inner).SHA})
	}

	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.sortKey(), b.sortKey()) })
	return s.add(&Object{Kind: KindTree, Data: encodeTree(entries), Entries: entries})
}

func encodeTree(entries []Entry) []byte {
	var data []byte
	for _, e := range entries {
		hash, _ := hex.DecodeString(e.SHA)
		mode := strings.TrimPrefix(e.Mode, "0") // git stores a folder's without the zero that it shows
		data = fmt.Appendf(data, "%s %s\x00%s", mode, e.Name, hash)
	}
	return data
}

// Email returns the address that an author's commits carry.
func Email(author string) string { return author + "@users.noreply.github.com" }

// Commit stores a commit.
func (s Store) Commit(tree string, parents []string, author, message string, at time.Time) *Object {
	signature := fmt.Sprintf("%s <%s> %d +0000", author, Email(author), at.Unix())
	data := fmt.Appendf(nil, "tree %s\n", tree)
	for _, parent := range parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	data = fmt.Appendf(data, "author %s\ncommitter %s\n\n%s", signature, signature, message)

	return s.add(&Object{
		Kind:    KindCommit,
		Data:    data,
		Tree:    tree,
		Parents: parents,
		Author:  author,
		Message: message,
		Time:    at,
	})
}

// Root returns the tree of a commit, or the tree itself.
func (s Store) Root(o *Object) *Object {
	if o != nil && o.Kind == KindCommit {
		return s[o.Tree]
	}
	return o
}

// Walk yields all that lies under a tree or commit, each folder before its content.
func (s Store) Walk(o *Object) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if o == nil {
			return
		}
		for _, e := range s.Root(o).Entries {
			if !yield(e) {
				return
			}
			for inner := range s.Walk(s.Get(KindTree, e.SHA)) {
				inner.Name = e.Name + "/" + inner.Name
				if !yield(inner) {
					return
				}
			}
		}
	}
}

// Files lays a tree or commit flat. Nil has no files.
func (s Store) Files(o *Object) Files {
	files := Files{}
	for e := range s.Walk(o) {
		if e.Mode != ModeDir {
			files[e.Name] = e
		}
	}
	return files
}

// Find returns what a path names in a tree or commit, or nil.
func (s Store) Find(o *Object, path string) *Object {
	if path == "" {
		return s.Root(o)
	}
	for e := range s.Walk(o) {
		if e.Name == path {
			return s[e.SHA]
		}
	}
	return nil
}
