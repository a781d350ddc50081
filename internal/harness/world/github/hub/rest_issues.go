package hub

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var issueRoutes = []route{
	{"GET R/issues", listIssues},
	{"POST R/issues", postIssue},
	{"GET R/issues/{issue}", getIssue},
	{"PATCH R/issues/{issue}", patchIssue},
	{"GET R/issues/comments", listRepoComments},
	{"DELETE R/issues/{issue}/labels/{label...}", deleteIssueLabel},

	// The router cannot tell /issues/comments/{comment} from /issues/{issue}/comments, so one pattern takes both.
	{"GET R/issues/{first}/{second}", routeIssuePart},
	{"POST R/issues/{first}/{second}", routeIssuePart},
	{"PUT R/issues/{first}/{second}", routeIssuePart},
	{"PATCH R/issues/{first}/{second}", routeIssuePart},
	{"DELETE R/issues/{first}/{second}", routeIssuePart},
}

// issuePartHandlers serve /issues/{issue}/PART by method and part, and /issues/comments/{comment} as the part "comment".
var issuePartHandlers = map[string]handler{
	"GET comment":      getComment,
	"PATCH comment":    patchComment,
	"DELETE comment":   deleteComment,
	"GET comments":     listComments,
	"POST comments":    postComment,
	"GET labels":       listIssueLabels,
	"POST labels":      postIssueLabels,
	"PUT labels":       putIssueLabels,
	"DELETE labels":    deleteIssueLabels,
	"POST assignees":   postAssignees,
	"DELETE assignees": deleteAssignees,
	"PUT lock":         setLocked(true),
	"DELETE lock":      setLocked(false),
	"GET sub_issues":   fixed([]any{}),
	"GET reactions":    fixed([]any{}),
}

func routeIssuePart(c *call) (any, error) {
	first := c.r.PathValue("first")
	part := c.r.PathValue("second")
	switch {
	case first == "comments":
		c.r.SetPathValue("comment", part)
		part = "comment"
	case part == "comment": // a slip for "comments", and no route of GitHub's
		return nil, errNotFound
	default:
		c.r.SetPathValue("issue", first)
	}
	if err := c.lookUp(); err != nil {
		return nil, err
	}

	handle, ok := issuePartHandlers[c.r.Method+" "+part]
	if !ok {
		return nil, c.unsupported("%s %s/issues/{number}/%s", c.r.Method, repoPattern, part)
	}
	return handle(c)
}

func listIssues(c *call) (any, error) { return page(c, c.issuesByParams(), issueView), nil }

// issuesByParams returns the issues and pull requests that the URL's filters allow, in the order that it asks for.
func (c *call) issuesByParams() []*issue {
	state := strings.ToLower(cmp.Or(c.param("state"), "open"))
	since, _ := time.Parse(time.RFC3339, c.param("since"))
	labels := strings.Split(c.param("labels"), ",")

	issues := where(c.listedIssues(c.repo), func(i *issue) bool {
		inState := state == "all" || state == i.state()
		return inState &&
			!i.updated.Before(since) &&
			i.hasAllLabels(labels) &&
			c.paramAllows("creator", i.author.login) &&
			c.paramAllows("milestone", "none") &&
			c.paramAllows("assignee", c.assigneeValues(i)...)
	})
	sortIssues(issues, c.param("sort"), c.param("direction") != "asc")
	return issues
}

func (i *issue) hasAllLabels(names []string) bool {
	for _, name := range names {
		if name != "" && !i.hasLabel(strings.TrimSpace(name)) {
			return false
		}
	}
	return true
}

// assigneeValues returns the values of the filter "assignee" that find an issue.
func (c *call) assigneeValues(i *issue) []string {
	if len(i.assignees) == 0 {
		return []string{"none"}
	}
	return append(c.logins(i.assignees...), "*")
}

func postIssue(c *call) (any, error) {
	if _, allKnown := c.givenAssignees(); !allKnown {
		return nil, errUnknownAssignee
	}

	i, err := c.createIssue(c.repo, c.body.Get("title").String(), "")
	if err != nil {
		return nil, err
	}
	if err := c.editIssue(i); err != nil {
		return nil, err
	}
	return issueView(i), nil
}

func getIssue(c *call) (any, error) { return issueView(c.issue), nil }

func patchIssue(c *call) (any, error) {
	if err := c.editIssue(c.issue); err != nil {
		return nil, err
	}
	return issueView(c.issue), nil
}

var errUnknownAssignee = invalid("Issue", "assignees", "invalid")

// editIssue changes an issue or a pull request as the request says.
func (c *call) editIssue(i *issue) error {
	state := c.body.Get("state")
	labels := c.body.Get("labels")
	assignees, allKnown := c.givenAssignees()
	switch {
	case !allKnown:
		return errUnknownAssignee
	case state.Exists() && state.Str != "open" && state.Str != "closed":
		return invalid("Issue", "state", "invalid")
	case c.body.Get("milestone").Type != gjson.Null:
		return invalid("Issue", "milestone", "invalid")
	case labels.Type != gjson.Null && !labels.IsArray():
		return unprocessable("Invalid request.\n\nFor 'properties/labels', %s is not an array.", labels.Raw)
	}

	if err := i.editText(c.body); err != nil {
		return err
	}
	if labels.IsArray() {
		i.relabel(c.ensureGivenLabels(), i.labels)
	}
	if c.body.Get("assignees").Exists() || c.body.Get("assignee").Exists() {
		i.reassign(assignees, i.assignees)
	}
	switch state.Str {
	case "open":
		i.reopen()
	case "closed":
		c.closeIssue(i, c.body.Get("state_reason").Str)
	}
	return nil
}

// ensureGivenLabels returns the labels that the request lists, and makes those that are new.
// They are given by name or as objects, on their own or under "labels".
func (c *call) ensureGivenLabels() []*label {
	list := c.body
	if !list.IsArray() {
		list = list.Get("labels")
	}

	var labels []*label
	for _, item := range list.Array() {
		name := cmp.Or(item.Get("name").Str, item.String())
		labels = append(labels, c.ensureLabel(c.repo, name))
	}
	return labels
}

// givenAssignees returns those of the request's assignees that exist.
func (c *call) givenAssignees() (users []*user, allKnown bool) {
	logins := slices.Concat(texts(c.body.Get("assignees")), texts(c.body.Get("assignee")))
	users = c.findUsers(logins)
	return users, len(users) == len(logins)
}

func listRepoComments(c *call) (any, error) {
	return page(c, c.listedComments(c.repo.issues...), commentView), nil
}

func listComments(c *call) (any, error) { return page(c, c.listedComments(c.issue), commentView), nil }

func postComment(c *call) (any, error) {
	m, err := c.addComment(c.issue, c.body.Get("body").String())
	if err != nil {
		return nil, err
	}
	return commentView(m), nil
}

func getComment(c *call) (any, error) { return commentView(c.comment), nil }

func patchComment(c *call) (any, error) {
	c.comment.edit(cmp.Or(c.body.Get("body").Str, c.comment.body))
	return commentView(c.comment), nil
}

func deleteComment(c *call) (any, error) {
	c.deleteComment(c.comment)
	return nil, nil
}

func listIssueLabels(c *call) (any, error) { return page(c, c.issue.labels, labelView), nil }

func postIssueLabels(c *call) (any, error) {
	c.issue.relabel(c.ensureGivenLabels(), nil)
	return withStatus{status: http.StatusOK, value: labelViews(c.issue.labels)}, nil
}

func putIssueLabels(c *call) (any, error) {
	c.issue.relabel(c.ensureGivenLabels(), c.issue.labels)
	return labelViews(c.issue.labels), nil
}

func deleteIssueLabels(c *call) (any, error) {
	c.issue.relabel(nil, c.issue.labels)
	return nil, nil
}

func deleteIssueLabel(c *call) (any, error) {
	if !slices.Contains(c.issue.labels, c.label) {
		return nil, refuse(http.StatusNotFound, "Label does not exist")
	}
	c.issue.relabel(nil, []*label{c.label})
	return labelViews(c.issue.labels), nil
}

func postAssignees(c *call) (any, error) {
	users, _ := c.givenAssignees() // here GitHub passes over those that it does not know
	c.issue.reassign(users, nil)
	return issueView(c.issue), nil
}

func deleteAssignees(c *call) (any, error) {
	users, _ := c.givenAssignees()
	c.issue.reassign(nil, users)
	return issueView(c.issue), nil
}

func setLocked(locked bool) handler {
	return func(c *call) (any, error) {
		c.issue.locked = locked
		return nil, nil
	}
}
