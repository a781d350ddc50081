package hub

import (
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/graphql"
)

// An object is a JSON object in a reply of either API.
type object = graphql.Object

// with adds fields to an object, and returns it.
func with(o, more object) object {
	maps.Copy(o, more)
	return o
}

// timestamp writes a time as GitHub does, and the zero time as null.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// texts returns the items of a JSON list, or a single value as a list of one.
func texts(list gjson.Result) []string {
	var all []string
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

// setIfGiven sets a field if the request names it. Null empties it.
func setIfGiven(field *string, value gjson.Result) {
	if value.Exists() {
		*field = value.String()
	}
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// where returns a copy that has only the items to keep.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// without returns a copy of a set that lacks some members.
func without[T comparable](set []T, members ...T) []T {
	return where(set, func(member T) bool { return !slices.Contains(members, member) })
}

// union returns a copy of a set, with those members at its end that it did not have.
func union[T comparable](set []T, members ...T) []T {
	set = slices.Clone(set)
	for _, member := range members {
		if !slices.Contains(set, member) {
			set = append(set, member)
		}
	}
	return set
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}
