package hub

import (
	"maps"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/support/lazyregexp"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
)

// shortHashLength is that of an abbreviated hash, and the least that names a commit.
const shortHashLength = 7

// shortRef returns a ref's name without its start, such as refs/heads/.
func shortRef(name string) string { return strings.SplitN(name, "/", 3)[2] }

// refID is a ref's id in both APIs.
func refID(r *repo, name string) string { return "REF_" + nodeID(r.id) + ":" + name }

// refNames returns the refs under a prefix, in order.
func (r *repo) refNames(prefix string) []string {
	names := slices.Sorted(maps.Keys(r.refs))
	return where(names, func(name string) bool { return strings.HasPrefix(name, prefix) })
}

// refTip returns the commit that a ref with this full name points to, or nil.
func (r *repo) refTip(name string) *git.Object { return r.git[r.refs[name]] }

func (r *repo) branchTip(name string) *git.Object { return r.refTip(branchPrefix + name) }

// resolve returns the commit that a branch, tag, ref or hash names, or nil. No name is the default branch.
func (r *repo) resolve(name string) *git.Object {
	if name == "" || name == "HEAD" {
		name = r.defaultBranch
	}
	for _, prefix := range []string{"", "refs/", branchPrefix, tagPrefix} {
		if tip := r.refTip(prefix + name); tip != nil {
			return tip
		}
	}

	if len(name) < shortHashLength {
		return nil
	}
	for sha, o := range r.git {
		if o.Kind == git.KindCommit && strings.HasPrefix(sha, name) {
			return o
		}
	}
	return nil
}

// head returns the default branch's commit, or nil.
func (r *repo) head() *git.Object { return r.resolve("HEAD") }

// commitFiles makes files the content of a branch.
func (c *call) commitFiles(r *repo, branch string, files git.Files, message string) *git.Object {
	var parents []string
	if tip := r.branchTip(branch); tip != nil {
		parents = []string{tip.SHA}
	}

	commit := r.git.Commit(r.git.Tree(files).SHA, parents, c.viewer.login, message, time.Now())
	c.push(r, branchPrefix+branch, commit)
	return commit
}

// push moves a ref, with all that follows from that on GitHub.
func (c *call) push(r *repo, ref string, to *git.Object) {
	r.refs[ref] = to.SHA
	r.pushed = time.Now()

	branch, isBranch := strings.CutPrefix(ref, branchPrefix)
	if !isBranch {
		return
	}
	c.trigger(r, event{name: "push", target: branch, branch: branch, commit: to})
	for _, i := range r.openPulls() {
		i.followBranches()
		if i.pull.head == branch {
			c.trigger(r, event{name: "pull_request", target: i.pull.base, branch: branch, commit: to})
		}
	}
}

// forbiddenInRef matches what git check-ref-format refuses.
var forbiddenInRef = lazyregexp.New(`[\x00-\x20~^:?*\[\\]|\.\.|//|/\.|@\{|(\.lock|[/.])$`)

func validRef(ref string) bool {
	fullName := strings.HasPrefix(ref, "refs/") && strings.Count(ref, "/") >= 2
	return fullName && !forbiddenInRef.MatchString(ref)
}

var (
	errNoRef    = unprocessable("Reference does not exist")
	errNoObject = unprocessable("Object does not exist")
)

func (c *call) createRef(r *repo, ref, sha string) error {
	to := r.git.Get(git.KindCommit, sha)
	switch {
	case !validRef(ref):
		return unprocessable("%s is not a valid ref name.", ref)
	case r.refs[ref] != "":
		return unprocessable("Reference already exists")
	case to == nil:
		return errNoObject
	}

	c.push(r, ref, to)
	return nil
}

func (c *call) updateRef(r *repo, ref, sha string, force bool) error {
	to := r.git.Get(git.KindCommit, sha)
	switch {
	case r.refs[ref] == "":
		return errNoRef
	case to == nil:
		return errNoObject
	case !force && len(r.git.Log(r.refTip(ref), to)) > 0:
		return unprocessable("Update is not a fast forward")
	}

	c.push(r, ref, to)
	return nil
}

// deleteRef also closes the pull requests that go from or to it.
func (c *call) deleteRef(r *repo, ref string) error {
	switch {
	case r.refs[ref] == "":
		return errNoRef
	case ref == branchPrefix+r.defaultBranch:
		return unprocessable("Cannot delete the default branch")
	}

	delete(r.refs, ref)
	for _, i := range r.openPulls() {
		if ref == branchPrefix+i.pull.head || ref == branchPrefix+i.pull.base {
			c.closeIssue(i, "")
		}
	}
	return nil
}

// history returns the commits that led to one, or only those that changed a path.
func (r *repo) history(tip *git.Object, path string) []*git.Object {
	commits := r.git.Log(tip, nil)
	if path == "" {
		return commits
	}

	return where(commits, func(commit *git.Object) bool {
		before := r.git.Find(r.git.Parent(commit), path)
		after := r.git.Find(commit, path)
		if before == nil || after == nil {
			return before != after
		}
		return before.SHA != after.SHA
	})
}

// comparisonStatus says how a commit stands to another, from the commits that each has alone.
func comparisonStatus(ahead, behind int) string {
	switch {
	case ahead > 0 && behind > 0:
		return "diverged"
	case ahead > 0:
		return "ahead"
	case behind > 0:
		return "behind"
	}
	return "identical"
}

func headline(commit *git.Object) string {
	first, _, _ := strings.Cut(commit.Message, "\n")
	return first
}

func commitMessage(headline, body string) string { return strings.TrimSpace(headline + "\n\n" + body) }
