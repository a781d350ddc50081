package export

import (
	"fmt"
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A selection is the objects that a pack takes.
type selection struct {
	inventory *inventory
	filters
	omissions *omissions

	chosen  map[*target.Object]bool
	refused map[*target.Object]bool        // left out, and named as that
	cleared map[*target.Object]value.Paths // references that are left out of chosen objects
	pending []*target.Object               // chosen, with references and parts that are yet to be taken
}

// choose selects what the filters name, with its parts and all that it refers to.
func choose(inv *inventory, f filters, left *omissions) (*selection, error) {
	if err := checkPatterns(slices.Concat(f.only, f.except, f.with), inv); err != nil {
		return nil, err
	}

	s := &selection{
		inventory: inv,
		filters:   f,
		omissions: left,
		chosen:    map[*target.Object]bool{},
		refused:   map[*target.Object]bool{},
		cleared:   map[*target.Object]value.Paths{},
	}
	for _, o := range inv.objects {
		if f.names(o) && !hasOnlyDefaults(o) {
			s.take(o)
		}
	}

	parts := inv.parts()
	for len(s.pending) > 0 {
		o := s.pending[0]
		s.pending = s.pending[1:]

		for _, link := range inv.links(o) {
			s.take(inv.byName[link.To])
		}
		for _, part := range parts[o] {
			s.take(part)
		}
	}

	s.dropDangling()
	s.noteUnchosen()
	return s, nil
}

// hasOnlyDefaults reports whether a single object has nothing for a pack to set.
func hasOnlyDefaults(o *target.Object) bool {
	k := o.Kind
	return k.Single && !slices.ContainsFunc(k.Units(k.Paths.Local.Remove(o.Body)), func(u value.Unit) bool { return !isDefault(k, u) })
}

// take chooses an object, unless it is one that is to be left out. It may be given nil.
func (s *selection) take(o *target.Object) {
	if o == nil || s.chosen[o] || s.refused[o] || s.inventory.builtIn(o) {
		return
	}

	personal, _ := o.Kind.Personal.Holds(o.Body)
	switch {
	case s.excepted(o):
		s.refuse(o, "what --except names")
	case personal:
		s.refuse(o, "single users' own objects")
	default:
		s.chosen[o] = true
		s.pending = append(s.pending, o)
	}
}

func (s *selection) refuse(o *target.Object, reason string) {
	delete(s.chosen, o)
	s.refused[o] = true
	s.omissions.count(reason, o.Kind.Name)
}

// excepted reports whether a filter leaves out the object, or one that it is a part of.
func (s *selection) excepted(o *target.Object) bool {
	for ; o != nil; o = s.inventory.parent(o) {
		if anyMatches(s.except, o) {
			return true
		}
	}
	return false
}

// dropDangling leaves out each reference that no target could meet, or its whole object if that cannot do without.
func (s *selection) dropDangling() {
	dropped := map[platform.Name]bool{}
	for again := true; again; {
		again = false
		for _, o := range s.inventory.objects {
			i := slices.IndexFunc(s.dangling(o, dropped), func(link platform.Link) bool { return !link.Optional && !link.Unchecked })
			if i < 0 {
				continue
			}

			link := s.dangling(o, dropped)[i]
			s.omissions.count("objects that need what a pack cannot bring", describeNeed(o, link))
			delete(s.chosen, o)
			s.refused[o] = true
			dropped[o.Name()] = true
			again = true
		}
	}

	for _, o := range s.inventory.objects {
		for _, link := range s.dangling(o, dropped) {
			s.cleared[o] = append(s.cleared[o], link.Path)
			s.omissions.count("references to what a pack cannot bring", placeOf(o, link.Path))
		}
	}
}

// dangling returns those references of a chosen object that lead nowhere. A row can refer only to what the pack has.
func (s *selection) dangling(o *target.Object, dropped map[platform.Name]bool) []platform.Link {
	if !s.chosen[o] {
		return nil
	}

	return slices.DeleteFunc(s.inventory.links(o), func(link platform.Link) bool {
		inColumn := o.Kind.Rows != nil && link.Path[0] == platform.RowValues
		if inColumn {
			return s.chosen[s.inventory.byName[link.To]]
		}
		return link.Soft || (s.inventory.exists(link.To) && !dropped[link.To])
	})
}

func describeNeed(o *target.Object, link platform.Link) string {
	if o.Kind.Rows != nil {
		return "rows with " + placeOf(o, link.Path)
	}
	return fmt.Sprintf("%s for %s", o.Kind.Name, link.To)
}

// placeOf names a field of a kind, or a column of a table.
func placeOf(o *target.Object, path value.Path) string {
	if o.Kind.Rows == nil {
		return o.Kind.Name + "." + path.String()
	}
	table, _ := platform.TableOf(o.Body)
	return table + "." + path[len(path)-1]
}

// noteUnchosen counts what was passed over without a reason of its own.
func (s *selection) noteUnchosen() {
	for _, o := range s.inventory.objects {
		switch {
		case s.chosen[o] || s.refused[o] || hasOnlyDefaults(o):
		case s.inventory.builtIn(o):
			s.omissions.count("the platform's own objects", o.Kind.Name)
		case len(s.only) > 0:
			s.omissions.count("what --only does not name", o.Kind.Name)
		default:
			s.omissions.count("content that nothing refers to, which --with "+o.Kind.Name+" takes", o.Kind.Name)
		}
	}
}

// byKind returns the chosen objects of each kind, in the order of their ids.
func (s *selection) byKind() map[*platform.Kind][]*target.Object {
	byKind := map[*platform.Kind][]*target.Object{}
	for _, o := range s.inventory.objects {
		if s.chosen[o] {
			byKind[o.Kind] = append(byKind[o.Kind], o)
		}
	}
	return byKind
}
