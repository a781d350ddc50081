package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// dependOnSources makes Go's test cache watch all that the commands are built
// from. They are built in a subprocess, and the cache sees only the files that
// a test itself looks at, once it runs. Without this, a result would stay
// "ok (cached)" after the commands had broken.
var dependOnSources = sync.OnceValue(func() error {
	for _, source := range []string{"cmd", "internal", "experiments", "platforms", "scripts", "go.mod", "go.sum"} {
		err := filepath.WalkDir(filepath.Join("..", source), func(path string, _ fs.DirEntry, err error) error {
			if err == nil {
				_, err = os.Stat(path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
})
