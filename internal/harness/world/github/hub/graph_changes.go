package hub

import (
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/harness/world/github/graphql"
)

// applyIssueInput applies the fields that making and updating an issue or a pull request have in common.
func applyIssueInput(c *call, i *issue, in gjson.Result) error {
	labels, err := byIDs[*label](c, in.Get("labelIds"))
	if err != nil {
		return err
	}
	assignees, err := byIDs[*user](c, in.Get("assigneeIds"))
	if err != nil {
		return err
	}

	if in.Get("labelIds").IsArray() {
		i.relabel(labels, i.labels)
	}
	if in.Get("assigneeIds").IsArray() {
		i.reassign(assignees, i.assignees)
	}
	if state := in.Get("state").Str; state == "OPEN" {
		i.reopen()
	} else if state != "" {
		c.closeIssue(i, "")
	}
	return i.editText(in)
}

func createIssueMutation(c *call, r *repo, in gjson.Result) (object, error) {
	// A dry run, so that a refusal leaves nothing behind.
	if err := applyIssueInput(c, &issue{repo: r}, in); err != nil {
		return nil, err
	}

	i, err := c.createIssue(r, in.Get("title").Str, "")
	if err != nil {
		return nil, err
	}
	if err := applyIssueInput(c, i, in); err != nil {
		return nil, err
	}
	return c.issuePayload(i), nil
}

func closeMutation(c *call, i *issue, in gjson.Result) error {
	c.closeIssue(i, in.Get("stateReason").Str)
	return nil
}

func reopenMutation(_ *call, i *issue, _ gjson.Result) error {
	i.reopen()
	return nil
}

func lockMutation(locked bool) issueChange {
	return func(_ *call, i *issue, _ gjson.Result) error {
		i.locked = locked
		return nil
	}
}

func addCommentMutation(c *call, i *issue, in gjson.Result) (object, error) {
	m, err := c.addComment(i, in.Get("body").Str)
	if err != nil {
		return nil, err
	}
	return object{"commentEdge": object{"node": c.commentNode(m)}, "subject": c.issueNode(i)}, nil
}

func updateCommentMutation(c *call, m *comment, in gjson.Result) (object, error) {
	m.edit(in.Get("body").Str)
	return object{"issueComment": c.commentNode(m)}, nil
}

func deleteCommentMutation(c *call, m *comment, _ gjson.Result) (object, error) {
	c.deleteComment(m)
	return nil, nil
}

// The changes of labels, assignees and reviewers go ahead after an unknown id, as if no ids had been given.

func addLabelsMutation(c *call, i *issue, in gjson.Result) error {
	labels, err := byIDs[*label](c, in.Get("labelIds"))
	i.relabel(labels, nil)
	return err
}

func removeLabelsMutation(c *call, i *issue, in gjson.Result) error {
	labels, err := byIDs[*label](c, in.Get("labelIds"))
	i.relabel(nil, labels)
	return err
}

func addAssigneesMutation(c *call, i *issue, in gjson.Result) error {
	users, err := byIDs[*user](c, in.Get("assigneeIds"))
	i.reassign(users, nil)
	return err
}

func removeAssigneesMutation(c *call, i *issue, in gjson.Result) error {
	users, err := byIDs[*user](c, in.Get("assigneeIds"))
	i.reassign(nil, users)
	return err
}

func replaceAssigneesMutation(c *call, i *issue, in gjson.Result) error {
	users, err := byIDs[*user](c, in.Get("actorIds"))
	users = append(users, c.findUsers(texts(in.Get("actorLogins")))...)
	i.reassign(users, i.assignees)
	return err
}

func requestReviewsMutation(c *call, i *issue, in gjson.Result) error {
	users, err := byIDs[*user](c, in.Get("userIds"))
	users = append(users, c.findUsers(texts(in.Get("userLogins")))...)

	p := i.pull
	if !in.Get("union").Bool() {
		p.requestedReviewers = nil
	}
	p.requestedReviewers = union(p.requestedReviewers, users...)
	return err
}

func createPullMutation(c *call, r *repo, in gjson.Result) (object, error) {
	i, err := c.createPull(r, newPull{
		title: in.Get("title").Str,
		body:  in.Get("body").Str,
		head:  in.Get("headRefName").Str,
		base:  in.Get("baseRefName").Str,
		draft: in.Get("draft").Bool(),
	})
	if err != nil {
		return nil, err
	}
	return c.issuePayload(i), nil
}

func updatePullMutation(c *call, i *issue, in gjson.Result) error {
	// The other fields are changed even if the base is refused.
	baseErr := i.changeBase(in.Get("baseRefName").Str)
	editErr := applyIssueInput(c, i, in)
	if baseErr != nil {
		return baseErr
	}
	return editErr
}

func mergeMutation(c *call, i *issue, in gjson.Result) error {
	return c.merge(i, mergeOptions{
		method:       in.Get("mergeMethod").Str,
		title:        in.Get("commitHeadline").Str,
		body:         in.Get("commitBody").Str,
		expectedHead: in.Get("expectedHeadOid").Str,
	})
}

func draftMutation(draft bool) issueChange {
	return func(_ *call, i *issue, _ gjson.Result) error {
		i.pull.draft = draft
		return nil
	}
}

func addReviewMutation(c *call, i *issue, in gjson.Result) (object, error) {
	if !i.isPull() {
		return nil, notAPull(i)
	}

	v, err := c.addReview(i, in.Get("event").Str, in.Get("body").Str)
	if err != nil {
		return nil, err
	}
	return object{"pullRequestReview": c.reviewNode(i, v)}, nil
}

func createRefMutation(c *call, r *repo, in gjson.Result) (object, error) {
	name := in.Get("name").Str
	if err := c.createRef(r, name, in.Get("oid").Str); err != nil {
		return nil, err
	}
	return object{"ref": c.refNode(r, name)}, nil
}

func (c *call) commitOnBranch(in gjson.Result) (object, error) {
	r, branch := c.committableBranch(in.Get("branch"))
	if r == nil || r.branchTip(branch) == nil {
		return nil, unresolved("a Ref with the name '%s'", branch)
	}
	tip := r.branchTip(branch)
	if expected := in.Get("expectedHeadOid").Str; tip.SHA != expected {
		return nil, &graphql.Error{
			Type:    "STALE_DATA",
			Message: `Expected branch to point to "` + expected + `" but it did not. Pull and try again.`,
		}
	}

	files := r.git.Files(tip)
	if err := applyFileChanges(r.git, files, in.Get("fileChanges")); err != nil {
		return nil, err
	}
	message := commitMessage(in.Get("message.headline").Str, in.Get("message.body").Str)
	commit := c.commitFiles(r, branch, files, message)
	return object{"commit": c.commitNode(r, commit), "ref": c.refNode(r, branch)}, nil
}

// committableBranch reads a branch that is given by its refID, or by names. The repository may be nil.
func (c *call) committableBranch(in gjson.Result) (*repo, string) {
	id := strings.TrimPrefix(in.Get("id").Str, "REF_")
	if repoID, ref, ok := strings.Cut(id, ":"); ok {
		r, _ := c.nodes[repoID].(*repo)
		return r, strings.TrimPrefix(ref, branchPrefix)
	}

	owner, name, _ := strings.Cut(in.Get("repositoryNameWithOwner").Str, "/")
	return c.findRepo(owner, name), strings.TrimPrefix(in.Get("branchName").Str, branchPrefix)
}

var errBadAddition = invalid("Commit", "path or Base64 of an addition", "invalid")

func applyFileChanges(store git.Store, files git.Files, changes gjson.Result) error {
	for _, deletion := range changes.Get("deletions").Array() {
		files.Remove(deletion.Get("path").Str)
	}

	for _, addition := range changes.Get("additions").Array() {
		data, err := base64.StdEncoding.DecodeString(addition.Get("contents").Str)
		if err != nil {
			return errBadAddition
		}
		if !files.Put(addition.Get("path").Str, git.ModeFile, store.Blob(data).SHA) {
			return errBadAddition
		}
	}
	return nil
}
