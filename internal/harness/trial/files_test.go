package trial

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"toolfit/internal/support/redact"
	. "toolfit/internal/support/testkit"
)

func TestWhatIsKeptOfChangedFiles(t *testing.T) {
	const secret = "dummy-secret-3f9a1c77"
	outside := filepath.Join(Folder(t, map[string]string{"file": "outside"}), "file")
	dir := Folder(t, map[string]string{"same": "same", "edited": "old", "gone": "gone", "vault": "old"})
	before := listFiles(dir)

	Must(t, os.Remove(filepath.Join(dir, "gone")))
	Must(t, os.Symlink(outside, filepath.Join(dir, "link")))
	Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o644))
	WriteFiles(t, dir, map[string]string{
		"edited": "key " + secret, "vault": "newer", "binary": "a\x00b", ".git/index": "x", "in/" + secret: "",
		"long": strings.Repeat("x", maxFileBytes-10) + secret + "more",
	})

	var found []string
	for _, file := range changedFiles(dir, before, func(path string) bool { return path == "vault" }, redact.Secrets(secret)).Files {
		found = append(found, fmt.Sprintf("%s %s %q %s", file.Path, file.Change, strings.TrimLeft(file.Text, "x"), file.NotKept))
	}
	Equal(t, "the files", strings.Join(found, "\n"), `binary added "" it is not text
edited changed "key __REDACTED__" 
gone deleted "" 
in/__REDACTED__ added "" 
link added "" it is a link or a special file
long added "__REDACTED" the rest is over the limit
pipe added "" it is a link or a special file
vault changed "" the arm marks it as secret`)
}

func TestTheKeptFilesHaveALimit(t *testing.T) {
	dir := t.TempDir()
	before := listFiles(dir)
	files := map[string]string{}
	for i := range maxListed + 1 {
		files[fmt.Sprint(i)] = strings.Repeat("x", 10_000)
	}
	WriteFiles(t, dir, files)

	left := changedFiles(dir, before, func(string) bool { return false }, redact.Secrets())
	kept := 0
	for _, file := range left.Files {
		kept += len(file.Text)
	}
	Equal(t, "the files, their bytes, and whether that is said", fmt.Sprint(len(left.Files), kept, left.Partial), fmt.Sprint(maxListed, maxKeptBytes, true))
}
