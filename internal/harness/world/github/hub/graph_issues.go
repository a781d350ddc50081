package hub

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/harness/world/github/graphql"
)

// repoIssueFields are the fields of a Repository that lead to its issues and pull requests.
func (c *call) repoIssueFields(r *repo) object {
	isIssue := func(i *issue) bool { return !i.isPull() }
	isEither := func(*issue) bool { return true }
	list := func(ofKind func(*issue) bool) graphql.Resolver {
		return connection(func(args gjson.Result) []*issue {
			return c.selectIssues(args, where(c.listedIssues(r), ofKind))
		}, c.issueNode)
	}

	return object{
		"issue":              c.issueByNumber(r, isIssue, "an Issue"),
		"pullRequest":        c.issueByNumber(r, (*issue).isPull, "a PullRequest"),
		"issueOrPullRequest": c.issueByNumber(r, isEither, "an issue or pull request"),
		"issues":             list(isIssue),
		"pullRequests":       list((*issue).isPull),
	}
}

// issueByNumber is a field that finds an issue or a pull request. Its error calls that by the noun.
func (c *call) issueByNumber(r *repo, ofKind func(*issue) bool, noun string) graphql.Resolver {
	return func(args gjson.Result) (any, error) {
		number := int(args.Get("number").Int())
		i := r.numbered(number)
		if i == nil || !ofKind(i) {
			return nil, unresolved("%s with the number of %d", noun, number)
		}
		return c.issueNode(i), nil
	}
}

// selectIssues filters and sorts issues, or pull requests, as a field's arguments ask.
func (c *call) selectIssues(args gjson.Result, issues []*issue) []*issue {
	filter := args.Get("filterBy")
	since, _ := time.Parse(time.RFC3339, filter.Get("since").Str)
	states := slices.Concat(texts(args.Get("states")), texts(filter.Get("states")))
	labels := slices.Concat(texts(args.Get("labels")), texts(filter.Get("labels")))

	issues = where(issues, func(i *issue) bool {
		inState := len(states) == 0 || slices.Contains(states, i.graphState())
		hasLabel := len(labels) == 0 || slices.ContainsFunc(labels, i.hasLabel)
		return inState && hasLabel && !i.updated.Before(since) && c.involvesUsers(filter, i) && hasBranches(args, i)
	})
	sortIssues(issues, args.Get("orderBy.field").Str, descending(args))
	return issues
}

// argAllows reports whether an argument is absent or has one of these values.
func argAllows(arg gjson.Result, values ...string) bool {
	return arg.Str == "" || slices.Contains(values, arg.Str)
}

// involvesUsers reports whether an issue has the author, the mention and the assignee that a filter names.
func (c *call) involvesUsers(filter gjson.Result, i *issue) bool {
	assignees := c.logins(i.assignees...)
	if len(assignees) > 0 {
		assignees = append(assignees, "*")
	}
	return argAllows(filter.Get("createdBy"), i.author.login) &&
		argAllows(filter.Get("mentioned"), c.mentions(i)...) &&
		argAllows(filter.Get("assignee"), assignees...)
}

// hasBranches reports whether a pull request has the branches that the arguments name.
func hasBranches(args gjson.Result, i *issue) bool {
	if !i.isPull() {
		return true
	}
	return argAllows(args.Get("headRefName"), i.pull.head) && argAllows(args.Get("baseRefName"), i.pull.base)
}

// graphState is GraphQL's state, which tells merged from closed as REST's does not.
func (i *issue) graphState() string {
	if i.isMerged() {
		return "MERGED"
	}
	return strings.ToUpper(i.state())
}

// issueNode is the node of an issue or of a pull request.
func (c *call) issueNode(i *issue) object {
	closingPulls := func(gjson.Result) []*issue {
		return where(i.repo.issues, func(other *issue) bool {
			return other.isPull() && slices.Contains(other.issuesToClose(), i)
		})
	}

	node := object{
		"__typename":      "Issue",
		"id":              nodeID(i.id),
		"databaseId":      i.id,
		"fullDatabaseId":  strconv.Itoa(i.id),
		"number":          i.number,
		"title":           i.title,
		"body":            i.body,
		"bodyText":        i.body,
		"url":             i.webURL(),
		"state":           i.graphState(),
		"stateReason":     orNull(strings.ToUpper(i.reason)),
		"author":          c.userNode(i.author),
		"viewerDidAuthor": i.author == c.viewer,
		"locked":          i.locked,
		"isPinned":        false,
		"closed":          !i.isOpen(),
		"closedAt":        timestamp(i.closed),
		"createdAt":       timestamp(i.created),
		"updatedAt":       timestamp(i.updated),
		"repository":      graphql.Lazy(func() object { return c.repoNode(i.repo) }),
		"labels":          connectionOf(i.labels, labelNode),
		"assignees":       connectionOf(i.assignees, c.userNode),
		"assignedActors":  connectionOf(i.assignees, c.userNode),
		"comments":        connectionOf(c.listedComments(i), c.commentNode),

		"closedByPullRequestsReferences": connection(closingPulls, c.issueNode),
	}
	if i.isPull() {
		with(node, c.pullFields(i))
		with(node, c.mergeFields(i))
		with(node, c.reviewFields(i))
	}
	return node
}

// pullFields are a pull request's branches, and what differs between them.
func (c *call) pullFields(i *issue) object {
	p := i.pull
	r := i.repo
	changes := func(gjson.Result) []git.Change { return i.changes() }
	commits := func(gjson.Result) []*git.Object { return i.commits() }
	pullCommitNode := func(commit *git.Object) object { return object{"commit": c.commitNode(r, commit)} }

	return object{
		"__typename":          "PullRequest",
		"isDraft":             p.draft,
		"baseRefName":         p.base,
		"baseRefOid":          p.baseTip.SHA,
		"baseRef":             graphql.Lazy(func() object { return c.refNode(r, p.base) }),
		"headRefName":         p.head,
		"headRefOid":          p.headTip.SHA,
		"headRef":             graphql.Lazy(func() object { return c.refNode(r, p.head) }),
		"headRepository":      graphql.Lazy(func() object { return c.repoNode(r) }),
		"headRepositoryOwner": c.userNode(r.owner),
		"additions":           graphql.Lazy(func() int { return additions(i.changes()) }),
		"deletions":           graphql.Lazy(func() int { return deletions(i.changes()) }),
		"changedFiles":        graphql.Lazy(func() int { return len(i.changes()) }),
		"files":               connection(changes, changedFileNode),
		"commits":             connection(commits, pullCommitNode),
	}
}

var changeTypes = map[string]string{git.Added: "ADDED", git.Removed: "DELETED", git.Modified: "MODIFIED"}

func changedFileNode(change git.Change) object {
	return object{
		"path":       change.Path,
		"additions":  change.Additions,
		"deletions":  change.Deletions,
		"changeType": changeTypes[change.Status],
	}
}

func (c *call) mergeFields(i *issue) object {
	mergeability := func(ifClean, ifConflicting string) graphql.Resolver {
		return graphql.Lazy(func() string {
			switch {
			case !i.isOpen():
				return "UNKNOWN"
			case i.mergeable():
				return ifClean
			}
			return ifConflicting
		})
	}

	fields := object{
		"mergeable":               mergeability("MERGEABLE", "CONFLICTING"),
		"mergeStateStatus":        mergeability("CLEAN", "DIRTY"),
		"viewerMergeHeadlineText": i.title,
		"closingIssuesReferences": connectionOf(i.issuesToClose(), c.issueNode),
	}
	if i.isMerged() {
		fields["merged"] = true
		fields["mergedAt"] = timestamp(i.mergedAt())
		fields["mergedBy"] = c.userNode(i.closer)
		fields["mergeCommit"] = c.commitNode(i.repo, i.pull.mergeCommit)
	}
	return fields
}

func (c *call) reviewFields(i *issue) object {
	p := i.pull
	reviewNode := func(v *review) object { return c.reviewNode(i, v) }
	requestNode := func(u *user) object { return object{"requestedReviewer": c.userNode(u)} }

	return object{
		"reviews":        connectionOf(p.reviews, reviewNode),
		"latestReviews":  connectionOf(p.latestReviews(), reviewNode),
		"reviewRequests": connectionOf(p.requestedReviewers, requestNode),
		"reviewDecision": orNull(p.reviewDecision()),
	}
}

func (c *call) reviewNode(i *issue, v *review) object {
	return object{
		"id":          nodeID(v.id),
		"author":      c.userNode(v.author),
		"body":        v.body,
		"state":       v.state,
		"submittedAt": timestamp(v.submitted),
		"url":         i.webURL(),
		"commit":      c.commitNode(i.repo, i.repo.git[v.commit]),
	}
}

func (c *call) commentNode(m *comment) object {
	return object{
		"__typename":      "IssueComment",
		"id":              nodeID(m.id),
		"databaseId":      m.id,
		"author":          c.userNode(m.author),
		"body":            m.body,
		"url":             m.webURL(),
		"createdAt":       timestamp(m.created),
		"updatedAt":       timestamp(m.updated),
		"viewerDidAuthor": m.author == c.viewer,
	}
}
