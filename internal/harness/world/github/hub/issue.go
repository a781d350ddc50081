package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// An issue is also what a pull request has in common with one.
type issue struct {
	id        int
	number    int
	repo      *repo
	title     string
	body      string
	author    *user
	closer    *user
	reason    string // why it was closed or opened again, as REST words it
	locked    bool
	labels    []*label
	assignees []*user
	comments  []*comment
	created   time.Time
	updated   time.Time
	closed    time.Time // zero while it is open
	pull      *pull     // nil unless it is a pull request
}

type comment struct {
	id      int
	issue   *issue
	author  *user
	body    string
	created time.Time
	updated time.Time
}

func (i *issue) isOpen() bool   { return i.closed.IsZero() }
func (i *issue) isPull() bool   { return i.pull != nil }
func (i *issue) isMerged() bool { return i.isPull() && i.pull.mergeCommit != nil }

func (i *issue) state() string {
	if i.isOpen() {
		return "open"
	}
	return "closed"
}

func (i *issue) webURL() string {
	if i.isPull() {
		return fmt.Sprintf("%s/pull/%d", i.repo.webURL(), i.number)
	}
	return fmt.Sprintf("%s/issues/%d", i.repo.webURL(), i.number)
}

func (i *issue) apiURL() string { return fmt.Sprintf("%s/issues/%d", i.repo.apiURL(), i.number) }

func (i *issue) hasLabel(name string) bool { return slices.Contains(i.labels, i.repo.findLabel(name)) }

// numbered returns an issue or a pull request, or nil.
func (r *repo) numbered(number int) *issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

var errNoTitle = invalid("Issue", "title", "missing_field")

func (c *call) createIssue(r *repo, title, body string) (*issue, error) {
	if strings.TrimSpace(title) == "" {
		return nil, errNoTitle
	}

	i := &issue{
		number:  len(r.issues) + 1,
		repo:    r,
		title:   title,
		body:    body,
		author:  c.viewer,
		created: time.Now(),
		updated: time.Now(),
	}
	i.id = c.register(i)
	r.issues = append(r.issues, i)
	return i, nil
}

// editText sets the title and the body, where the input has them.
func (i *issue) editText(in gjson.Result) error {
	if title := in.Get("title"); title.Type != gjson.Null {
		if strings.TrimSpace(title.String()) == "" {
			return errNoTitle
		}
		i.title = title.String()
	}

	setIfGiven(&i.body, in.Get("body"))
	i.updated = time.Now()
	return nil
}

// closeIssue closes a pull request too. One that is already closed keeps its time, and a merged one stays as it is.
func (c *call) closeIssue(i *issue, reason string) {
	if i.isMerged() {
		return
	}

	if i.isOpen() {
		i.closed = time.Now()
	}
	i.closer = c.viewer
	i.noteStateChange(cmp.Or(strings.ToLower(reason), "completed"))
}

func (i *issue) reopen() {
	if i.isOpen() || i.isMerged() {
		return
	}

	i.closed = time.Time{}
	i.closer = nil
	i.noteStateChange("reopened")
}

// noteStateChange keeps the reason only for an issue, since a pull request has none.
func (i *issue) noteStateChange(reason string) {
	i.updated = time.Now()
	if !i.isPull() {
		i.reason = reason
	}
}

// relabel takes labels off, and then puts others on.
func (i *issue) relabel(add, remove []*label) {
	i.labels = union(without(i.labels, remove...), add...)
	i.updated = time.Now()
}

// reassign takes assignees off, and then puts others on.
func (i *issue) reassign(add, remove []*user) {
	i.assignees = union(without(i.assignees, remove...), add...)
	i.updated = time.Now()
}

func (m *comment) webURL() string { return fmt.Sprintf("%s#issuecomment-%d", m.issue.webURL(), m.id) }

func (m *comment) edit(body string) {
	m.body = body
	m.updated = time.Now()
}

func (c *call) addComment(i *issue, body string) (*comment, error) {
	if strings.TrimSpace(body) == "" {
		return nil, invalid("IssueComment", "body", "missing_field")
	}

	m := &comment{issue: i, author: c.viewer, body: body, created: time.Now(), updated: time.Now()}
	m.id = c.register(m)
	i.comments = append(i.comments, m)
	i.updated = time.Now()
	return m, nil
}

func (h *Hub) deleteComment(m *comment) {
	m.issue.comments = without(m.issue.comments, m)
	delete(h.nodes, nodeID(m.id))
}

// listedIssues returns a repository's issues and pull requests that show in lists by now.
func (h *Hub) listedIssues(r *repo) []*issue {
	return where(r.issues, func(i *issue) bool { return h.listed(i.created) })
}

// listedComments returns the comments that show in lists by now.
func (h *Hub) listedComments(issues ...*issue) []*comment {
	var comments []*comment
	for _, i := range issues {
		comments = append(comments, where(i.comments, func(m *comment) bool { return h.listed(m.created) })...)
	}
	return comments
}

// sortIssues takes the names that REST, GraphQL and search have for each order.
func sortIssues(issues []*issue, by string, descending bool) {
	by = strings.TrimSuffix(strings.ToLower(by), "_at")
	slices.SortStableFunc(issues, func(a, b *issue) int {
		switch by {
		case "updated":
			return a.updated.Compare(b.updated)
		case "comments", "popularity":
			return cmp.Compare(len(a.comments), len(b.comments))
		}
		return cmp.Compare(a.id, b.id)
	})
	if descending {
		slices.Reverse(issues)
	}
}
