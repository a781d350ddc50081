package tenancy

import (
	"net/http"

	"toolfit/internal/packctl/value"
)

// remove deletes an object and those that a cascade takes with it, or nothing if one of them is still in use.
func (t *Tenancy) remove(k kind, id string) error {
	if _, err := t.get(k, id); err != nil {
		return err
	}

	// One pass finds all, since no cascade among the kinds leads to another.
	deleted := map[objectID]bool{{kind: k.name, id: id}: true}
	t.eachReferrer(deleted, func(from objectID, r reference, _ value.Path) {
		if r.onDelete == cascade {
			deleted[from] = true
		}
	})

	var inUse error
	t.eachReferrer(deleted, func(from objectID, r reference, _ value.Path) {
		if r.onDelete == block {
			inUse = faultf(http.StatusConflict, "%s is still used by %s", id, from.kind)
		}
	})
	if inUse != nil {
		return inUse
	}

	// The references that are left are those that become null.
	t.eachReferrer(deleted, func(from objectID, _ reference, at value.Path) {
		objects := t.objects[from.kind]
		objects[from.id] = at.Set(objects[from.id], nil)
	})
	for o := range deleted {
		t.drop(o)
	}
	return nil
}

// eachReferrer visits the references to a set of objects from objects outside the set.
func (t *Tenancy) eachReferrer(set map[objectID]bool, visit func(from objectID, r reference, at value.Path)) {
	kindsInSet := map[string]bool{}
	for o := range set {
		kindsInSet[o.kind] = true
	}

	for _, k := range kinds {
		for _, r := range k.refs {
			if !kindsInSet[r.to] {
				continue
			}

			path := value.ParsePath(r.at)
			for id, object := range t.objects[k.name] {
				from := objectID{kind: k.name, id: id}
				path.Each(object, func(at value.Path, found any) {
					to := objectID{kind: r.to, id: value.Text(found)}
					if set[to] && !set[from] {
						visit(from, r, at)
					}
				})
			}
		}
	}
}
