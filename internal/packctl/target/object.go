package target

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// An Object is one that the target has.
type Object struct {
	Kind        *platform.Kind
	ID          string
	Body        value.Object // without its stamp and the ignored fields
	Normal      value.Object
	Stamp       *stamp.Stamp // as it stands on the object, which a copy also has
	Born        string       // when it was created, if the platform file says where to read that
	Version     any          // what the server changes with each write, if the platform file says where to read that
	ETag        string       // only if it was read by itself
	System      bool         // it is the platform's own
	Secret      value.Paths
	Destructive value.Paths // the fields whose change may destroy data
}

// Name returns the object's kind and id.
func (o *Object) Name() platform.Name { return platform.Name{Kind: o.Kind, ID: o.ID} }

// Plainest returns the object with the fewest values that are not defaults, or nil if there is none.
// Of several that have all of a write's values, that is the one which the write has made.
func Plainest(objects []*Object) *Object {
	if len(objects) == 0 {
		return nil
	}

	values := func(o *Object) int {
		return len(slices.DeleteFunc(o.Kind.Units(o.Normal), func(u value.Unit) bool { return o.Kind.IsDefault(u.Path, u.Value) }))
	}
	return slices.MinFunc(objects, func(a, b *Object) int { return values(a) - values(b) })
}

// NewObject takes an item of a list. It returns nil for one that no pack could name, since its id is empty.
func NewObject(k *platform.Kind, item any, parent value.Object) (*Object, error) {
	body, err := k.Listed(item, parent)
	if err != nil {
		return nil, err
	}
	system, err := k.System.Holds(body)
	if err != nil {
		return nil, err
	}

	id, missing := k.IdentifyListed(body)
	if missing && !system {
		return nil, fmt.Errorf("one of them has no %s; check id and reply in the platform file", strings.Join(k.ID, " or "))
	}
	if id == "" {
		return nil, nil
	}
	o := &Object{Kind: k, ID: id, System: system}

	// These may depend on the ignored fields.
	fragile, err := k.Fragile.Paths(body)
	if err != nil {
		return nil, err
	}
	o.Destructive = append(fragile, k.Paths.Destructive...)
	if k.Born != "" {
		o.Born = value.Text(value.ParsePath(k.Born).Get(body))
	}
	if k.Version != "" {
		o.Version = value.ParsePath(k.Version).Get(body)
	}

	o.Body, o.Stamp, err = k.Unmark(k.Paths.Ignore.Remove(body))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Name(), err)
	}
	o.Secret, err = k.Secrets(o.Body)
	if err != nil {
		return nil, err
	}
	o.Normal, err = k.Normal(o.Body)
	return o, err
}
