package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestACopyOfAFolderHasWhatItsLinksLeadTo(t *testing.T) {
	root := Folder(t, map[string]string{"skill/own.md": "own", "store/shared.md": "shared", "store/docs/page.md": "page"})
	for link, target := range map[string]string{
		"skill/SKILL.md":  "../store/shared.md",
		"skill/docs":      filepath.Join(root, "store/docs"),
		"skill/alias.md":  "own.md",
		"skill/shell":     "/bin/sh",
		"skill/up":        "..",
		"skill/gone":      "../nowhere",
		"store/docs/back": "../../skill",
	} {
		Must(t, os.Symlink(target, filepath.Join(root, link)))
	}

	copied := filepath.Join(t.TempDir(), "copy")
	Must(t, os.CopyFS(copied, Portable(filepath.Join(root, "skill"))))
	Must(t, os.RemoveAll(root))

	Equal(t, "the files", ReadFile(t, copied, "SKILL.md")+ReadFile(t, copied, "docs/page.md"), "sharedpage")
	for link, want := range map[string]string{"alias.md": "own.md", "shell": "/bin/sh", "up": ".."} {
		target, err := os.Readlink(filepath.Join(copied, link))
		Must(t, err)
		Equal(t, link, target, want)
	}
}
