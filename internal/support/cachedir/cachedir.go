// Package cachedir is the user's folder for all that can be fetched or written again.
package cachedir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Root returns the cache's path.
func Root() (string, error) {
	if dir := os.Getenv("TOOLFIT_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}

	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set TOOLFIT_CACHE to a folder", err)
	}
	return filepath.Join(dir, "toolfit"), nil
}

// Folder returns the real path of a folder of the cache, which fill makes on
// first use. The folder appears whole or not at all, also when two runs race.
func Folder(name string, fill func(dir string) error) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		return real, nil
	}

	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), ".partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := fill(partial); err != nil {
		return "", err
	}

	// If another run came first, the rename fails and that run's folder serves.
	renameErr := os.Rename(partial, dir)
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", errors.Join(renameErr, err)
	}
	return real, nil
}
