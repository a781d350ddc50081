// Package testkit is what the tests of several packages need. No command links it.
package testkit

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Lacking skips a test on a user's machine. In CI, where all is installed, it fails it.
func Lacking(t testing.TB, what any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must have this: %v", what)
	}
	t.Skipf("not on this machine: %v", what)
}

// Need returns the path of a program.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacking(t, program)
	}
	return path
}

// Slow skips a test that drives outside programs for long or moves much data, under go test -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}

// Property checks a property with a fixed seed, unless -rapid.seed gives another.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		Must(t, errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")))
	}
	rapid.Check(t, property)
}

// Folder writes files into a new folder, and returns it. One that starts with #! is made a program.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	WriteFiles(t, dir, files)
	return dir
}

// WriteFiles writes files into a folder.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, []byte(text), mode))
	}
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(data)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test unless text holds every part. Line breaks count as spaces, since reports are wrapped.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(flat, strings.Join(strings.Fields(part), " ")) {
			t.Errorf("%q is not in:\n%.4000s", part, text)
		}
	}
}

// Lacks fails the test if text holds any part.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q is in:\n%.600s", part, text[max(0, i-200):])
		}
	}
}

// Fails fails the test unless err is an error whose text holds every part.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want one with %q", parts)
		return
	}
	Contains(t, err.Error(), parts...)
}

// Equal fails the test unless two values are the same.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %+v, want %+v", what, got, want)
	}
}
