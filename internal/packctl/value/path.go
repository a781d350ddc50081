package value

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Path leads into a value by keys and list positions. As a pattern, "*" is
// any one step, a last "**" is every value below, and a last "@" every key below.
type Path []string

// The steps that make a path a pattern.
const (
	anyStep     = "*"
	valuesBelow = "**"
	keysBelow   = "@"
)

// ParsePath splits a path at its dots.
func ParsePath(text string) Path {
	if text == "" {
		return nil
	}
	return strings.Split(text, ".")
}

func (p Path) String() string { return strings.Join(p, ".") }

// with returns a path that is one step longer, and shares no memory with p.
func (p Path) with(step string) Path { return append(slices.Clip(p), step) }

// Covers reports whether the pattern p is other, or leads to it.
func (p Path) Covers(other Path) bool {
	if len(p) > len(other) {
		return false
	}
	for i, step := range p {
		if step != other[i] && step != anyStep {
			return false
		}
	}
	return true
}

// Overlaps reports whether one of two paths is the other, or leads to it. Neither is taken for a pattern.
func (p Path) Overlaps(other Path) bool {
	depth := min(len(p), len(other))
	return slices.Equal(p[:depth], other[:depth])
}

// Get returns what lies at the path, or nil.
func (p Path) Get(v any) any {
	for _, step := range p {
		v, _ = child(v, step)
	}
	return v
}

// Exists reports whether there is anything at the path, even if it is null.
func (p Path) Exists(v any) bool {
	last := len(p) - 1
	_, exists := child(p[:last].Get(v), p[last])
	return exists
}

// child returns what lies one step below an object or a list.
func child(v any, step string) (any, bool) {
	switch v := v.(type) {
	case Object:
		item, ok := v[step]
		return item, ok
	case []any:
		i, err := strconv.Atoi(step)
		if err == nil && i >= 0 && i < len(v) {
			return v[i], true
		}
	}
	return nil, false
}

// Set returns the object with a new value at the path. Like Remove, it copies
// what it changes, so values can be shared.
func (p Path) Set(object Object, to any) Object { return p.set(object, to).(Object) }

func (p Path) set(v, to any) any {
	if len(p) == 0 {
		return to
	}
	step := p[0]
	old, exists := child(v, step)
	item := p[1:].set(old, to)

	if list, ok := v.([]any); ok && exists {
		i, _ := strconv.Atoi(step)
		changed := slices.Clone(list)
		changed[i] = item
		return changed
	}

	object, _ := v.(Object) // anything else gives way to a new object
	changed := make(Object, len(object)+1)
	maps.Copy(changed, object)
	changed[step] = item
	return changed
}

// Each visits, in order, all that the pattern finds. The path is visit's to keep.
func (p Path) Each(v any, visit func(at Path, found any)) { p.each(v, nil, visit) }

func (p Path) each(v any, at Path, visit func(Path, any)) {
	if len(p) == 0 {
		visit(slices.Clone(at), v)
		return
	}

	step := p[0]
	rest := p[1:]
	switch step {
	case anyStep:
	case valuesBelow, keysBelow:
		rest = p // these apply again at every depth
	default:
		if item, ok := child(v, step); ok {
			rest.each(item, append(at, step), visit)
		}
		return
	}

	switch v := v.(type) {
	case Object:
		for _, key := range SortedKeys(v) {
			if step == keysBelow {
				visit(at.with(key), key)
			}
			rest.each(v[key], append(at, key), visit)
		}
	case []any:
		for i, item := range v {
			rest.each(item, append(at, strconv.Itoa(i)), visit)
		}
	default:
		if step == valuesBelow {
			visit(slices.Clone(at), v)
		}
	}
}

// Paths is a list of patterns.
type Paths []Path

// ParsePaths parses each text.
func ParsePaths(texts []string) Paths {
	var paths Paths
	for _, text := range texts {
		paths = append(paths, ParsePath(text))
	}
	return paths
}

// Cover reports whether one of the patterns covers the path.
func (ps Paths) Cover(path Path) bool {
	return slices.ContainsFunc(ps, func(p Path) bool { return p.Covers(path) })
}

// Touch reports whether the path lies at, below or above one of the patterns.
func (ps Paths) Touch(path Path) bool {
	return slices.ContainsFunc(ps, func(p Path) bool {
		depth := min(len(p), len(path))
		return p[:depth].Covers(path)
	})
}

// Overlap reports whether one of the paths overlaps this one.
func (ps Paths) Overlap(path Path) bool { return slices.ContainsFunc(ps, path.Overlaps) }

// Remove returns the object without the keys that the patterns name.
func (ps Paths) Remove(object Object) Object {
	// The parent that was copied last. Removing another of its keys need not copy it again.
	var parent Object
	var parentPath Path

	removeKey := func(at Path, _ any) {
		last := len(at) - 1
		if parent == nil || !slices.Equal(at[:last], parentPath) {
			parentPath = at[:last]
			original, _ := parentPath.Get(object).(Object)
			parent = maps.Clone(original)
			if parent != nil {
				object = parentPath.Set(object, parent)
			}
		}
		delete(parent, at[last])
	}

	for _, p := range ps {
		p.Each(object, removeKey)
	}
	return object
}
