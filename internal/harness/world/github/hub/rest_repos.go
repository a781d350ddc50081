package hub

import (
	"slices"

	"toolfit/internal/support/lazyregexp"
)

var repoRoutes = []route{
	{"GET /user/repos", listAllRepos},
	{"GET /users/{owner}/repos", listOwnersRepos},
	{"GET /orgs/{owner}/repos", listOwnersRepos},
	{"POST /user/repos", requiring(Admin, postViewersRepo)},
	{"POST /orgs/{owner}/repos", requiring(Admin, postOwnersRepo)},
	{"GET R", getRepo},
	{"PATCH R", requiring(Admin, patchRepo)},
	{"DELETE R", requiring(Admin, deleteRepo)},
	{"GET R/topics", getTopics},
	{"PUT R/topics", requiring(Admin, putTopics)},

	{"GET R/languages", fixed(object{})},
	{"GET R/milestones", fixed([]any{})},
	{"GET R/releases", fixed([]any{})},
	{"GET R/releases/latest", refusing(errNotFound)},
	{"GET R/forks", fixed([]any{})},
}

func listAllRepos(c *call) (any, error) { return page(c, c.listedRepos(), c.repoView), nil }

func listOwnersRepos(c *call) (any, error) {
	owner := c.pathOwner()
	if owner == nil {
		return nil, errNotFound
	}
	repos := where(c.listedRepos(), func(r *repo) bool { return r.owner == owner })
	return page(c, repos, c.repoView), nil
}

func postViewersRepo(c *call) (any, error) { return postRepo(c, c.viewer) }
func postOwnersRepo(c *call) (any, error)  { return postRepo(c, c.pathOwner()) }

func postRepo(c *call, owner *user) (any, error) {
	r, err := c.createRepo(owner)
	if err != nil {
		return nil, err
	}
	return c.fullRepoView(r), nil
}

func getRepo(c *call) (any, error) { return c.fullRepoView(c.repo), nil }

var editableRepoKeys = []string{"description", "homepage", "private", "default_branch"}

func patchRepo(c *call) (any, error) {
	r := c.repo
	for key := range c.body.Map() {
		if !slices.Contains(editableRepoKeys, key) {
			return nil, c.unsupported("changing a repository's %s", key)
		}
	}
	branch := c.body.Get("default_branch")
	if branch.Exists() && r.branchTip(branch.Str) == nil {
		return nil, unprocessable("The branch %s was not found.", branch.Str)
	}

	setIfGiven(&r.description, c.body.Get("description"))
	setIfGiven(&r.homepage, c.body.Get("homepage"))
	setIfGiven(&r.defaultBranch, branch)
	if private := c.body.Get("private"); private.Exists() {
		r.private = private.Bool()
	}
	return c.fullRepoView(r), nil
}

func deleteRepo(c *call) (any, error) {
	c.repos = without(c.repos, c.repo)
	return nil, nil
}

// GitHub allows this many topics, of up to 50 characters.
const maxTopics = 20

var topicName = lazyregexp.New(`^[a-z0-9][a-z0-9-]{0,49}$`)

func getTopics(c *call) (any, error) { return object{"names": topicsView(c.repo)}, nil }

func putTopics(c *call) (any, error) {
	names := texts(c.body.Get("names"))
	malformed := func(name string) bool { return !topicName.MatchString(name) }
	if len(names) > maxTopics || slices.ContainsFunc(names, malformed) {
		return nil, invalid("Repository", "topics", "invalid")
	}

	slices.Sort(names)
	c.repo.topics = slices.Compact(names)
	return getTopics(c)
}

// topicsView is a list even if there are none.
func topicsView(r *repo) []string { return append([]string{}, r.topics...) }

const repoURLs = `forks keys:keys{/key_id} collaborators:collaborators{/collaborator} teams hooks
	issue_events:issues/events{/number} events assignees:assignees{/user} branches:branches{/branch} tags
	blobs:git/blobs{/sha} git_tags:git/tags{/sha} git_refs:git/refs{/sha} trees:git/trees{/sha}
	statuses:statuses/{sha} languages stargazers contributors subscribers subscription commits:commits{/sha}
	git_commits:git/commits{/sha} comments:comments{/number} issue_comment:issues/comments{/number}
	contents:contents/{+path} compare:compare/{base}...{head} merges archive:{archive_format}{/ref} downloads
	issues:issues{/number} pulls:pulls{/number} milestones:milestones{/number}
	notifications:notifications{?since,all,participating} labels:labels{/name} releases:releases{/id} deployments`

// shortRepoView is a repository as a workflow run names it.
func shortRepoView(r *repo) object {
	view := object{
		"id":          r.id,
		"node_id":     nodeID(r.id),
		"name":        r.name,
		"full_name":   r.fullName(),
		"private":     r.private,
		"owner":       userView(r.owner),
		"html_url":    r.webURL(),
		"description": orNull(r.description),
		"fork":        false,
		"url":         r.apiURL(),
	}
	return withURLs(view, r.apiURL(), repoURLs)
}

// repoView is a repository as a list has it.
func (c *call) repoView(r *repo) object {
	openIssues := len(where(r.issues, (*issue).isOpen))
	return with(shortRepoView(r), object{
		"created_at":        timestamp(r.created),
		"updated_at":        timestamp(r.pushed),
		"pushed_at":         timestamp(r.pushed),
		"git_url":           "git://github.com/" + r.fullName() + ".git",
		"ssh_url":           r.sshURL(),
		"clone_url":         r.webURL() + ".git",
		"svn_url":           r.webURL(),
		"homepage":          orNull(r.homepage),
		"open_issues_count": openIssues,
		"open_issues":       openIssues,
		"topics":            topicsView(r),
		"visibility":        r.visibility(),
		"default_branch":    r.defaultBranch,
		"permissions": object{
			"admin":    c.role == Admin,
			"maintain": c.role == Admin,
			"push":     c.role >= Write,
			"triage":   c.role >= Write,
			"pull":     true,
		},

		// These are the same for every repository here.
		"mirror_url":       nil,
		"size":             0,
		"language":         nil,
		"license":          nil,
		"stargazers_count": 0,
		"watchers_count":   0,
		"watchers":         0,
		"forks_count":      0,
		"forks":            0,
		"has_issues":       true,
		"has_projects":     false,
		"has_downloads":    true,
		"has_wiki":         false,
		"has_pages":        false,
		"has_discussions":  false,
		"archived":         false,
		"disabled":         false,
		"is_template":      false,
	})
}

// fullRepoView is a repository that was asked for on its own.
func (c *call) fullRepoView(r *repo) object {
	return with(c.repoView(r), object{
		"network_count":      0,
		"subscribers_count":  0,
		"allow_squash_merge": true,
		"allow_merge_commit": true,
		"allow_rebase_merge": true,
	})
}
