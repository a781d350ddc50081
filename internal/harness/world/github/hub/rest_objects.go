package hub

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/harness/world/github/graphql"
)

// objectRoutes read and store git's objects themselves.
var objectRoutes = []route{
	{"GET R/git/blobs/{sha}", getBlob},
	{"POST R/git/blobs", postBlob},
	{"GET R/git/trees/{name...}", getTree},
	{"POST R/git/trees", postTree},
	{"GET R/git/commits/{name}", onCommit(getGitCommit)},
	{"POST R/git/commits", postGitCommit},
}

func getBlob(c *call) (any, error) {
	blob := c.repo.git.Get(git.KindBlob, c.r.PathValue("sha"))
	switch {
	case blob == nil:
		return nil, errNotFound
	case c.accepts("raw"):
		return utf8Text(blob.Data), nil
	}

	view := with(objectLink(c.repo, blob), object{"node_id": "B_" + blob.SHA, "size": len(blob.Data)})
	return with(view, base64Content(blob)), nil
}

var errBlobContent = invalid("Blob", "content", "invalid")

func postBlob(c *call) (any, error) {
	content := c.body.Get("content")
	if !content.Exists() {
		return nil, errBlobContent
	}

	data := []byte(content.Str)
	if c.body.Get("encoding").Str == "base64" {
		decoded, err := base64.StdEncoding.DecodeString(content.Str)
		if err != nil {
			return nil, errBlobContent
		}
		data = decoded
	}
	return objectLink(c.repo, c.repo.git.Blob(data)), nil
}

// treeOrCommit returns the tree with a hash, or else the commit with a name, or nil.
func (r *repo) treeOrCommit(name string) *git.Object {
	return cmp.Or(r.git.Get(git.KindTree, name), r.resolve(name))
}

// getTree also takes git's form NAME:FOLDER.
func getTree(c *call) (any, error) {
	name, folder, _ := strings.Cut(c.r.PathValue("name"), ":")
	tree := c.repo.git.Find(c.repo.treeOrCommit(name), folder)
	if tree == nil || tree.Kind != git.KindTree {
		return nil, errNotFound
	}
	return c.treeView(tree), nil
}

func postTree(c *call) (any, error) {
	var base *git.Object
	if name := c.body.Get("base_tree").Str; name != "" {
		base = c.repo.treeOrCommit(name)
		if base == nil {
			return nil, unprocessable("base_tree is not a valid tree oid")
		}
	}
	entries := c.body.Get("tree")
	if !entries.IsArray() {
		return nil, unprocessable("Invalid tree info")
	}

	store := c.repo.git
	files := store.Files(base)
	for _, entry := range entries.Array() {
		if !applyTreeEntry(store, files, entry) {
			return nil, unprocessable("Must supply a valid tree.path, tree.mode, and either tree.sha or tree.content")
		}
	}
	return c.treeView(store.Tree(files)), nil
}

var blobModes = []string{git.ModeFile, git.ModeExecutable, git.ModeSymlink}

// applyTreeEntry changes files as one entry of a new tree says, and reports whether that entry is valid.
func applyTreeEntry(store git.Store, files git.Files, entry gjson.Result) bool {
	path := entry.Get("path").Str
	mode := entry.Get("mode").Str
	sha := entry.Get("sha")
	o := store[sha.Str]
	if content := entry.Get("content"); content.Exists() {
		o = store.Blob([]byte(content.Str))
	}

	switch {
	case o == nil && sha.Raw == "null":
		files.Remove(path)
		return true
	case o == nil:
		return false
	case o.Kind == git.KindBlob && slices.Contains(blobModes, mode):
		return files.Put(path, mode, o.SHA)
	case o.Kind == git.KindTree && mode == git.ModeDir:
		files.Remove(path)
		for name, file := range store.Files(o) {
			if !files.Put(path+"/"+name, file.Mode, file.SHA) {
				return false
			}
		}
		return true
	}
	return false
}

func getGitCommit(c *call, commit *git.Object) any { return gitCommitView(c.repo, commit) }

func postGitCommit(c *call) (any, error) {
	store := c.repo.git
	message := c.body.Get("message")
	tree := c.body.Get("tree").Str
	parents := texts(c.body.Get("parents"))

	notACommit := func(sha string) bool { return store.Get(git.KindCommit, sha) == nil }
	switch {
	case !message.Exists():
		return nil, invalid("Commit", "message", "missing_field")
	case store.Get(git.KindTree, tree) == nil:
		return nil, unprocessable("Tree SHA does not exist")
	case slices.ContainsFunc(parents, notACommit):
		return nil, unprocessable("Parent SHA does not exist or is not a commit object")
	}

	commit := store.Commit(tree, parents, c.viewer.login, message.String(), time.Now())
	return gitCommitView(c.repo, commit), nil
}

func (r *repo) objectURL(o *git.Object) string { return r.apiURL() + "/git/" + o.Kind + "s/" + o.SHA }

// objectLink is how a reply refers to one of git's objects.
func objectLink(r *repo, o *git.Object) object { return object{"sha": o.SHA, "url": r.objectURL(o)} }

// base64Content breaks its lines as GitHub does, which is what trips a naive decoder.
func base64Content(blob *git.Object) object {
	const bytesPerLine = 45 // which make 60 characters

	var text strings.Builder
	for line := range slices.Chunk(blob.Data, bytesPerLine) {
		text.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return object{"content": text.String(), "encoding": "base64"}
}

func (c *call) treeView(tree *git.Object) object {
	r := c.repo
	entries := tree.Entries
	if c.r.URL.Query().Has("recursive") {
		entries = slices.Collect(r.git.Walk(tree))
	}

	entryView := func(e git.Entry) object {
		o := r.git[e.SHA]
		view := with(objectLink(r, o), object{"path": e.Name, "mode": e.Mode, "type": e.Kind()})
		if e.Kind() == git.KindBlob {
			view["size"] = len(o.Data)
		}
		return view
	}
	return with(objectLink(r, tree), object{"truncated": false, "tree": graphql.List(entries, entryView)})
}

func gitCommitView(r *repo, commit *git.Object) object {
	author := object{"name": commit.Author, "email": git.Email(commit.Author), "date": timestamp(commit.Time)}
	parentView := func(sha string) object {
		return with(objectLink(r, r.git[sha]), object{"html_url": r.commitWebURL(sha)})
	}

	return with(objectLink(r, commit), object{
		"node_id":   "C_" + commit.SHA,
		"html_url":  r.commitWebURL(commit.SHA),
		"author":    author,
		"committer": author,
		"message":   commit.Message,
		"tree":      objectLink(r, r.git[commit.Tree]),
		"parents":   graphql.List(commit.Parents, parentView),
		"verification": object{
			"verified":    false,
			"reason":      "unsigned",
			"signature":   nil,
			"payload":     nil,
			"verified_at": nil,
		},
	})
}
