package pack

import (
	"strconv"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// A linker checks the objects of a pack against one another.
type linker struct {
	*loader
	outside map[platform.Name]bool // Pack.Outside, as a set
	holders map[uniqueValue]*Object
}

// A uniqueValue is one that no two objects may have.
type uniqueValue struct {
	kind      *platform.Kind
	path      string
	canonical string
}

// link gives each object its references, and checks them and the unique values.
func (l *loader) link() {
	linker := &linker{
		loader:  l,
		outside: map[platform.Name]bool{},
		holders: map[uniqueValue]*Object{},
	}

	linker.readRequires()
	for _, o := range l.Objects {
		linker.addLinks(o)
		linker.checkUnique(o)
		if o.Kind.Rows != nil {
			o.Links = append(o.Links, l.rowLinks(o)...)
		}
	}
}

// readRequires takes the objects that pack.yaml says every target has.
func (l *linker) readRequires() {
	for i, required := range l.Requires {
		kind, id, _ := strings.Cut(required, "/")
		k := l.Platform.Kinds[kind]
		if k == nil || id == "" {
			kinds := strings.Join(value.SortedKeys(l.Platform.Kinds), ", ")
			l.report(l.doc.Errorf([]string{"requires", strconv.Itoa(i)}, "write KIND/ID, with one of %s", kinds))
			continue
		}
		l.expectOnTarget(platform.Name{Kind: k, ID: k.Spell(id)})
	}
}

func (l *linker) expectOnTarget(name platform.Name) {
	if !l.outside[name] {
		l.outside[name] = true
		l.Outside = append(l.Outside, name)
	}
}

// addLinks keeps the soft references that name a known object, and checks all others.
func (l *linker) addLinks(o *Object) {
	for _, link := range o.Kind.Links(o.Body) {
		known := l.byID[link.To] != nil || l.outside[link.To]
		switch {
		case known:
		case link.Soft || l.hasUnsetVar(link.To.ID):
			continue
		case link.Kind.Outside:
			l.expectOnTarget(link.To)
		default:
			l.report(o.Errorf("%s: %s refers to %s, which is not in the pack; "+
				"add it, or list it under requires in pack.yaml if every target has it", o.Name(), link.Path, link.To))
		}
		o.Links = append(o.Links, link)
	}
}

func (l *linker) checkUnique(o *Object) {
	for _, path := range o.Kind.Paths.Unique {
		v := path.Get(o.Body)
		if v == nil {
			continue
		}

		held := uniqueValue{kind: o.Kind, path: path.String(), canonical: value.Canonical(v)}
		if other := l.holders[held]; other != nil {
			l.report(o.Errorf("%s has the same %s as %s, and %s allows that only once",
				o.Name(), path, other.Name(), l.Platform.Name))
		}
		l.holders[held] = o
	}
}
