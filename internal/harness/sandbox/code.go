package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/support/fingerprint"
)

// sourceTypes are the endings of the files that a script may load. Data, logs and results beside it may change freely.
var sourceTypes = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".py", ".rb", ".php", ".pl", ".lua", ".sh", ".go"}

// dependencyLists stand for the packages that a checkout has installed.
var dependencyLists = []string{"package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "pyproject.toml", "uv.lock", "go.sum"}

// CodeFingerprint returns a digest of the code that runs when a program or a script of the user's is started: the
// file itself and, unless it is compiled, the sources of its checkout or folder. It returns "" for a path that is no such code.
func (m *Mounts) CodeFingerprint(path string) (string, error) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || isSystem(real) {
		return "", nil //nolint:nilerr // an argument need not be a path
	}

	if isDir(real) {
		if m.project(real) != real {
			return "", nil
		}
		return sourcesFingerprint(real)
	}

	start := firstLine(real)
	isScript := strings.HasPrefix(start, "#!") || slices.Contains(sourceTypes, filepath.Ext(real))
	if info, err := os.Stat(real); err != nil || !isScript && info.Mode()&0o111 == 0 {
		return "", err
	}
	own, err := fingerprint.Path(real)
	if folder := m.sourceFolder(real); err == nil && isScript && folder != "" {
		var sources string
		sources, err = sourcesFingerprint(folder)
		own = fingerprint.Of([]string{own, sources})
	}
	return own, err
}

// sourceFolder returns the checkout that a script lies in, or else its folder, or "" if that holds much besides.
func (m *Mounts) sourceFolder(script string) string {
	dir := filepath.Dir(script)
	if project := m.project(dir); project != "" {
		return project
	}
	if m.private(dir) && !slices.Contains(m.hidden, dir) || filepath.Base(dir) == "bin" {
		return ""
	}
	return dir
}

func sourcesFingerprint(dir string) (string, error) {
	sums := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what we cannot read, the program cannot run
		}

		base := entry.Name()
		isSource := slices.Contains(sourceTypes, filepath.Ext(base)) || slices.Contains(dependencyLists, base)
		switch {
		case entry.IsDir() && name != "." && (base == "node_modules" || base == "venv" || base[0] == '.'):
			return fs.SkipDir
		case entry.Type().IsRegular() && isSource:
			sums[name], err = fingerprint.Path(filepath.Join(dir, name))
		}
		return err
	})
	return fingerprint.Of(sums), err
}
