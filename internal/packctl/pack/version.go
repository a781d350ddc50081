package pack

import (
	"github.com/Masterminds/semver/v3"

	"toolfit/internal/packctl/value"
)

// IsOlder reports whether one version comes before another. It is false unless both are like 1.2.3.
func IsOlder(version, than string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(than)
	return errA == nil && errB == nil && a.LessThan(b)
}

// anyVersion is the range that takes every version, even one that is not like 1.2.3.
const anyVersion = "*"

// InRange reports whether a version lies in a range such as ">=1.2, <2" or "^1.2".
func InRange(version, allowed string) bool {
	v, errVersion := semver.NewVersion(version)
	constraint, errRange := semver.NewConstraint(allowed)
	return allowed == anyVersion || (errVersion == nil && errRange == nil && constraint.Check(v))
}

func (l *loader) checkNeeds() error {
	for _, name := range value.SortedKeys(l.Needs) {
		at := []string{"needs", name}
		if !ValidName.MatchString(name) || name == l.Name {
			return l.doc.Errorf(at, `the keys under "needs" must be the names of other packs`)
		}
		if _, err := semver.NewConstraint(l.Needs[name]); err != nil {
			return l.doc.Errorf(at, `write the versions of %s that will do like "^1.2", ">=1.2, <3" or "*"`, name)
		}
	}
	return nil
}
