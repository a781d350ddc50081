package hub

import (
	"cmp"
	"net/http"
	"strings"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/harness/world/github/graphql"
)

var commitRoutes = []route{
	{"GET R/commits", listCommits},
	{"GET R/commits/{name...}", onCommit(getCommit)},
	{"GET R/commits/{name}/status", onCommit(getCommitStatus)},
	{"GET R/commits/{name}/check-runs", onCommit(listCheckRuns)},
	{"GET R/compare/{range...}", getComparison},
}

// onCommit looks up the commit that {name} names.
func onCommit(view func(*call, *git.Object) any) handler {
	return func(c *call) (any, error) {
		name := c.r.PathValue("name")
		commit := c.repo.resolve(name)
		if commit == nil {
			return nil, refuse(http.StatusNotFound, "No commit found for SHA: %s", name)
		}
		return view(c, commit), nil
	}
}

func listCommits(c *call) (any, error) {
	tip := c.repo.resolve(c.param("sha"))
	if tip == nil {
		return nil, errNotFound
	}

	commits := where(c.repo.history(tip, c.param("path")), func(commit *git.Object) bool {
		return c.paramAllows("author", commit.Author)
	})
	return page(c, commits, c.repoCommitView), nil
}

func getCommit(c *call, commit *git.Object) any {
	if c.accepts(".sha") {
		return plainText([]byte(commit.SHA))
	}

	changes := c.repo.git.Diff(c.repo.git.Parent(commit), commit)
	view := with(c.repoCommitView(commit), object{
		"files": graphql.List(changes, changeViewAt(c.repo, commit)),
		"stats": object{
			"additions": additions(changes),
			"deletions": deletions(changes),
			"total":     additions(changes) + deletions(changes),
		},
	})
	return c.diffOr(changes, view)
}

// getCommitStatus is always that of a commit without statuses, since workflows report as check runs.
func getCommitStatus(c *call, commit *git.Object) any {
	commitURL := c.repo.commitURL(commit.SHA)
	return object{
		"state":       "pending",
		"statuses":    []any{},
		"total_count": 0,
		"sha":         commit.SHA,
		"repository":  shortRepoView(c.repo),
		"commit_url":  commitURL,
		"url":         commitURL + "/status",
	}
}

func listCheckRuns(c *call, commit *git.Object) any {
	return countedPage(c, "check_runs", c.repo.checks(commit), checkRunView)
}

// getComparison takes BASE...HEAD, where either may start with OWNER:.
func getComparison(c *call) (any, error) {
	r := c.repo
	span := c.r.PathValue("range")
	baseName, headName, _ := strings.Cut(strings.ReplaceAll(span, r.owner.login+":", ""), "...")
	base := r.resolve(baseName)
	head := r.resolve(headName)
	mergeBase := r.git.MergeBase(base, head)
	if mergeBase == nil {
		return nil, errNotFound
	}

	ahead := reversed(r.git.Log(head, base))
	behind := r.git.Log(base, head)
	changes := r.git.Diff(mergeBase, head)
	webURL := r.webURL() + "/compare/" + span
	view := object{
		"url":               r.apiURL() + "/compare/" + span,
		"html_url":          webURL,
		"permalink_url":     webURL,
		"diff_url":          webURL + ".diff",
		"patch_url":         webURL + ".patch",
		"base_commit":       c.repoCommitView(base),
		"merge_base_commit": c.repoCommitView(mergeBase),
		"ahead_by":          len(ahead),
		"behind_by":         len(behind),
		"total_commits":     len(ahead),
		"status":            comparisonStatus(len(ahead), len(behind)),
		"commits":           graphql.List(ahead, c.repoCommitView),
		"files":             graphql.List(changes, changeViewAt(r, head)),
	}
	return c.diffOr(changes, view), nil
}

// diffOr returns the changes as a diff if the request accepts one, and otherwise the view.
func (c *call) diffOr(changes []git.Change, view object) any {
	if c.accepts("diff") || c.accepts("patch") {
		return document{contentType: "application/vnd.github.v3.diff; charset=utf-8", data: git.Unified(changes)}
	}
	return view
}

func (r *repo) commitURL(sha string) string    { return r.apiURL() + "/commits/" + sha }
func (r *repo) commitWebURL(sha string) string { return r.webURL() + "/commit/" + sha }

// repoCommitView is the view of a commit in the path's repository.
func (c *call) repoCommitView(commit *git.Object) object { return c.commitView(c.repo, commit) }

// commitView wraps git's own commit in what GitHub knows of it.
func (h *Hub) commitView(r *repo, commit *git.Object) object {
	self := r.commitURL(commit.SHA)
	author := userView(h.findUser(commit.Author))
	inner := with(gitCommitView(r, commit), object{"comment_count": 0})
	view := object{
		"url":          self,
		"comments_url": self + "/comments",
		"author":       author,
		"committer":    author,
		"commit":       inner,
	}

	// GitHub has these in the outer object only.
	for _, key := range []string{"sha", "node_id", "html_url", "parents"} {
		view[key] = inner[key]
		delete(inner, key)
	}
	return view
}

// changeViewAt returns the view of changes, with links to the files as a commit has them.
func changeViewAt(r *repo, commit *git.Object) func(git.Change) object {
	return func(change git.Change) object {
		view := object{
			"sha":          cmp.Or(change.New.SHA, change.Old.SHA),
			"filename":     change.Path,
			"status":       change.Status,
			"additions":    change.Additions,
			"deletions":    change.Deletions,
			"changes":      change.Additions + change.Deletions,
			"blob_url":     r.webURL() + "/blob/" + commit.SHA + "/" + change.Path,
			"raw_url":      r.webURL() + "/raw/" + commit.SHA + "/" + change.Path,
			"contents_url": r.apiURL() + "/contents/" + change.Path + "?ref=" + commit.SHA,
		}
		if change.Patch != "" {
			view["patch"] = strings.TrimSuffix(change.Patch, "\n")
		}
		return view
	}
}
