package hub

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"path"
	"strings"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/harness/world/github/graphql"
)

var contentRoutes = []route{
	{"GET R/contents", getContent},
	{"GET R/contents/{path...}", getContent},
	{"PUT R/contents/{path...}", putContent},
	{"DELETE R/contents/{path...}", deleteContent},
	{"GET R/readme", getReadme},
}

// readme returns the name and the blob of a commit's README, or nil.
func (r *repo) readme(commit *git.Object) (string, *git.Object) {
	for e := range r.git.Walk(commit) {
		name := strings.ToLower(e.Name)
		if e.Mode != git.ModeDir && strings.TrimSuffix(name, path.Ext(name)) == "readme" {
			return e.Name, r.git[e.SHA]
		}
	}
	return "", nil
}

func getReadme(c *call) (any, error) {
	name, blob := c.repo.readme(c.repo.resolve(c.param("ref")))
	if blob == nil {
		return nil, errNotFound
	}
	return c.fileContent(name, blob)
}

func getContent(c *call) (any, error) {
	commit := c.repo.resolve(c.param("ref"))
	if commit == nil {
		return nil, refuse(http.StatusNotFound, "No commit found for the ref %s", c.param("ref"))
	}

	name := strings.Trim(c.r.PathValue("path"), "/")
	o := c.repo.git.Find(commit, name)
	switch {
	case o == nil:
		return nil, errNotFound
	case o.Kind == git.KindBlob:
		return c.fileContent(name, o)
	}
	return c.folderContent(name, o), nil
}

// contentRef returns the ref at which a request reads content.
func (c *call) contentRef() string { return cmp.Or(c.param("ref"), c.repo.defaultBranch) }

func (c *call) fileContent(name string, blob *git.Object) (any, error) {
	switch {
	case c.accepts("raw"):
		return document{contentType: "application/vnd.github.raw; charset=utf-8", data: blob.Data}, nil
	case c.accepts("html"):
		return nil, c.unsupported("a file rendered as HTML")
	}
	return with(contentView(c.repo, c.contentRef(), name, blob), base64Content(blob)), nil
}

func (c *call) folderContent(name string, tree *git.Object) any {
	r := c.repo
	ref := c.contentRef()
	entries := graphql.List(tree.Entries, func(e git.Entry) object {
		return contentView(r, ref, path.Join(name, e.Name), r.git[e.SHA])
	})

	if c.accepts("object") {
		return with(contentView(r, ref, name, tree), object{"entries": entries})
	}
	return entries
}

func contentView(r *repo, ref, name string, o *git.Object) object {
	escaped := (&url.URL{Path: name}).EscapedPath()
	self := r.apiURL() + "/contents/" + escaped + "?ref=" + ref
	webURL := r.webURL() + "/" + o.Kind + "/" + ref + "/" + escaped
	view := object{
		"name":     path.Base(name),
		"path":     name,
		"sha":      o.SHA,
		"url":      self,
		"git_url":  r.objectURL(o),
		"html_url": webURL,
		"_links":   object{"self": self, "git": r.objectURL(o), "html": webURL},
	}

	if o.Kind != git.KindBlob {
		return with(view, object{"type": "dir", "size": 0, "download_url": nil})
	}
	return with(view, object{
		"type":         "file",
		"size":         len(o.Data),
		"download_url": rawRoot + "/" + r.fullName() + "/" + ref + "/" + escaped,
	})
}

// A fileEdit is a request to write or delete one file, which has been found valid.
type fileEdit struct {
	branch  string
	name    string
	data    []byte
	message string
	files   git.Files // of the branch, before the edit
}

func notSupplied(key string) error {
	return unprocessable("Invalid request.\n\n%q wasn't supplied.", key)
}

func (c *call) parseFileEdit() (*fileEdit, error) {
	r := c.repo
	deleting := c.r.Method == http.MethodDelete
	message := c.body.Get("message")
	content := c.body.Get("content")
	data, err := base64.StdEncoding.DecodeString(content.Str)
	switch {
	case !message.Exists():
		return nil, notSupplied("message")
	case !deleting && !content.Exists():
		return nil, notSupplied("content")
	case err != nil:
		return nil, unprocessable("content is not valid Base64")
	}

	// In an empty repository, the first file makes its branch.
	branch := strings.TrimPrefix(cmp.Or(c.body.Get("branch").Str, r.defaultBranch), branchPrefix)
	tip := r.branchTip(branch)
	if tip == nil && len(r.refs) > 0 {
		return nil, refuse(http.StatusNotFound, "Branch %s not found", branch)
	}

	// To change a file, a request must give the hash that it has now.
	name := c.r.PathValue("path")
	sha := c.body.Get("sha").Str
	files := r.git.Files(tip)
	old, exists := files[name]
	switch {
	case deleting && !exists:
		return nil, errNotFound
	case sha == "" && r.git.Find(tip, name) != nil:
		return nil, notSupplied("sha")
	case exists && sha != old.SHA:
		return nil, refuse(http.StatusConflict, "%s does not match %s", name, sha)
	}
	return &fileEdit{branch: branch, name: name, data: data, message: message.String(), files: files}, nil
}

func putContent(c *call) (any, error) {
	edit, err := c.parseFileEdit()
	if err != nil {
		return nil, err
	}

	r := c.repo
	old, existed := edit.files[edit.name]
	blob := r.git.Blob(edit.data)
	if !edit.files.Put(edit.name, cmp.Or(old.Mode, git.ModeFile), blob.SHA) {
		return nil, unprocessable("path contains a malformed path component")
	}
	commit := c.commitFiles(r, edit.branch, edit.files, edit.message)

	view := object{"content": contentView(r, edit.branch, edit.name, blob), "commit": gitCommitView(r, commit)}
	if existed {
		return view, nil
	}
	return withStatus{status: http.StatusCreated, value: view}, nil
}

func deleteContent(c *call) (any, error) {
	edit, err := c.parseFileEdit()
	if err != nil {
		return nil, err
	}

	edit.files.Remove(edit.name)
	commit := c.commitFiles(c.repo, edit.branch, edit.files, edit.message)
	return object{"content": nil, "commit": gitCommitView(c.repo, commit)}, nil
}

// getRawFile serves raw.githubusercontent.com, where only trying tells where the ref ends and the path starts.
func getRawFile(c *call) (any, error) {
	parts := strings.Split(c.r.PathValue("path"), "/")
	for i := 1; i < len(parts); i++ {
		commit := c.repo.resolve(path.Join(parts[:i]...))
		o := c.repo.git.Find(commit, path.Join(parts[i:]...))
		if o != nil && o.Kind == git.KindBlob {
			return utf8Text(o.Data), nil
		}
	}
	return nil, errNotFound
}
