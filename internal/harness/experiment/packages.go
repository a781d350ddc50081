package experiment

import (
	"toolfit/internal/support/lazyregexp"
)

var (
	pinnedNPM = lazyregexp.New(`^((?:@[\w.-]+/)?\w[\w.-]*)@(\d+\.\d+\.\d+[\w.+-]*)$`)
	// pinnedPyPI takes pip's == and uvx's @, after a name that may have extras.
	pinnedPyPI = lazyregexp.New(`^([A-Za-z0-9][\w.-]*)(\[[\w.,-]+\])? *(?:==|@) *(\d[\w.!+-]*)$`)
)

// A Package is an entry of an arm's npm or pypi list.
type Package struct {
	Name    string
	Extras  string // a Python package's, with their brackets
	Version string
}

// ParseNPM returns false for an entry that is not pinned to one version.
func ParseNPM(entry string) (Package, bool) {
	parts := pinnedNPM.FindStringSubmatch(entry)
	if parts == nil {
		return Package{}, false
	}
	return Package{Name: parts[1], Version: parts[2]}, true
}

// ParsePyPI returns false for an entry that is not pinned to one version.
func ParsePyPI(entry string) (Package, bool) {
	parts := pinnedPyPI.FindStringSubmatch(entry)
	if parts == nil {
		return Package{}, false
	}
	return Package{Name: parts[1], Extras: parts[2], Version: parts[3]}, true
}

// Requirement is a Python package as pip takes it.
func (p Package) Requirement() string { return p.Name + p.Extras + "==" + p.Version }
