package export

import (
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// An inventory holds all of a target's objects, and knows how they relate.
type inventory struct {
	objects   []*target.Object // by kind, and then by id
	byName    map[platform.Name]*target.Object
	unreached []string // the kinds that the transport does not reach
}

func newInventory(p *platform.Platform, snapshot *target.Snapshot) *inventory {
	inv := &inventory{byName: map[platform.Name]*target.Object{}}
	for _, k := range p.Order {
		objects, reached := snapshot.Objects[k]
		if !reached {
			inv.unreached = append(inv.unreached, k.Name)
		}
		inv.objects = append(inv.objects, objects...)
	}

	for _, o := range inv.objects {
		inv.byName[o.Name()] = o
	}
	return inv
}

// parent returns the object that this one is a part of, or nil.
func (inv *inventory) parent(o *target.Object) *target.Object {
	for _, link := range o.Kind.Links(o.Body) {
		nested := slices.ContainsFunc(link.Kind.Children, func(c *platform.Child) bool {
			return c.Kind == o.Kind.Name && c.Link == link.Path.String()
		})
		sharesStamp := link.Kind.Name == o.Kind.Stamp.Parent && link.OnDelete == platform.Cascade
		if nested || sharesStamp {
			return inv.byName[link.To]
		}
	}
	return nil
}

// parts returns, for each object, those that are exported along with it.
func (inv *inventory) parts() map[*target.Object][]*target.Object {
	parts := map[*target.Object][]*target.Object{}
	for _, o := range inv.objects {
		if parent := inv.parent(o); parent != nil {
			parts[parent] = append(parts[parent], o)
		}

		for _, link := range o.Kind.Links(o.Body) {
			other := inv.byName[link.To]
			if link.Takes && other != nil { // the other is nothing without this one
				parts[other] = append(parts[other], o)
			}
		}
	}
	return parts
}

// builtIn reports whether an object is the platform's own, or only joins such objects.
func (inv *inventory) builtIn(o *target.Object) bool {
	if o.System {
		return true
	}
	links := o.Kind.Links(o.Body)
	if len(links) == 0 || len(o.Kind.Match) == 0 {
		return false
	}

	// It only joins them if each field by which it is matched is null or refers to one of them.
	for _, path := range o.Kind.Paths.Match {
		refersToBuiltIn := slices.ContainsFunc(links, func(link platform.Link) bool {
			other := inv.byName[link.To]
			return slices.Equal(link.Path, path) && other != nil && other.System
		})
		if path.Get(o.Body) != nil && !refersToBuiltIn {
			return false
		}
	}
	return true
}

// A selection is the objects that an export takes.
type selection struct {
	inventory *inventory
	except    []filter

	chosen   map[*target.Object]bool
	personal map[*target.Object]bool // left out, since each is a single user's
	pending  []*target.Object        // chosen, with references and parts that are yet to be taken
}

// choose selects what the filters name, with its parts and all that it refers to.
func choose(inv *inventory, only, except []filter) (*selection, error) {
	if err := checkPatterns(slices.Concat(only, except), inv.objects); err != nil {
		return nil, err
	}

	s := &selection{
		inventory: inv,
		except:    except,
		chosen:    map[*target.Object]bool{},
		personal:  map[*target.Object]bool{},
	}
	for _, o := range inv.objects {
		if len(only) == 0 || anyMatches(only, o) {
			s.take(o)
		}
	}

	parts := inv.parts()
	for len(s.pending) > 0 {
		o := s.pending[0]
		s.pending = s.pending[1:]

		for _, link := range o.Kind.Links(o.Body) {
			s.take(inv.byName[link.To])
		}
		for _, part := range parts[o] {
			s.take(part)
		}
	}
	return s, nil
}

// take chooses an object, unless it is one that is to be left out. It may be given nil.
func (s *selection) take(o *target.Object) {
	if o == nil || s.chosen[o] {
		return
	}
	if s.inventory.builtIn(o) || s.excepted(o) {
		return
	}
	if personal, _ := o.Kind.Personal.Holds(o.Body); personal {
		s.personal[o] = true
		return
	}

	s.chosen[o] = true
	s.pending = append(s.pending, o)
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
