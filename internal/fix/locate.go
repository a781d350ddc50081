package fix

import (
	"regexp"
	"strings"

	"github.com/tailscale/hujson"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/mcpconfig"
)

// locateEntry returns a server's entry in its file, and the keys that lead to it.
func locateEntry(f *file, t *target, project string) (entry table, keys []string, found bool) {
	if mcpconfig.IsTOML(f.path) {
		entry, found = tomlTable(f.before, t.Name)
		return entry, []string{"mcp_servers", t.Name}, found
	}

	roots := [][]string{{"mcp.servers"}, {"mcp", "servers"}, {"mcp_servers"}, {"servers"}, {"mcpServers"}, {}}
	if t.Local {
		roots = [][]string{{"projects", project, "mcpServers"}}
	}
	top, _ := jsonTable(f.before)
	for _, root := range roots {
		keys = append(root, t.Name)
		if entry, found = top.inner(keys...); found {
			return entry, keys, true
		}
	}
	return table{}, nil, false
}

// locate returns the span of the value that some keys lead to.
func locate(path, text string, keys []string) (span, bool) {
	last := keys[len(keys)-1]
	if mcpconfig.IsTOML(path) {
		entry, found := tomlTable(text, last)
		return entry.span, found
	}

	top, _ := jsonTable(text)
	parent, _ := top.inner(keys[:len(keys)-1]...)
	m, found := parent.members[last]
	return m.value, found
}

func jsonTable(text string) (table, bool) { return jsonTableAt(text, span{0, len(text)}) }

func jsonTableAt(text string, within span) (table, bool) {
	value, err := hujson.Parse([]byte(text[within.start:within.end] + "\n")) // the line's end closes a last comment
	object, isObject := value.Value.(*hujson.Object)
	if err != nil || !isObject {
		return table{}, false
	}

	spanOf := func(v hujson.Value) span { return span{within.start + v.StartOffset, within.start + v.EndOffset} }
	t := table{span: spanOf(value), text: text, members: map[string]member{}}
	for _, m := range object.Members {
		t.members[m.Name.Value.(hujson.Literal).String()] = member{key: spanOf(m.Name), value: spanOf(m.Value)}
	}
	return t, true
}

// inner returns the object of JSON that some keys lead to.
func (t table) inner(keys ...string) (inner table, found bool) {
	if len(keys) == 0 {
		return t, true
	}
	m, has := t.members[keys[0]]
	if !has || t.isTOML {
		return table{}, false
	}
	if inner, found = jsonTableAt(t.text, m.value); !found {
		return table{}, false
	}
	return inner.inner(keys[1:]...)
}

var (
	// tomlKey is at the start of a text, after any empty lines and comments.
	tomlKey = lazyregexp.New(`^(?:\s|#.*)*([\w.-]+|"[^"\n]*"|'[^'\n]*')[ \t]*=[ \t]*`)
	// tomlToken is a text of any of the four kinds, a comment, a bracket or a bare value.
	tomlToken = lazyregexp.New(`(?s:"""(?:\\.|.)*?"""|'{3}.*?'{3})|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*|[\[\]{}]|[\w.+:-]+`)
)

// tomlTable returns the table [mcp_servers.NAME], from its heading to the end of its last value's line.
func tomlTable(text, name string) (table, bool) {
	heading := regexp.MustCompile(`(?m)^[ \t]*\[[ \t]*"?mcp_servers"?[ \t]*\.[ \t]*["']?` + regexp.QuoteMeta(name) + `["']?[ \t]*\]`)
	found := heading.FindStringIndex(text)
	if found == nil {
		return table{}, false
	}

	t := table{span: span{found[0], found[1]}, text: text, isTOML: true, members: map[string]member{}}
	for {
		key := tomlKey().FindStringSubmatchIndex(text[t.end:])
		if key == nil || strings.Contains(lastLine(text[t.end:t.end+key[2]]), "#") {
			break
		}
		m := member{key: span{t.end + key[2], t.end + key[3]}}
		m.value = span{t.end + key[1], endOfTOMLValue(text, t.end+key[1])}
		t.members[strings.Trim(t.raw(m.key), `"'`)] = m
		t.end = m.value.end
	}

	restOfLine, _, _ := strings.Cut(text[t.end:], "\n")
	t.end += len(strings.TrimSuffix(restOfLine, "\r"))
	return t, len(t.members) > 0
}

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

func endOfTOMLValue(text string, at int) int {
	for depth := 0; ; {
		token := tomlToken().FindStringIndex(text[at:])
		if token == nil {
			return len(text)
		}

		switch text[at+token[0]] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		at += token[1]
		if depth <= 0 {
			return at
		}
	}
}
