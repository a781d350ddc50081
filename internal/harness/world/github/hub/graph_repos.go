package hub

import (
	"strings"

	"github.com/tidwall/gjson"
)

func (c *call) userNode(u *user) object {
	if u == nil {
		return nil
	}

	return object{
		"__typename":    u.kind,
		"id":            nodeID(u.id),
		"databaseId":    u.id,
		"login":         u.login,
		"url":           u.webURL(),
		"avatarUrl":     u.avatarURL(),
		"organizations": connectionOf([]*user{c.org}, c.userNode),
		"repositories":  connection(func(args gjson.Result) []*repo { return c.selectRepos(args, u) }, c.repoNode),
		"repository": func(args gjson.Result) (any, error) {
			return c.repoNodeByName(u.login, args.Get("name").Str)
		},
	}
}

// selectRepos returns those of an owner's repositories that a field's arguments ask for.
func (c *call) selectRepos(args gjson.Result, owner *user) []*repo {
	if args.Get("isFork").Bool() {
		return nil
	}

	privacy := args.Get("privacy").Str
	repos := where(c.listedRepos(), func(r *repo) bool {
		hasPrivacy := privacy == "" || strings.EqualFold(privacy, r.visibility())
		return r.owner == owner && hasPrivacy
	})
	return selectByName(args, repos, func(r *repo) string { return r.name })
}

func labelNode(l *label) object {
	if l == nil {
		return nil
	}

	return object{
		"__typename":  "Label",
		"id":          nodeID(l.id),
		"name":        l.name,
		"color":       l.color,
		"description": l.description,
		"url":         l.repo.webURL() + "/labels/" + l.name,
		"createdAt":   timestamp(l.created),
		"updatedAt":   timestamp(l.created),
	}
}

func topicNode(name string) object { return object{"topic": object{"name": name}} }

var permissionNames = map[Role]string{Read: "READ", Write: "WRITE", Admin: "ADMIN"}

func (c *call) repoNode(r *repo) object {
	members := connection(func(args gjson.Result) []*user {
		return selectByName(args, c.members(), func(u *user) string { return u.login })
	}, c.userNode)
	labels := connection(func(args gjson.Result) []*label {
		return selectByName(args, r.labels, func(l *label) string { return l.name })
	}, labelNode)

	node := object{
		"__typename":          "Repository",
		"id":                  nodeID(r.id),
		"databaseId":          r.id,
		"name":                r.name,
		"nameWithOwner":       r.fullName(),
		"owner":               c.userNode(r.owner),
		"description":         orNull(r.description),
		"url":                 r.webURL(),
		"homepageUrl":         orNull(r.homepage),
		"sshUrl":              r.sshURL(),
		"createdAt":           timestamp(r.created),
		"updatedAt":           timestamp(r.pushed),
		"pushedAt":            timestamp(r.pushed),
		"visibility":          strings.ToUpper(r.visibility()),
		"isPrivate":           r.private,
		"isEmpty":             len(r.refs) == 0,
		"isInOrganization":    r.owner == c.org,
		"viewerPermission":    permissionNames[c.role],
		"viewerCanAdminister": c.role == Admin,
		"repositoryTopics":    connectionOf(r.topics, topicNode),

		"hasIssuesEnabled":     true,
		"isBlankIssuesEnabled": true,
		"mergeCommitAllowed":   true,
		"rebaseMergeAllowed":   true,
		"squashMergeAllowed":   true,

		"assignableUsers":  members,
		"mentionableUsers": members,
		"suggestedActors":  members,
		"collaborators":    members,

		"labels": labels,
		"label": func(args gjson.Result) (any, error) {
			return labelNode(r.findLabel(args.Get("name").Str)), nil
		},
	}
	with(node, c.repoGitFields(r))
	return with(node, c.repoIssueFields(r))
}
