package testkit

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"
)

// Update is the flag -update, with which tests write their golden files instead of checking them.
var Update = flag.Bool("update", false, "write the golden files again")

// Golden fails the test unless text equals the file testdata/golden/NAME.
func Golden(t testing.TB, name, text string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name)
	if *Update {
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, []byte(text), 0o644))
		return
	}

	if want := ReadFile(t, path); text != want {
		t.Errorf("the output has changed; if that is meant, run the test with -update\n%.4000s", udiff.Unified(path, "now", want, text))
	}
}

// Unpack writes the files of a txtar archive into a folder.
func Unpack(t testing.TB, archive, dir string) {
	t.Helper()
	files, err := txtar.ParseFile(archive)
	Must(t, err)
	Must(t, txtar.Write(files, dir))
}
