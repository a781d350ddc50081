package target

import (
	"fmt"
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
	System      bool         // it is the platform's own
	Secret      value.Paths
	Destructive value.Paths // the fields whose change may destroy data
}

// Name returns the object's kind and id.
func (o *Object) Name() platform.Name { return platform.Name{Kind: o.Kind, ID: o.ID} }

// NewObject takes an item of a list. It returns nil for one of the platform's own that has no id.
func NewObject(k *platform.Kind, item any, parent value.Object) (*Object, error) {
	body, err := k.Listed(item, parent)
	if err != nil {
		return nil, err
	}
	system, err := k.System.Holds(body)
	if err != nil {
		return nil, err
	}

	o := &Object{Kind: k, ID: k.Identify(body), System: system}
	if o.ID == "" && o.System {
		return nil, nil
	}
	if o.ID == "" {
		return nil, fmt.Errorf("one of them has no %s; check id and reply in the platform file", strings.Join(k.ID, " or "))
	}

	// These may depend on the ignored fields.
	fragile, err := k.Fragile.Paths(body)
	if err != nil {
		return nil, err
	}
	o.Destructive = append(fragile, k.Paths.Destructive...)
	if k.Born != "" {
		o.Born = value.Text(value.ParsePath(k.Born).Get(body))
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
