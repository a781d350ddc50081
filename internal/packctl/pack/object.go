package pack

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// add takes an object and then the children that are nested in it.
func (l *loader) add(o *Object) {
	l.deriveID(o)

	var children []*Object
	for _, nesting := range o.Kind.Children {
		children = append(children, l.nestedIn(o, nesting)...)
		o.Body = value.Paths{value.ParsePath(nesting.At)}.Remove(o.Body)
	}

	if err := l.complete(o); err != nil {
		l.report(err)
	} else {
		l.byID[o.Name()] = o
		l.Objects = append(l.Objects, o)
	}

	for _, child := range children {
		l.add(child)
	}
}

// deriveID gives a UUID to an object that needs one, has none, and can be told by its match.
func (l *loader) deriveID(o *Object) {
	k := o.Kind
	if k.IDs != platform.ByUUID || k.Identify(o.Body) != "" {
		return
	}
	if key := MatchKey(k, o.Body); key != "" {
		o.Body = k.Paths.ID[0].Set(o.Body, DerivedID(l.Name, k.Name, key))
	}
}

// DerivedID returns the UUID of an object whose pack gives it none. Stamps hold it, so it must never change.
func DerivedID(pack, kind, key string) string {
	sum := sha256.Sum256([]byte(pack + "/" + kind + "/" + key))
	sum[6] = sum[6]&0x0f | 0x40 // version 4, which every platform takes
	sum[8] = sum[8]&0x3f | 0x80 // the variant of RFC 9562
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// MatchKey returns the key of an object that has no id in its pack.
func MatchKey(k *platform.Kind, body value.Object) string {
	var parts []string
	for _, path := range k.Paths.Match {
		if part := value.Text(path.Get(body)); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ".")
}

// nestedIn returns the objects in one of a parent's lists, each with a reference to the parent.
func (l *loader) nestedIn(parent *Object, nesting *platform.Child) []*Object {
	parentID := parent.Kind.Paths.ID[0].Get(parent.Body)
	link := value.ParsePath(nesting.Link)
	items, _ := value.ParsePath(nesting.At).Get(parent.Body).([]any)

	var children []*Object
	for _, item := range items {
		body, ok := item.(value.Object)
		if !ok {
			continue // the API lists children by their ids, which says nothing new
		}
		if parentID == nil {
			l.report(parent.Errorf("its nested %s must refer to it, so give it the field %s; "+
				"any text will do where the server chooses ids", nesting.At, parent.Kind.ID[0]))
			break
		}
		if given := link.Get(body); given != nil && !value.Equal(given, parentID) {
			l.report(parent.Errorf("one of its nested %s has another %s; remove that field, or move the object",
				nesting.At, nesting.Link))
		}

		children = append(children, &Object{
			Kind: l.Platform.Kinds[nesting.Kind],
			Body: link.Set(body, parentID),
			File: parent.File,
			Line: parent.Line,
		})
	}
	return children
}

// complete gives an object its final body and its key, and returns the first mistake in it.
func (l *loader) complete(o *Object) error {
	if err := l.include(o); err != nil {
		return err
	}
	if err := l.substitute(o); err != nil {
		return err
	}
	if err := checkStampField(o); err != nil {
		return err
	}
	if err := makeAsWritten(o); err != nil {
		return err
	}
	if err := l.noteSecrets(o); err != nil {
		return err
	}

	o.Key = o.Kind.Identify(o.Body)
	if o.Key == "" && o.Kind.IDs == platform.ByServer {
		o.Key = MatchKey(o.Kind, o.Body)
	}
	if err := l.checkKey(o); err != nil {
		return err
	}
	if err := l.checkKeyIsFree(o); err != nil {
		return err
	}

	if _, err := o.Kind.Normal(o.Body); err != nil {
		return o.Errorf("%s: %v", o.Name(), err)
	}
	return nil
}

// checkStampField checks the field to which the stamp is appended, if the kind has one.
func checkStampField(o *Object) error {
	k := o.Kind
	if k.Stamp.In == "" {
		return nil
	}

	switch k.Paths.Stamp.Get(o.Body).(type) {
	case nil, string:
		return nil
	}
	return o.Errorf("%s must be text, since the stamp goes there", k.Stamp.In)
}

// makeAsWritten takes the ignored fields and any stamp off an object, and gives it null for each assumed field that it lacks.
func makeAsWritten(o *Object) error {
	k := o.Kind
	body, _, err := k.Unmark(k.Paths.Ignore.Remove(o.Body))
	if err != nil {
		return o.Errorf("%v", err)
	}

	for _, path := range k.Paths.Assumed {
		body = path.Set(body, path.Get(body))
	}
	o.Body = k.WithSingleID(body)
	return nil
}

// noteSecrets notes the places at which the platform says that an object holds secrets, and their values.
func (l *loader) noteSecrets(o *Object) error {
	paths, err := o.Kind.Secrets(o.Body)
	if err != nil {
		return o.Errorf("%v", err)
	}

	for _, path := range paths {
		l.Secrets = append(l.Secrets, value.Text(path.Get(o.Body)))
	}
	o.Secret = append(o.Secret, paths...)
	return nil
}

// checkKey checks that an object has a key of the right form, which may be shown.
func (l *loader) checkKey(o *Object) error {
	k := o.Kind
	namingFields := slices.Concat(k.Paths.ID, k.Paths.Match)
	if slices.ContainsFunc(namingFields, o.Secret.Touch) {
		return o.Errorf("a secret stands in a field that names the object (%s), and names are shown; "+
			"use a plain variable there", strings.Join(slices.Concat(k.ID, k.Match), ", "))
	}

	if o.Key == "" && k.IDs == platform.ByServer {
		return o.Errorf("an object of %s needs %s", k.Name, strings.Join(k.Match, " or "))
	}
	if o.Key == "" {
		return o.Errorf("an object of %s needs %s", k.Name, strings.Join(k.ID, " and "))
	}

	if k.IDs == platform.ByUUID {
		isUUID := platform.UUID.FindString(o.Key) == o.Key
		if !isUUID && !l.hasUnsetVar(o.Key) {
			return o.Errorf("%s: the id must be a UUID; uuidgen makes one", o.Name())
		}
	}
	return nil
}

func (l *loader) checkKeyIsFree(o *Object) error {
	first := l.byID[o.Name()]
	if first == nil {
		return nil
	}

	advice := ""
	if o.Kind.IDs != platform.ByName {
		advice = ". If both are meant, give each an id of its own"
	}
	return o.Errorf("%s stands twice; the first is at %s:%d%s", o.Name(), first.File, first.Line, advice)
}
