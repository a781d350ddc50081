// Package tenancy is a small low-code platform in memory, with the traits that
// make installs hard: checked references, a cycle among them, paging, unique
// names and cascades. It has a REST API and a typical MCP server.
package tenancy

import (
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"toolfit/internal/packctl/value"
)

// PageSize is how many objects a list gives at once.
const PageSize = 50

// Objects are lists of objects by kind.
type Objects map[string][]value.Object

// A Tenancy is safe for concurrent use.
type Tenancy struct {
	Token string

	mu       sync.Mutex
	objects  map[string]map[string]value.Object // by kind and id; never changed in place
	idByName map[objectName]string
	writes   int
}

// An objectName is unique among the objects of a tenancy, as an objectID is.
type objectName struct{ kind, name string }

type objectID struct{ kind, id string }

func nameOf(kind string, object value.Object) objectName {
	return objectName{kind: kind, name: value.Text(object["name"])}
}

// New returns an empty tenancy that answers to a token.
func New(token string) *Tenancy {
	objects := map[string]map[string]value.Object{}
	for _, k := range kinds {
		objects[k.name] = map[string]value.Object{}
	}
	return &Tenancy{Token: token, objects: objects, idByName: map[objectName]string{}}
}

// A fault is an error with its HTTP status.
type fault struct {
	status int
	error
}

func faultf(status int, format string, args ...any) error {
	return fault{status: status, error: fmt.Errorf(format, args...)}
}

// Load puts objects in as they are, unchecked.
func (t *Tenancy) Load(objects Objects) {
	t.mu.Lock()
	defer t.mu.Unlock()

	for _, k := range kinds {
		for _, object := range objects[k.name] {
			t.put(k, object, nil)
		}
	}
}

// Dump returns all objects, in the order of their ids. It has the records only if there are any.
func (t *Tenancy) Dump() Objects {
	t.mu.Lock()
	defer t.mu.Unlock()

	all := Objects{}
	for _, k := range kinds {
		all[k.name] = t.sorted(k)
	}
	if len(all[records]) == 0 {
		delete(all, records)
	}
	return all
}

func (t *Tenancy) sorted(k kind) []value.Object {
	list := []value.Object{}
	for _, id := range value.SortedKeys(t.objects[k.name]) {
		list = append(list, t.objects[k.name][id])
	}
	return list
}

// list returns the reply with one page of a kind's objects. The first page is 1.
func (t *Tenancy) list(k kind, page int) value.Object {
	all := t.sorted(k)
	pages := (len(all) + PageSize - 1) / PageSize
	page = max(page, 1)

	data := []value.Object{}
	if page <= pages {
		start := (page - 1) * PageSize
		data = all[start:min(len(all), start+PageSize)]
	}
	return value.Object{"data": data, "page": page, "pages": pages, "total": len(all)}
}

func (t *Tenancy) get(k kind, id string) (value.Object, error) {
	if object := t.objects[k.name][id]; object != nil {
		return object, nil
	}
	return nil, faultf(http.StatusNotFound, "%s has no %q", k.name, id)
}

// createAll makes all of the objects or none.
func (t *Tenancy) createAll(k kind, items []any) ([]value.Object, error) {
	var made []value.Object
	for _, item := range items {
		object, err := t.create(k, item)
		if err != nil {
			for _, earlier := range made {
				t.drop(objectID{kind: k.name, id: value.Text(earlier["id"])})
			}
			return nil, err
		}
		made = append(made, object)
	}
	return made, nil
}

func (t *Tenancy) create(k kind, body any) (value.Object, error) {
	fields, _ := body.(value.Object)
	id, _ := fields["id"].(string)
	name, _ := fields["name"].(string)
	if id == "" || name == "" {
		return nil, faultf(http.StatusBadRequest, "an object needs an id and a name")
	}
	if t.objects[k.name][id] != nil {
		return nil, faultf(http.StatusConflict, "the id %q is taken", id)
	}

	if err := t.check(k, id, fields); err != nil {
		return nil, err
	}
	return t.put(k, fields, nil), nil
}

func (t *Tenancy) update(k kind, id string, body any) (value.Object, error) {
	old, err := t.get(k, id)
	if err != nil {
		return nil, err
	}

	fields, isObject := body.(value.Object)
	givenID, hasID := fields["id"]
	changesID := hasID && givenID != any(id)
	if !isObject || changesID {
		return nil, faultf(http.StatusBadRequest, "send an object, with no other id in it")
	}

	if err := t.check(k, id, fields); err != nil {
		return nil, err
	}
	return t.put(k, fields, old), nil
}

// check checks the fields that are to be written to the object with an id.
func (t *Tenancy) check(k kind, id string, fields value.Object) error {
	for _, field := range value.SortedKeys(fields) {
		if k.fields[field] == "" && commonFields[field] == "" {
			return faultf(http.StatusBadRequest, "%s have no field %q that can be set", k.name, field)
		}
	}

	if name, given := fields["name"]; given {
		holder, taken := t.idByName[nameOf(k.name, fields)]
		if taken && holder != id {
			return faultf(http.StatusConflict, "the name %q is taken by %s", name, holder)
		}
	}
	return t.checkReferences(k, fields)
}

// checkReferences returns a fault for the last reference that leads nowhere, if there is one.
func (t *Tenancy) checkReferences(k kind, fields value.Object) error {
	var err error
	for _, r := range k.refs {
		value.ParsePath(r.at).Each(fields, func(at value.Path, to any) {
			if to != nil && t.objects[r.to][value.Text(to)] == nil {
				err = faultf(http.StatusUnprocessableEntity, "%s refers to %q, which is not among the %s", at, to, r.to)
			}
		})
	}
	return err
}

// clockStart is the time before the first write. The clock ticks a second with each write, so that runs repeat exactly.
var clockStart = time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)

// put stores the fields over an old object, which may be nil, and adds what a server adds.
func (t *Tenancy) put(k kind, fields, old value.Object) value.Object {
	if k.name != records { // so that the times of all other objects do not depend on how often an integration writes
		t.writes++
	}
	now := clockStart.Add(time.Duration(t.writes) * time.Second).Format(time.RFC3339)

	object := value.Object{"description": "", "enabled": true, "created_at": now}
	maps.Copy(object, old)
	maps.Copy(object, fields)

	id := value.Text(object["id"])
	revision, _ := old["revision"].(int)
	object["updated_at"] = now
	object["revision"] = revision + 1
	object["links"] = value.Object{"self": "/api/" + k.name + "/" + id}

	delete(t.idByName, nameOf(k.name, old))
	t.idByName[nameOf(k.name, object)] = id
	t.objects[k.name][id] = object
	return object
}

// drop takes an object out, whatever refers to it.
func (t *Tenancy) drop(o objectID) {
	delete(t.idByName, nameOf(o.kind, t.objects[o.kind][o.id]))
	delete(t.objects[o.kind], o.id)
}
