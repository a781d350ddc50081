package testkit

import (
	"testing"

	"toolfit/internal/support/packages"
)

// NPM returns a package, which is installed into the cache on first use.
func NPM(t testing.TB, name, version string) *packages.NodePackage {
	t.Helper()
	Slow(t)
	Need(t, "npm")
	p, err := packages.NPM(t.Context(), name, version, packages.Options{})
	Must(t, err)
	return p
}
