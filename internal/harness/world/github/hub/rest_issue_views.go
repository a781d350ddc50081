package hub

import (
	"fmt"

	"toolfit/internal/harness/world/github/graphql"
)

// sharedIssueView is what the views of an issue and of a pull request have in common.
func sharedIssueView(i *issue) object {
	var firstAssignee *user
	if len(i.assignees) > 0 {
		firstAssignee = i.assignees[0]
	}

	return object{
		"id":                 i.id,
		"node_id":            nodeID(i.id),
		"html_url":           i.webURL(),
		"number":             i.number,
		"title":              i.title,
		"body":               orNull(i.body),
		"user":               userView(i.author),
		"labels":             labelViews(i.labels),
		"state":              i.state(),
		"locked":             i.locked,
		"active_lock_reason": nil,
		"assignee":           userView(firstAssignee),
		"assignees":          graphql.List(i.assignees, userView),
		"milestone":          nil,
		"author_association": "MEMBER",
		"created_at":         timestamp(i.created),
		"updated_at":         timestamp(i.updated),
		"closed_at":          timestamp(i.closed),
		"comments_url":       i.apiURL() + "/comments",
	}
}

func issueView(i *issue) object {
	view := with(sharedIssueView(i), object{
		"url":            i.apiURL(),
		"repository_url": i.repo.apiURL(),
		"comments":       len(i.comments),
		"closed_by":      userView(i.closer),
		"state_reason":   orNull(i.reason),
		"reactions":      noReactions(i.apiURL()),
	})

	if i.isPull() {
		view["draft"] = i.pull.draft
		view["pull_request"] = object{
			"url":       i.pullURL(),
			"html_url":  i.webURL(),
			"diff_url":  i.webURL() + ".diff",
			"patch_url": i.webURL() + ".patch",
			"merged_at": timestamp(i.mergedAt()),
		}
	}
	return withURLs(view, i.apiURL(), "labels:labels{/name} events timeline")
}

func commentView(m *comment) object {
	self := fmt.Sprintf("%s/issues/comments/%d", m.issue.repo.apiURL(), m.id)
	return object{
		"id":                 m.id,
		"node_id":            nodeID(m.id),
		"url":                self,
		"html_url":           m.webURL(),
		"issue_url":          m.issue.apiURL(),
		"user":               userView(m.author),
		"body":               m.body,
		"author_association": "MEMBER",
		"created_at":         timestamp(m.created),
		"updated_at":         timestamp(m.updated),
		"reactions":          noReactions(self),
	}
}

func noReactions(subjectURL string) object {
	view := object{"url": subjectURL + "/reactions", "total_count": 0}
	for _, reaction := range []string{"+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes"} {
		view[reaction] = 0
	}
	return view
}
