package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/support/lazyregexp"
)

// A pull is what a pull request has beyond an issue.
type pull struct {
	head, base         string      // branches
	headTip, baseTip   *git.Object // they stay as they were once it is closed
	draft              bool
	mergeCommit        *git.Object // nil until it is merged
	reviews            []*review
	requestedReviewers []*user
}

type review struct {
	id        int
	author    *user
	state     string
	body      string
	commit    string
	submitted time.Time
}

// The states of a review, as both APIs name them.
const (
	reviewApproved         = "APPROVED"
	reviewChangesRequested = "CHANGES_REQUESTED"
	reviewCommented        = "COMMENTED"
)

func (i *issue) pullURL() string { return fmt.Sprintf("%s/pulls/%d", i.repo.apiURL(), i.number) }

// mergedAt returns when a pull request was merged, or the zero time.
func (i *issue) mergedAt() time.Time {
	if !i.isMerged() {
		return time.Time{}
	}
	return i.closed
}

func (r *repo) openPulls() []*issue {
	return where(r.issues, func(i *issue) bool { return i.isPull() && i.isOpen() })
}

// followBranches moves a pull request's tips to where its branches are now.
func (i *issue) followBranches() {
	p := i.pull
	p.headTip = cmp.Or(i.repo.branchTip(p.head), p.headTip)
	p.baseTip = cmp.Or(i.repo.branchTip(p.base), p.baseTip)
	i.repo.refs[fmt.Sprintf("refs/pull/%d/head", i.number)] = p.headTip.SHA
}

func (i *issue) changes() []git.Change {
	mergeBase := i.repo.git.MergeBase(i.pull.headTip, i.pull.baseTip)
	return i.repo.git.Diff(mergeBase, i.pull.headTip)
}

// commits returns a pull request's commits, the oldest first.
func (i *issue) commits() []*git.Object {
	return reversed(i.repo.git.Log(i.pull.headTip, i.pull.baseTip))
}

func (i *issue) mergeable() bool { return i.repo.git.Merge(i.pull.baseTip, i.pull.headTip) != nil }

func additions(changes []git.Change) (lines int) {
	for _, change := range changes {
		lines += change.Additions
	}
	return lines
}

func deletions(changes []git.Change) (lines int) {
	for _, change := range changes {
		lines += change.Deletions
	}
	return lines
}

// A newPull is what either API says of a pull request to make.
type newPull struct {
	title, body string
	head, base  string
	draft       bool
}

var errNoBase = invalid("PullRequest", "base", "invalid")

func (c *call) createPull(r *repo, spec newPull) (*issue, error) {
	base := spec.base
	head := strings.TrimPrefix(spec.head, r.owner.login+":")
	head = strings.TrimPrefix(head, branchPrefix)

	sameBranches := func(i *issue) bool { return i.pull.head == head && i.pull.base == base }
	switch {
	case r.branchTip(base) == nil:
		return nil, errNoBase
	case r.branchTip(head) == nil:
		return nil, invalid("PullRequest", "head", "invalid")
	case len(r.git.Log(r.branchTip(head), r.branchTip(base))) == 0:
		return nil, rejected("PullRequest", "No commits between %s and %s", base, head)
	case slices.ContainsFunc(r.openPulls(), sameBranches):
		return nil, rejected("PullRequest", "A pull request already exists for %s:%s.", r.owner.login, head)
	}

	i, err := c.createIssue(r, spec.title, spec.body)
	if err != nil {
		return nil, err
	}
	i.pull = &pull{head: head, base: base, draft: spec.draft}
	i.followBranches()
	c.trigger(r, event{name: "pull_request", target: base, branch: head, commit: i.pull.headTip})
	return i, nil
}

// changeBase points a pull request at another branch. No name leaves it as it is.
func (i *issue) changeBase(base string) error {
	if base == "" {
		return nil
	}
	if i.repo.branchTip(base) == nil {
		return errNoBase
	}

	i.pull.base = base
	i.followBranches()
	return nil
}

var closingKeyword = lazyregexp.New(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)`)

// issuesToClose returns the issues that merging a pull request closes.
func (i *issue) issuesToClose() []*issue {
	if i.pull.base != i.repo.defaultBranch {
		return nil
	}

	var issues []*issue
	for _, match := range closingKeyword.FindAllStringSubmatch(i.body, -1) {
		number, _ := strconv.Atoi(match[1])
		if other := i.repo.numbered(number); other != nil && !other.isPull() {
			issues = union(issues, other)
		}
	}
	return issues
}

// mergeOptions are what either API says of a merge. All may be empty.
type mergeOptions struct {
	method       string
	title, body  string // of the commit
	expectedHead string
}

func (c *call) merge(i *issue, options mergeOptions) error {
	p := i.pull
	tree := i.repo.git.Merge(p.baseTip, p.headTip)
	switch {
	case !i.isOpen(), p.draft, tree == nil:
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case options.expectedHead != "" && options.expectedHead != p.headTip.SHA:
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}

	tip := c.commitMerge(i, tree, options)
	for _, fixed := range i.issuesToClose() {
		c.closeIssue(fixed, "")
	}
	c.closeIssue(i, "")
	p.mergeCommit = tip
	c.push(i.repo, branchPrefix+p.base, tip)
	return nil
}

// commitMerge stores the commits that take a pull request's base to the merged tree, and returns the last.
func (c *call) commitMerge(i *issue, tree *git.Object, options mergeOptions) *git.Object {
	p := i.pull
	usualTitle := fmt.Sprintf("Merge pull request #%d from %s/%s", i.number, i.repo.owner.login, p.head)
	parents := []string{p.baseTip.SHA, p.headTip.SHA}
	switch strings.ToLower(options.method) {
	case "rebase":
		return i.rebaseCommits(tree)
	case "squash":
		usualTitle = fmt.Sprintf("%s (#%d)", i.title, i.number)
		parents = []string{p.baseTip.SHA}
	}

	message := commitMessage(cmp.Or(options.title, usualTitle), options.body)
	return i.repo.git.Commit(tree.SHA, parents, c.viewer.login, message, time.Now())
}

// rebaseCommits copies a pull request's commits onto its base. One that conflicts on its own gets the final tree.
func (i *issue) rebaseCommits(finalTree *git.Object) *git.Object {
	store := i.repo.git
	tip := i.pull.baseTip
	for _, commit := range i.commits() {
		tree := cmp.Or(store.Merge(i.pull.baseTip, commit), finalTree)
		tip = store.Commit(tree.SHA, []string{tip.SHA}, commit.Author, commit.Message, time.Now())
	}
	return tip
}

// reviewStates maps the event that submits a review to the state that it then has.
var reviewStates = map[string]string{
	"APPROVE":         reviewApproved,
	"REQUEST_CHANGES": reviewChangesRequested,
	"COMMENT":         reviewCommented,
}

func (c *call) addReview(i *issue, reviewEvent, body string) (*review, error) {
	state, submitted := reviewStates[reviewEvent]
	ownPull := i.author == c.viewer
	switch {
	case !submitted:
		return nil, c.unsupported("a pending review")
	case ownPull && state == reviewApproved:
		return nil, rejected("PullRequestReview", "Can not approve your own pull request")
	case ownPull && state == reviewChangesRequested:
		return nil, rejected("PullRequestReview", "Can not request changes on your own pull request")
	}

	p := i.pull
	v := &review{author: c.viewer, state: state, body: body, commit: p.headTip.SHA, submitted: time.Now()}
	v.id = c.register(v)
	p.reviews = append(p.reviews, v)
	p.requestedReviewers = without(p.requestedReviewers, c.viewer)
	return v, nil
}

// latestReviews returns each reviewer's last one.
func (p *pull) latestReviews() []*review {
	latest := map[*user]*review{}
	for _, v := range p.reviews {
		latest[v.author] = v
	}
	return where(p.reviews, func(v *review) bool { return latest[v.author] == v })
}

// reviewDecision returns the state of the last review that was more than a comment, or "".
func (p *pull) reviewDecision() string {
	for _, v := range slices.Backward(p.reviews) {
		if v.state != reviewCommented {
			return v.state
		}
	}
	return ""
}
