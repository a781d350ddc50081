package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
)

// nameAndSort gives the objects of one kind their keys and the stems of their files, and sorts
// them. The server's ids differ between tenancies, so they play no part.
func (r *renderer) nameAndSort(objects []*target.Object) {
	content := map[*target.Object]string{} // orders objects whose keys are the same
	for _, o := range objects {
		r.keys[o] = o.ID
		if o.Kind.IDs == platform.ByServer {
			body := r.withPackKeys(o)
			r.keys[o] = cmp.Or(pack.MatchKey(o.Kind, body), "unnamed")
			content[o] = value.Canonical(o.Kind.Paths.ID.Remove(body))
		}
	}

	slices.SortStableFunc(objects, func(a, b *target.Object) int {
		return cmp.Or(strings.Compare(r.keys[a], r.keys[b]), strings.Compare(content[a], content[b]))
	})

	takenKeys := nameSet{}
	takenStems := nameSet{}
	for _, o := range objects {
		title := cmp.Or(o.Kind.Title(o.Body), r.keys[o])
		r.stems[o] = takenStems.claim(slug(title, "-"), "-")
		r.keys[o] = takenKeys.claim(r.keys[o], "#")
	}
}

// withPackKeys returns an object's body with the pack's keys in place of the ids that the server chose for others.
func (r *renderer) withPackKeys(o *target.Object) value.Object {
	return platform.Point(o.Body, o.Kind.Links(o.Body), func(link platform.Link) (any, bool) {
		key, named := r.keys[r.inventory.byName[link.To]]
		return key, named && link.Kind.IDs == platform.ByServer
	})
}

// A nameSet holds the names that are taken.
type nameSet map[string]bool

// claim takes and returns the wanted name, with the separator and a number after it if it is not free.
func (taken nameSet) claim(wanted, separator string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(wanted, separator, n)
	}
	taken[name] = true
	return name
}

// maxSlug keeps a file's name far below what file systems allow, however long a title is.
const maxSlug = 60

var (
	notPlain = lazyregexp.New(`[^a-z0-9_]+`)
	reserved = lazyregexp.New(`^(|con|prn|aux|nul|com\d|lpt\d)$`) // no file may be called so on Windows
)

// slug returns a text as it can stand in the name of a file or of a variable.
func slug(text, separator string) string {
	text = notPlain.ReplaceAllString(strings.ToLower(text), separator)
	text = strings.Trim(text, separator)
	if reserved.MatchString(text) {
		text += "_"
	}
	return text[:min(len(text), maxSlug)]
}
