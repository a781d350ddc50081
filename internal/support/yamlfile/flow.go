package yamlfile

import (
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/plainjson"
)

var (
	plainText = lazyregexp.New(`^[A-Za-z_/][\w./-]*$`)
	keyword   = lazyregexp.New(`(?i)^(y|n|yes|no|on|off|true|false|null|nan|inf)$`)
)

// Flow writes a value on one line, by its json tags, in a form that Read takes back unchanged.
func Flow(value any) string { return flow(gjson.ParseBytes(plainjson.Compact(value))) }

func flow(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, flow(key)+": "+flow(member))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case value.Type == gjson.String && plainText.MatchString(value.Str) && !keyword.MatchString(value.Str):
		return value.Str
	}
	return value.Raw
}

// Block writes each member of a struct or a map on a line of its own. The first line starts with first, and the others with as many spaces.
func Block(first string, value any) string {
	var text strings.Builder
	start := first
	for key, member := range gjson.ParseBytes(plainjson.Compact(value)).ForEach {
		text.WriteString(start + flow(key) + ": " + flow(member) + "\n")
		start = strings.Repeat(" ", len(first))
	}
	return text.String()
}
