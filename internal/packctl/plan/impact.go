package plan

import (
	"fmt"
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// A reference leads from one object on the target to another.
type reference struct {
	*platform.Ref
	from, to *target.Object
}

// indexReferences finds the references from and to leaving objects, as they will
// be once the creates and updates are done.
func (r *removal) indexReferences() {
	for _, k := range r.Pack.Platform.Order {
		if k.Rows != nil { // they are their table's data
			continue
		}
		for _, o := range r.Snapshot.Objects[k] {
			r.indexReferencesFrom(o)
		}
	}
}

func (r *removal) indexReferencesFrom(from *target.Object) {
	holder := r.holders[from]
	for _, link := range from.Kind.Links(from.Body) {
		if holder != nil && holder.rewrites(link.Path) {
			continue
		}
		to := r.byID[link.To]
		if to == nil || to == from {
			continue
		}

		if r.leaving[to] || r.leaving[from] {
			ref := reference{Ref: link.Ref, from: from, to: to}
			r.incoming[to] = append(r.incoming[to], ref)
			r.outgoing[from] = append(r.outgoing[from], ref)
		}
	}
}

// carrier returns the leaving object whose delete takes this one along, or nil.
// Only an earlier kind can, which keeps objects from carrying each other.
func (r *removal) carrier(o *target.Object) *target.Object {
	for _, ref := range r.outgoing[o] {
		if ref.OnDelete == platform.Cascade && r.leaving[ref.to] && r.Rank(ref.to.Kind) < r.Rank(o.Kind) {
			return ref.to
		}
	}
	return nil
}

// isCovered reports whether the question about an object's data is answered by that about one which takes it along.
func (r *removal) isCovered(o *target.Object) bool {
	for carrier := r.carrier(o); carrier != nil; carrier = r.carrier(carrier) {
		request := r.Routes(carrier.Kind).Holds
		if (request != nil && request.Covers) || r.holdsData(carrier) {
			return true
		}
	}
	return false
}

// An impact is what a delete would do to objects that are not leaving. It holds their labels.
type impact struct {
	neededBy []string // they need the object, or one that goes with it
	affected []string // the delete would remove or change them
}

// impactOf follows an object's delete through all its cascades. The plan then rests on each object that it names.
func (r *removal) impactOf(root *target.Object) impact {
	var found impact
	seen := map[*target.Object]bool{root: true}
	queue := []*target.Object{root}

	for len(queue) > 0 {
		o := queue[0]
		queue = queue[1:]

		if !r.Uninstall && slices.Contains(r.Pack.Outside, o.Name()) {
			found.neededBy = append(found.neededBy, "the pack itself")
		}

		for _, ref := range r.outgoing[o] {
			if ref.Takes && o != root && !r.leaving[ref.to] {
				found.affected = append(found.affected, label(ref.to))
				r.restOn(ref.to)
			}
		}

		for _, ref := range r.incoming[o] {
			if seen[ref.from] {
				continue
			}
			r.addReferrer(&found, ref, root)
			if ref.OnDelete == platform.Cascade {
				seen[ref.from] = true
				queue = append(queue, ref.from)
			}
		}
	}
	return impact{neededBy: slices.Compact(found.neededBy), affected: slices.Compact(found.affected)}
}

// addReferrer adds to the impact of root's delete an object that refers to root, or to one that goes with it.
func (r *removal) addReferrer(found *impact, ref reference, root *target.Object) {
	from := ref.from
	if r.leaving[from] {
		return
	}

	madeWithParent, _ := from.Kind.Part.Holds(from.Body)
	if madeWithParent && ref.OnDelete == platform.Cascade && r.owner[from] == nil {
		if !r.isCovered(from) && r.holdsData(from) {
			found.affected = append(found.affected, "the data in "+label(from))
		}
		return
	}

	blocks := ref.OnDelete == platform.Block && !r.goesWith(from, root)
	holder := r.holders[from]
	inPack := holder != nil && holder.Want != nil
	if blocks || inPack {
		found.neededBy = append(found.neededBy, label(from))
	} else {
		found.affected = append(found.affected, label(from))
	}
	r.restOn(from)
}

// goesWith reports whether root's own delete takes an object along.
func (r *removal) goesWith(o, root *target.Object) bool {
	return slices.ContainsFunc(r.outgoing[o], func(ref reference) bool {
		return ref.OnDelete == platform.Cascade && ref.to == root
	})
}

// label returns an object's name, and what people call it.
func label(o *target.Object) string {
	if title := o.Kind.Title(o.Body); title != "" {
		return fmt.Sprintf("%s (%s)", o.Name(), title)
	}
	return o.Name().String()
}
