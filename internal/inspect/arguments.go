package inspect

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An Argument is one of a tool's, or a part of one.
type Argument struct {
	// Path is like "filter.tags[].name".
	Path        string                     `json:"path"`
	Types       []string                   `json:"types"` // none if it may be anything
	Required    bool                       `json:"required"`
	Values      []json.RawMessage          `json:"values,omitempty"` // the only ones that it takes
	Default     json.RawMessage            `json:"default,omitempty"`
	Limits      map[string]json.RawMessage `json:"limits,omitempty"`
	Description string                     `json:"description,omitempty"`

	parent string
}

var (
	lowerLimits = []string{"minimum", "exclusiveMinimum", "minLength", "minItems"}
	upperLimits = []string{"maximum", "exclusiveMaximum", "maxLength", "maxItems"}
	allLimits   = slices.Concat(lowerLimits, upperLimits, []string{"pattern", "format"})
)

// maxArguments bounds the list, since references can make a small schema describe a great many.
const maxArguments = 5000

// argumentsOf lists what a schema describes, each object before its parts.
func argumentsOf(schema json.RawMessage) []*Argument {
	l := &argumentLister{root: gjson.ParseBytes(schema)}
	l.addParts("", l.branches(l.root, true, nil))
	return l.all
}

type argumentLister struct {
	root  gjson.Result
	all   []*Argument
	steps int
}

// A branch is a schema that applies to a value, always or as one of several.
type branch struct {
	gjson.Result
	always bool
	refs   []string // that were followed on the way here, and are not again
	isLeaf bool     // it has no branches of its own
}

// branches returns a schema and all that it refers to or offers as choices.
func (l *argumentLister) branches(schema gjson.Result, always bool, refs []string) []branch {
	const maxSteps = 20 * maxArguments
	l.steps++
	if l.steps > maxSteps {
		return nil
	}

	var inner []branch
	if ref := schema.Get(`\$ref`).Str; strings.HasPrefix(ref, "#") && !slices.Contains(refs, ref) {
		target := l.root
		for _, step := range strings.Split(ref, "/")[1:] {
			target = target.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
		}
		inner = l.branches(target, always, append(slices.Clip(refs), ref))
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		choices := schema.Get(key).Array()
		notNull := slices.DeleteFunc(slices.Clone(choices), isNull)
		for _, choice := range choices {
			inner = append(inner, l.branches(choice, always && (key == "allOf" || len(notNull) == 1), refs)...)
		}
	}
	return append([]branch{{Result: schema, always: always, refs: refs, isLeaf: inner == nil}}, inner...)
}

func isNull(schema gjson.Result) bool { return schema.Get("type").Str == "null" }

// addParts adds the members and the items of the value at a path.
func (l *argumentLister) addParts(path string, of []branch) {
	var names []string
	members := map[string][]branch{}
	required := map[string]bool{}
	var items []branch
	for _, b := range of {
		for name, member := range b.Get("properties").ForEach {
			if members[name.Str] == nil {
				names = append(names, name.Str)
			}
			members[name.Str] = append(members[name.Str], l.branches(member, true, b.refs)...)
		}
		for _, name := range b.Get("required").Array() {
			required[name.Str] = required[name.Str] || b.always
		}
		if item := b.Get("items"); item.IsObject() {
			items = append(items, l.branches(item, true, b.refs)...)
		}
	}

	for _, name := range names {
		l.add(&Argument{Path: strings.TrimPrefix(path+"."+name, "."), Required: required[name], parent: path}, members[name])
	}
	if items != nil {
		l.add(&Argument{Path: path + "[]", parent: path}, items)
	}
}

func (l *argumentLister) add(a *Argument, of []branch) {
	if len(l.all) == maxArguments {
		return
	}
	l.all = append(l.all, a)

	takesAnyValue := false
	for _, b := range of {
		a.describe(b)
		isListed := b.Get("enum").Exists() || b.Get("const").Exists()
		takesAnyValue = takesAnyValue || b.isLeaf && !b.always && !isListed && !isNull(b.Result)
	}
	if takesAnyValue {
		a.Values = nil
	}
	l.addParts(a.Path, of)
}

func (a *Argument) describe(b branch) {
	a.Description = cmp.Or(a.Description, strings.TrimSpace(b.Get("description").Str))
	for _, name := range b.Get("type").Array() {
		if !slices.Contains(a.Types, name.Str) {
			a.Types = append(a.Types, name.Str)
		}
	}

	for _, value := range b.Get("enum").Array() {
		a.Values = append(a.Values, json.RawMessage(value.Raw))
	}
	if only := b.Get("const"); only.Exists() {
		a.Values = append(a.Values, json.RawMessage(only.Raw))
	}
	if value := b.Get("default"); value.Exists() && a.Default == nil {
		a.Default = json.RawMessage(value.Raw)
	}

	for _, key := range allLimits {
		if limit := b.Get(key); limit.Exists() && b.always {
			if a.Limits == nil {
				a.Limits = map[string]json.RawMessage{}
			}
			a.Limits[key] = json.RawMessage(limit.Raw)
		}
	}
}
