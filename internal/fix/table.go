package fix

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A span is a stretch of a file's text.
type span struct{ start, end int }

// An edit puts a text in the place of a span.
type edit struct {
	span
	text string
}

// apply returns a span of a text with some edits in it. Those at one place stay in their order.
func apply(text string, within span, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })

	var changed strings.Builder
	at := within.start
	for _, e := range edits {
		changed.WriteString(text[at:e.start] + e.text)
		at = e.end
	}
	return changed.String() + text[at:within.end]
}

// A table is an object of JSON or a table of TOML, as it is written.
type table struct {
	span
	text    string // of the whole file
	isTOML  bool
	members map[string]member
}

type member struct{ key, value span }

func (t table) raw(s span) string { return t.text[s.start:s.end] }

func (t table) has(key string) bool {
	_, has := t.members[key]
	return has
}

// spaceBefore returns what sets something off that starts at a place: a line's end and its indentation, or a space.
func (t table) spaceBefore(place int) string {
	before := strings.TrimRight(t.text[:place], " \t")
	switch {
	case strings.HasSuffix(before, "\r\n"):
		return "\r\n" + t.text[len(before):place]
	case strings.HasSuffix(before, "\n"):
		return "\n" + t.text[len(before):place]
	}
	return " "
}

// set replaces a value, or adds the key after the last one.
func (t table) set(key, value string) edit {
	if m, has := t.members[key]; has {
		return edit{span: m.value, text: value}
	}

	last := ""
	for name, m := range t.members {
		if m.value.end > t.members[last].value.end {
			last = name
		}
	}
	return t.addAfter(last, key, value)
}

func (t table) addAfter(anchor, key, value string) edit {
	m := t.members[anchor]
	space := t.spaceBefore(m.key.start)
	if !t.isTOML {
		return insert(m.value.end, ","+space+quote(key)+": "+value)
	}

	restOfLine, _, _ := strings.Cut(t.text[m.value.end:], "\n")
	return insert(m.value.end+len(strings.TrimSuffix(restOfLine, "\r")), space+key+" = "+value)
}

func (t table) rename(key, name string) edit {
	if !t.isTOML {
		name = quote(name)
	}
	return edit{span: t.members[key].key, text: name}
}

// prepend adds a first member to an object of JSON.
func (t table) prepend(text string) edit {
	if len(t.members) == 0 {
		return insert(t.start+1, text)
	}

	first := t.end
	for _, m := range t.members {
		first = min(first, m.key.start)
	}
	return insert(t.start+1, t.spaceBefore(first)+text+",")
}

// prependItems adds to the start of a list, a line each if the list has its items so.
func (t table) prependItems(key string, items []string) edit {
	value := t.members[key].value
	inside := t.text[value.start+1 : value.end]
	first := value.end - len(strings.TrimLeft(inside, " \t\r\n"))

	switch space := t.spaceBefore(first); {
	case t.raw(value) == "null", t.text[first] == ']':
		return edit{span: value, text: "[" + strings.Join(items, ", ") + "]"}
	case space == " ":
		return insert(first, strings.Join(items, ", ")+", ")
	default:
		return insert(first, strings.Join(items, ","+space)+","+space)
	}
}

func insert(place int, text string) edit { return edit{span: span{place, place}, text: text} }

// quote writes a text as both JSON and TOML have it.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func quoteAll(texts []string) (quoted []string) {
	for _, text := range texts {
		quoted = append(quoted, quote(text))
	}
	return quoted
}

func list(texts []string) string { return "[" + strings.Join(quoteAll(texts), ", ") + "]" }
