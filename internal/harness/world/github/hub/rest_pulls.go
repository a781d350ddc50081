package hub

import (
	"fmt"
	"net/http"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/harness/world/github/graphql"
)

var pullRoutes = []route{
	{"GET R/pulls", listPulls},
	{"POST R/pulls", postPull},
	{"GET R/pulls/{pull}", getPull},
	{"PATCH R/pulls/{pull}", patchPull},
	{"GET R/pulls/{pull}/files", listPullFiles},
	{"GET R/pulls/{pull}/commits", listPullCommits},
	{"GET R/pulls/{pull}/comments", fixed([]any{})},
	{"GET R/pulls/{pull}/reviews", listReviews},
	{"POST R/pulls/{pull}/reviews", postReview},
	{"POST R/pulls/{pull}/requested_reviewers", postReviewers},
	{"DELETE R/pulls/{pull}/requested_reviewers", deleteReviewers},
	{"GET R/pulls/{pull}/merge", getMerge},
	{"PUT R/pulls/{pull}/merge", putMerge},
}

func listPulls(c *call) (any, error) {
	pulls := where(c.issuesByParams(), func(i *issue) bool {
		return i.isPull() &&
			c.paramAllows("base", i.pull.base) &&
			c.paramAllows("head", i.pull.head, i.repo.owner.login+":"+i.pull.head)
	})
	return page(c, pulls, c.pullView), nil
}

func postPull(c *call) (any, error) {
	in := c.body.Map()
	i, err := c.createPull(c.repo, newPull{
		title: in["title"].String(),
		body:  in["body"].String(),
		head:  in["head"].Str,
		base:  in["base"].Str,
		draft: in["draft"].Bool(),
	})
	if err != nil {
		return nil, err
	}
	return c.fullPullView(i), nil
}

func getPull(c *call) (any, error) { return c.diffOr(c.issue.changes(), c.fullPullView(c.issue)), nil }

func patchPull(c *call) (any, error) {
	// The other fields are changed even if the base is refused.
	baseErr := c.issue.changeBase(c.body.Get("base").Str)
	editErr := c.editIssue(c.issue)
	if baseErr != nil {
		return nil, baseErr
	}
	if editErr != nil {
		return nil, editErr
	}
	return c.fullPullView(c.issue), nil
}

func listPullFiles(c *call) (any, error) {
	return page(c, c.issue.changes(), changeViewAt(c.repo, c.issue.pull.headTip)), nil
}

func listPullCommits(c *call) (any, error) { return page(c, c.issue.commits(), c.repoCommitView), nil }

func listReviews(c *call) (any, error) { return page(c, c.issue.pull.reviews, c.reviewView), nil }

func postReview(c *call) (any, error) {
	if len(c.body.Get("comments").Array()) > 0 {
		return nil, c.unsupported("review comments on lines")
	}

	v, err := c.addReview(c.issue, c.body.Get("event").Str, c.body.Get("body").Str)
	if err != nil {
		return nil, err
	}
	return withStatus{status: http.StatusOK, value: c.reviewView(v)}, nil
}

func (c *call) givenReviewers() []*user { return c.findUsers(texts(c.body.Get("reviewers"))) }

func postReviewers(c *call) (any, error) {
	p := c.issue.pull
	p.requestedReviewers = union(p.requestedReviewers, c.givenReviewers()...)
	return c.pullView(c.issue), nil
}

func deleteReviewers(c *call) (any, error) {
	p := c.issue.pull
	p.requestedReviewers = without(p.requestedReviewers, c.givenReviewers()...)
	return c.pullView(c.issue), nil
}

// getMerge tells by its status alone whether a pull request is merged.
func getMerge(c *call) (any, error) {
	if !c.issue.isMerged() {
		return nil, errNotFound
	}
	return nil, nil
}

func putMerge(c *call) (any, error) {
	in := c.body.Map()
	err := c.merge(c.issue, mergeOptions{
		method:       in["merge_method"].Str,
		title:        in["commit_title"].Str,
		body:         in["commit_message"].Str,
		expectedHead: in["sha"].Str,
	})
	if err != nil {
		return nil, err
	}
	return object{"sha": c.issue.pull.mergeCommit.SHA, "merged": true, "message": "Pull Request successfully merged"}, nil
}

// pullView is a pull request as a list has it.
func (c *call) pullView(i *issue) object {
	p := i.pull
	self := i.pullURL()
	view := with(sharedIssueView(i), object{
		"url":                 self,
		"diff_url":            i.webURL() + ".diff",
		"patch_url":           i.webURL() + ".patch",
		"issue_url":           i.apiURL(),
		"commits_url":         self + "/commits",
		"review_comments_url": self + "/comments",
		"review_comment_url":  i.repo.apiURL() + "/pulls/comments{/number}",
		"statuses_url":        i.repo.apiURL() + "/statuses/" + p.headTip.SHA,
		"merged_at":           timestamp(i.mergedAt()),
		"merge_commit_sha":    nil,
		"draft":               p.draft,
		"auto_merge":          nil,
		"requested_reviewers": graphql.List(p.requestedReviewers, userView),
		"requested_teams":     []any{},
		"head":                c.pullBranchView(i.repo, p.head, p.headTip),
		"base":                c.pullBranchView(i.repo, p.base, p.baseTip),
	})
	if i.isMerged() {
		view["merge_commit_sha"] = p.mergeCommit.SHA
	}

	links := object{"self": object{"href": self}}
	for _, name := range []string{"html", "issue", "comments", "review_comments", "review_comment", "commits", "statuses"} {
		links[name] = object{"href": view[name+"_url"]}
	}
	view["_links"] = links
	return view
}

func (c *call) pullBranchView(r *repo, branch string, tip *git.Object) object {
	return object{
		"label": r.owner.login + ":" + branch,
		"ref":   branch,
		"sha":   tip.SHA,
		"user":  userView(r.owner),
		"repo":  c.repoView(r),
	}
}

// fullPullView is a pull request that was asked for on its own.
func (c *call) fullPullView(i *issue) object {
	mergeable := i.mergeable()
	mergeableState := "dirty"
	if mergeable {
		mergeableState = "clean"
	}
	var mergedBy *user
	if i.isMerged() {
		mergedBy = i.closer
	}

	changes := i.changes()
	return with(c.pullView(i), object{
		"merged":                i.isMerged(),
		"merged_by":             userView(mergedBy),
		"mergeable":             mergeable,
		"mergeable_state":       mergeableState,
		"comments":              len(i.comments),
		"review_comments":       0,
		"maintainer_can_modify": false,
		"commits":               len(i.commits()),
		"additions":             additions(changes),
		"deletions":             deletions(changes),
		"changed_files":         len(changes),
	})
}

func (c *call) reviewView(v *review) object {
	webURL := fmt.Sprintf("%s#pullrequestreview-%d", c.issue.webURL(), v.id)
	return object{
		"id":                 v.id,
		"node_id":            nodeID(v.id),
		"user":               userView(v.author),
		"body":               v.body,
		"state":              v.state,
		"html_url":           webURL,
		"pull_request_url":   c.issue.pullURL(),
		"author_association": "MEMBER",
		"submitted_at":       timestamp(v.submitted),
		"commit_id":          v.commit,
		"_links": object{
			"html":         object{"href": webURL},
			"pull_request": object{"href": c.issue.pullURL()},
		},
	}
}
