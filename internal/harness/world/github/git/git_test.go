package git

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

func anyCommit(t *rapid.T, s Store, parents ...string) *Object {
	files := Files{}
	texts := rapid.StringMatching(`([a-c+-]{0,2}\n){0,12}x?`)
	for path, text := range rapid.MapOfN(rapid.SampledFrom([]string{"a", "b.txt", "b/c", "b-c", "b/d/e"}), texts, 1, 5).Draw(t, "files") {
		files.Put(path, ModeFile, s.Blob([]byte(text)).SHA)
	}
	return s.Commit(s.Tree(files).SHA, parents, "someone", "A message", time.Unix(1e9, 0))
}

// Real git accepts our objects, and our diff takes it from one tree to the other.
func TestAgainstRealGit(t *testing.T) {
	Need(t, "git")
	dir := t.TempDir()
	run := func(stdin string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %s\n%s", args, out, stdin)
		}
		return strings.TrimSpace(string(out))
	}
	run("", "init")
	Property(t, func(rt *rapid.T) {
		s := Store{}
		from := anyCommit(rt, s)
		to := anyCommit(rt, s, from.SHA)
		for sha, o := range s {
			WriteFiles(t, dir, map[string]string{".git/objects/" + sha[:2] + "/" + sha[2:]: string(o.Loose())})
		}
		run("", "read-tree", from.SHA)
		run(string(Unified(s.Diff(from, to))), "apply", "--cached", "--allow-empty")
		if got := run("", "write-tree"); got != to.Tree {
			rt.Fatalf("git got the tree %s, not %s", got, to.Tree)
		}
	})
	run("", "fsck", "--strict")
}

func TestMerge(t *testing.T) {
	const (
		absent   = "(absent)"
		conflict = "(conflict)"
	)
	for _, c := range []struct{ name, base, ours, theirs, want string }{
		{"both change other lines", "a\nb\nc\nd\n", "A\nb\nc\nd\n", "a\nb\nc\nD\n", "A\nb\nc\nD\n"},
		{"both change one line", "a\n", "b\n", "c\n", conflict},
		{"both make the same change", "a\n", "b\n", "b\n", "b\n"},
		{"we change it", "a\n", "b\n", "a\n", "b\n"},
		{"they add it", absent, absent, "a\n", "a\n"},
		{"they remove it", "a\n", "a\n", absent, absent},
		{"they remove what we change", "a\n", "b\n", absent, conflict},
		{"both add it", absent, "a\n", "b\n", conflict},
	} {
		s := Store{}
		commit := func(message, text string, parents ...string) *Object {
			files := Files{}
			if text != absent {
				files.Put("f", ModeFile, s.Blob([]byte(text)).SHA)
			}
			return s.Commit(s.Tree(files).SHA, parents, "someone", message, time.Now())
		}
		base := commit("base", c.base)
		tree := s.Merge(commit("ours", c.ours, base.SHA), commit("theirs", c.theirs, base.SHA))

		got := absent
		if tree == nil {
			got = conflict
		} else if file := s.Find(tree, "f"); file != nil {
			got = string(file.Data)
		}
		Equal(t, c.name, got, c.want)
	}
}
