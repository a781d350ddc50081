package export

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/textfile"
)

// write makes the folder hold these files and no other objects, and returns how
// many it changed. A file without content stays as it is.
func write(dir string, files map[string][]byte, p *platform.Platform, force bool) (int, error) {
	missing, differing := compareFiles(dir, files)
	stale := staleFiles(dir, files, p)

	atRisk := slices.Concat(differing, stale)
	if len(atRisk) > 0 && !force {
		return 0, refusal(dir, atRisk)
	}

	changed := slices.Concat(missing, differing)
	if err := replaceFiles(dir, files, changed, stale); err != nil {
		return 0, err
	}
	return len(changed) + len(stale), nil
}

// compareFiles returns the names of the files that the folder lacks, and of those that it has with other content.
func compareFiles(dir string, files map[string][]byte) (missing, differing []string) {
	for _, name := range value.SortedKeys(files) {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, name)
			continue
		}
		if files[name] == nil {
			continue
		}

		if !hasContent(path, files[name]) {
			differing = append(differing, name)
		}
	}
	return missing, differing
}

// hasContent reports whether a file has these bytes, or this text as another system saves it.
func hasContent(path string, content []byte) bool {
	if data, err := os.ReadFile(path); err == nil && bytes.Equal(data, content) {
		return true
	}
	text, err := textfile.Read(path, pack.MaxFile)
	return err == nil && text == string(content)
}

// staleFiles returns the folder's files of objects and of their values that are not among the exported ones.
func staleFiles(dir string, files map[string][]byte, p *platform.Platform) []string {
	var stale []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}

		_, exported := files[name]
		isAsset := pack.IsAsset(p, name) && !strings.Contains(name, "/.")
		if !exported && (isAsset || pack.KindOf(p, name) != nil) {
			stale = append(stale, name)
		}
		return nil
	})
	return stale
}

func refusal(dir string, atRisk []string) error {
	const maxNamed = 8 // files, so that the message stays short

	named := atRisk[:min(maxNamed, len(atRisk))]
	return cli.Refusal(fmt.Sprintf(
		"nothing was written, since that would overwrite or remove %s in %s: %s. "+
			"Commit them and add --force, or name another folder.",
		phrase.Count(len(atRisk), "file"), dir, strings.Join(named, ", ")))
}

// replaceFiles writes the changed files and removes the stale ones.
// All is written beside its place first, so that a full disk leaves the old pack whole.
func replaceFiles(dir string, files map[string][]byte, changed, stale []string) error {
	for _, name := range changed {
		staged := stagingPath(dir, name)
		defer os.Remove(staged)

		if err := os.MkdirAll(filepath.Dir(staged), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(staged, files[name], 0o666); err != nil {
			return err
		}
	}

	for _, name := range stale {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for _, name := range changed {
		if err := os.Rename(stagingPath(dir, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// stagingPath returns a hidden file beside a file's place.
func stagingPath(dir, name string) string {
	return filepath.Join(dir, filepath.Dir(name), "."+filepath.Base(name)+".new")
}
