package platform

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// A Name is a kind with an object's id or key.
type Name struct {
	Kind *Kind
	ID   string
}

func (n Name) String() string { return n.Kind.Name + "/" + n.ID }

// Identify returns an object's id as text, or "" if it lacks a part of it.
func (k *Kind) Identify(object value.Object) string { return k.joinID(valuesAt(k.Paths.ID, object)) }

func valuesAt(paths value.Paths, object value.Object) []any {
	var values []any
	for _, path := range paths {
		values = append(values, path.Get(object))
	}
	return values
}

// isBlank reports whether a value is null or the empty text.
func isBlank(v any) bool { return v == nil || v == any("") }

var dotEscaper = strings.NewReplacer(`\`, `\\`, ".", `\.`)

// joinID joins the parts of an id with dots, or returns "" if all are empty or one is null.
// Dots within the parts are escaped, so that two different ids never give the same text.
func (k *Kind) joinID(parts []any) string {
	if slices.Contains(parts, nil) {
		return ""
	}
	return k.joinParts(parts)
}

func (k *Kind) joinParts(parts []any) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = k.Spell(part)
		if len(parts) > 1 {
			texts[i] = dotEscaper.Replace(texts[i])
		}
	}

	if strings.Join(texts, "") == "" {
		return ""
	}
	return strings.Join(texts, ".")
}

// IdentifyListed is Identify for an object on the target, which may be a stranger's with null in a part of its id.
// The field is missing only if the object has nothing at all where its id should be.
func (k *Kind) IdentifyListed(object value.Object) (id string, missing bool) {
	parts := valuesAt(k.Paths.ID, object)
	return k.joinParts(parts), !slices.ContainsFunc(parts, func(part any) bool { return part != nil })
}

// Spell returns an id as text.
func (k *Kind) Spell(id any) string {
	if k.IDs == ByUUID {
		return strings.ToLower(value.Text(id))
	}
	return value.Text(id)
}

// Matching returns a text that is the same for objects that match, given their
// normal forms. It is "" for a kind that is matched by id alone.
func (k *Kind) Matching(normal value.Object) string {
	paths := k.Paths.Match
	if len(paths) == 0 && k.IDs == ByName {
		paths = k.Paths.ID
	}

	var text strings.Builder
	for _, path := range paths {
		text.WriteString(value.Canonical(path.Get(normal)) + ",")
	}
	return text.String()
}

// Title returns what people call an object, if that is not its id.
func (k *Kind) Title(object value.Object) string {
	for _, path := range slices.Backward(k.Paths.Match) {
		title, isText := path.Get(object).(string)
		if isText && !k.Paths.ID.Cover(path) && !UUID.MatchString(title) {
			return title
		}
	}
	return ""
}

// Listed turns an item of a list into an object as it is written.
// In a list for each object of another kind, parent is that object.
func (k *Kind) Listed(item any, parent value.Object) (value.Object, error) {
	object, ok := item.(value.Object)
	if !ok {
		return nil, fmt.Errorf("the list of %s holds something that is not an object; check reply in the platform file", k.Name)
	}

	object, err := k.Read.object(object, parent)
	return k.WithSingleID(object), err
}

// WithSingleID gives the one object of a single kind its id, which is the kind's name.
func (k *Kind) WithSingleID(object value.Object) value.Object {
	if !k.Single {
		return object
	}
	return k.Paths.ID[0].Set(object, k.Name)
}

// Normal returns an object in the form in which it is compared.
func (k *Kind) Normal(object value.Object) (value.Object, error) {
	readable := k.Paths.Hidden.Remove(object)
	normal, err := k.Normalize.object(readable, nil)
	if err != nil {
		return nil, err
	}

	// Once a stamp has been appended to a field, an empty text cannot be told from null there.
	if k.Place.In != "" && k.Paths.Stamp.Get(normal) == any("") {
		normal = k.Paths.Stamp.Set(normal, nil)
	}
	return normal, nil
}

// Units returns what is compared of an object in its normal form.
func (k *Kind) Units(normal value.Object) []value.Unit {
	return slices.DeleteFunc(value.Units(normal, k.Paths.Whole), func(u value.Unit) bool {
		// A null above the stamp cannot stay null.
		nullAboveStamp := u.Value == nil && k.isAboveStampField(u.Path)
		return nullAboveStamp || k.Paths.ID.Cover(u.Path)
	})
}

// isAboveStampField reports whether a path leads to an object with the text field that holds the stamp.
func (k *Kind) isAboveStampField(path value.Path) bool {
	return k.Place.In != "" && len(path) < len(k.Paths.Stamp) && path.Covers(k.Paths.Stamp)
}

// Hidden returns the values of an object that the target never shows.
func (k *Kind) Hidden(object value.Object) []value.Unit { return unitsAt(k.Paths.Hidden, object) }

func unitsAt(paths value.Paths, object value.Object) []value.Unit {
	var units []value.Unit
	for _, path := range paths {
		path.Each(object, func(at value.Path, found any) {
			units = append(units, value.Unit{Path: at, Value: found})
		})
	}
	return units
}

// Secrets returns the paths at which the platform says that an object holds secrets.
func (k *Kind) Secrets(object value.Object) (value.Paths, error) {
	var paths value.Paths
	for _, unit := range unitsAt(k.Paths.Unreadable, object) {
		paths = append(paths, unit.Path)
	}

	marked, err := k.Secret.Paths(object)
	for _, path := range marked {
		if !isBlank(path.Get(object)) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Default returns what a field goes back to.
func (k *Kind) Default(path value.Path) any { return k.Defaults[path.String()] }

// HasDefault reports whether the platform file says what a field goes back to.
func (k *Kind) HasDefault(path value.Path) bool {
	_, has := k.Defaults[path.String()]
	return has
}

// IsDefault reports whether a value is what a field has when nobody sets it. All empty values count as the same.
func (k *Kind) IsDefault(path value.Path, v any) bool {
	fallback := k.Default(path)
	bothEmpty := isBlank(value.Plain(v)) && isBlank(value.Plain(fallback))
	return bothEmpty || value.Equal(v, fallback)
}

// Mark returns the object with a stamp, if its kind has a field for one.
func (k *Kind) Mark(object value.Object, s *stamp.Stamp) value.Object {
	if s == nil {
		return object
	}

	path := k.Paths.Stamp
	switch {
	case k.Place.In != "":
		unstamped, _, _ := stamp.Cut(value.Text(path.Get(object)))
		return path.Set(object, s.Append(unstamped))
	case k.Place.At != "":
		return path.Set(object, s.String())
	}
	return object
}

// Unmark returns an object's stamp, and the object as it is without it.
func (k *Kind) Unmark(object value.Object) (value.Object, *stamp.Stamp, error) {
	path := k.Paths.Stamp
	text, _ := path.Get(object).(string)
	rest, s, err := stamp.Cut(text)

	switch {
	case s == nil:
		return object, nil, err
	case k.Place.In == "":
		return k.withoutStampKey(object), s, nil
	case rest == "":
		return path.Set(object, k.Default(path)), s, nil
	}
	return path.Set(object, rest), s, nil
}

// withoutStampKey removes the key that is the stamp's own. If that empties
// the field around it, the field goes back to its default, where it has one.
func (k *Kind) withoutStampKey(object value.Object) value.Object {
	path := k.Paths.Stamp
	object = value.Paths{path}.Remove(object)

	field := path[:len(path)-1]
	fallback, hasDefault := k.Defaults[field.String()]
	if hasDefault && value.Plain(field.Get(object)) == nil {
		object = field.Set(object, fallback)
	}
	return object
}
