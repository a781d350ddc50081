// Package experiments holds the built-in experiments. They are ordinary
// folders, and use nothing that a user's cannot.
package experiments

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

// Files holds a folder for each.
//
//go:embed all:browser all:git all:github all:install all:starter
var Files embed.FS

// Starter is the one that a new experiment starts as.
const Starter = "starter"

// Names lists those that can be run by name.
var Names = []string{"browser", "git", "github", "install"}

// Reserved lists the names that never stand for a user's folder. Any other
// gives way to one, so that a new built-in experiment breaks nobody's command.
var Reserved = []string{"browser", "github", "install"}

// Unpack copies embedded files, which have no modes, and makes the scripts among them runnable.
func Unpack(dir string, files fs.FS) error {
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}

	return fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if text, _ := fs.ReadFile(files, name); bytes.HasPrefix(text, []byte("#!")) {
			return os.Chmod(filepath.Join(dir, name), 0o755)
		}
		return nil
	})
}
