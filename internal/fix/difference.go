package fix

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"toolfit/internal/support/display"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/redact"
)

// Difference shows what would change. It has nothing from outside the entry, and nothing that may be a secret.
func (p *Plan) Difference() string {
	const contextLines = 2

	var all strings.Builder
	for _, f := range p.files {
		from := p.shown(f.from)
		unified, _ := udiff.ToUnified("", "", from, udiff.Lines(from, p.shown(f.to)), contextLines)
		all.WriteString("In " + display.Line(f.path) + ":\n")

		_, hunks, _ := strings.Cut(unified, "@@\n") // its line numbers are not the file's
		for line := range strings.Lines(hunks) {
			if strings.HasPrefix(line, "@@") {
				line = " …\n"
			}
			all.WriteString(display.Lines(line))
		}
	}
	return all.String()
}

const hidden = "…"

var (
	textOrComment = lazyregexp.New(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?://|#).*|(?s:/\*.*?\*/)`)
	// secretInURL has what comes before a password or the value of a parameter, and then that.
	secretInURL = lazyregexp.New(`(://[^/@:"]*:)[^/@"]+(@)|([?&][\w-]+=)[^&"']+`)
	longWord    = lazyregexp.New(`\w{24,}`)
)

// shown hides comments, the values of variables and headers, and whatever else looks like a secret, since a fix changes none of them.
func (p *Plan) shown(text string) string {
	if text == "" {
		return ""
	}

	var secrets, values []string
	for _, e := range p.entries {
		secrets = append(secrets, e.Secrets()...)
		values = slices.AppendSeq(slices.AppendSeq(values, maps.Values(e.Env)), maps.Values(e.Headers))
	}

	text = strings.TrimLeft(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	text = textOrComment.ReplaceAllStringFunc(text, func(token string) string {
		switch {
		case strings.HasPrefix(token, "#"):
			return "# " + hidden
		case strings.HasPrefix(token, "/"):
			return "/* " + hidden + " */"
		case slices.Contains(values, unquote(token)) && envvar.Names(token) == nil:
			return `"` + hidden + `"`
		}
		return hideLongWords(secretInURL.ReplaceAllString(token, "${1}${3}"+hidden+"${2}"))
	})
	return redact.Known(secrets...)(text) + "\n"
}

func unquote(token string) string {
	text := token[1 : len(token)-1]
	_ = json.Unmarshal([]byte(token), &text) // which leaves TOML's text in single quotes as it is
	return text
}

func hideLongWords(text string) string {
	return longWord.ReplaceAllStringFunc(text, func(word string) string {
		if strings.ContainsAny(word, "0123456789") {
			return hidden
		}
		return word
	})
}
