package hub

import (
	"strings"
	"time"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/support/lazyregexp"
)

type repo struct {
	id            int
	owner         *user
	name          string
	description   string
	homepage      string
	defaultBranch string
	private       bool
	topics        []string
	created       time.Time
	pushed        time.Time

	git       git.Store
	refs      map[string]string // commits' hashes, by the refs' full names
	labels    []*label
	issues    []*issue // and pull requests, by their number less one
	workflows []*workflow
	runs      []*run
}

func (r *repo) fullName() string { return r.owner.login + "/" + r.name }
func (r *repo) apiURL() string   { return apiRoot + "/repos/" + r.fullName() }
func (r *repo) webURL() string   { return webRoot + "/" + r.fullName() }
func (r *repo) sshURL() string   { return "git@github.com:" + r.fullName() + ".git" }

func (r *repo) visibility() string {
	if r.private {
		return "private"
	}
	return "public"
}

func (h *Hub) findRepo(owner, name string) *repo {
	return find(h.repos, func(r *repo) bool { return strings.EqualFold(r.fullName(), owner+"/"+name) })
}

// listedRepos returns the repositories that show in lists by now.
func (h *Hub) listedRepos() []*repo {
	return where(h.repos, func(r *repo) bool { return h.listed(r.created) })
}

// What GitHub allows as a repository's name.
var repoName = lazyregexp.New(`^[\w.-]{1,100}$`)

// defaultLabels are those that GitHub gives a new repository.
var defaultLabels = []string{
	"bug", "documentation", "duplicate", "enhancement", "good first issue", "help wanted", "invalid", "question", "wontfix",
}

// createRepo makes the repository that the request describes.
func (c *call) createRepo(owner *user) (*repo, error) {
	name := c.body.Get("name").Str
	switch {
	case owner == nil:
		return nil, errNotFound
	case !repoName.MatchString(name):
		return nil, invalid("Repository", "name", "invalid")
	case c.findRepo(owner.login, name) != nil:
		return nil, rejected("Repository", "name already exists on this account")
	}

	r := &repo{
		owner:         owner,
		name:          name,
		description:   c.body.Get("description").Str,
		homepage:      c.body.Get("homepage").Str,
		defaultBranch: "main",
		private:       c.body.Get("private").Bool(),
		created:       time.Now(),
		pushed:        time.Now(),
		git:           git.Store{},
		refs:          map[string]string{},
	}
	r.id = c.register(r)
	c.repos = append(c.repos, r)

	for _, labelName := range defaultLabels {
		c.ensureLabel(r, labelName)
	}
	if c.body.Get("auto_init").Bool() {
		files := git.Files{}
		files.Put("README.md", git.ModeFile, r.git.Blob([]byte("# "+name+"\n")).SHA)
		c.commitFiles(r, r.defaultBranch, files, "Initial commit")
	}
	return r, nil
}
