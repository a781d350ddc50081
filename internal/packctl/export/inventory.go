package export

import (
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// An inventory holds all objects that a pack could be made of, and knows how they relate.
type inventory struct {
	platform *platform.Platform
	objects  []*target.Object // by kind, and then by id
	byName   map[platform.Name]*target.Object
	complete map[*platform.Kind]bool // the kinds of which it has all, so that what it lacks does not exist
	tables   map[*platform.Kind]platform.Tables
}

func newInventory(p *platform.Platform, byKind map[*platform.Kind][]*target.Object) (*inventory, error) {
	inv := &inventory{
		platform: p,
		byName:   map[platform.Name]*target.Object{},
		complete: map[*platform.Kind]bool{},
		tables:   map[*platform.Kind]platform.Tables{},
	}

	bodies := map[string][]any{}
	for _, k := range p.Order {
		objects, listed := byKind[k]
		inv.complete[k] = listed
		inv.add(objects)
		for _, o := range objects {
			bodies[k.Name] = append(bodies[k.Name], o.Body)
		}
	}

	for _, k := range p.Order {
		if k.Rows == nil {
			continue
		}
		tables, err := k.Tables(bodies)
		if err != nil {
			return nil, err
		}
		inv.tables[k] = tables
	}
	return inv, nil
}

func (inv *inventory) add(objects []*target.Object) {
	inv.objects = append(inv.objects, objects...)
	for _, o := range objects {
		inv.byName[o.Name()] = o
	}
}

// tableOf returns the table that a row is in.
func (inv *inventory) tableOf(row *target.Object) (string, *platform.Table) {
	name, _ := platform.TableOf(row.Body)
	return name, inv.tables[row.Kind].Of(name)
}

// links returns an object's references, with those in the columns that a row would be written with.
func (inv *inventory) links(o *target.Object) []platform.Link {
	links := o.Kind.Links(o.Body)
	if o.Kind.Rows == nil {
		return links
	}

	_, table := inv.tableOf(o)
	inColumns := slices.DeleteFunc(inv.platform.RowLinks(o.Kind, table, o.Body), func(link platform.Link) bool {
		return slices.Contains(table.Derived, link.Path[1])
	})
	return append(links, inColumns...)
}

// exists reports whether a pack can count on an object: as its own, or as one that every target has.
func (inv *inventory) exists(name platform.Name) bool {
	k := name.Kind
	if o := inv.byName[name]; o != nil {
		perTarget, _ := k.PerTarget.Holds(o.Body)
		return !perTarget
	}
	if !inv.complete[k] {
		return true
	}

	// Another tool's files do not list the platform's own objects, but a name may show one.
	stub := value.Object{}
	for i, part := range strings.SplitN(name.ID, ".", len(k.Paths.ID)) {
		stub = k.Paths.ID[i].Set(stub, part)
	}
	system, _ := k.System.Holds(stub)
	return system
}

// parent returns the object that this one is a part of, or nil.
func (inv *inventory) parent(o *target.Object) *target.Object {
	for _, link := range o.Kind.Links(o.Body) {
		nested := slices.ContainsFunc(link.Kind.Children, func(c *platform.Child) bool {
			return c.Kind == o.Kind.Name && c.Link == link.Path.String()
		})
		sharesStamp := link.Kind.Name == o.Kind.Place.Parent && link.OnDelete == platform.Cascade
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
	// An object that is about one of a kind with "outside", as a preset for the files is, is someone's work.
	for _, path := range o.Kind.Paths.Match {
		refersToBuiltIn := slices.ContainsFunc(links, func(link platform.Link) bool {
			other := inv.byName[link.To]
			return slices.Equal(link.Path, path) && other != nil && other.System && !link.Kind.Outside
		})
		if path.Get(o.Body) != nil && !refersToBuiltIn {
			return false
		}
	}
	return true
}
