package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"toolfit/internal/support/lazyregexp"
)

// A spelling is one family of the ways in which ordinary tools write a secret.
type spelling struct {
	// clues are plain texts, of which one is in any match. They spare most texts the slow pattern.
	clues   []string
	pattern func() *regexp.Regexp
}

func (s spelling) strike(text string) string {
	if !slices.ContainsFunc(s.clues, func(clue string) bool { return strings.Contains(text, clue) }) {
		return text
	}
	return s.pattern().ReplaceAllLiteralString(text, Mark)
}

func spellings(secret string) []spelling {
	forms := []spelling{escaped(secret), wrapped(hex.EncodeToString([]byte(secret)))}

	// Base64 takes three bytes at a time. Inside a longer text, a secret has one spelling for each alignment.
	const group = 3
	for skip := range group {
		rest := secret[skip:]
		if whole := rest[:len(rest)-len(rest)%group]; len(whole) >= minPassword {
			forms = append(forms, wrapped(base64.StdEncoding.EncodeToString([]byte(whole))))
		}
	}
	return forms
}

// plainRun matches the characters that no tool escapes.
var plainRun = lazyregexp.New(`[A-Za-z0-9]+`)

// longestFirst returns the runs of such characters in a text, cut into pieces of a size. The last is always "".
func longestFirst(text string, size int) (pieces []string) {
	for _, run := range plainRun.FindAllString(text, -1) {
		for piece := range slices.Chunk([]byte(run), size) {
			pieces = append(pieces, string(piece))
		}
	}
	slices.SortStableFunc(pieces, func(a, b string) int { return len(b) - len(a) })
	return append(pieces, "")
}

// escaped is the secret itself, with any of its characters escaped for JSON, a shell, a URL or HTML.
func escaped(secret string) spelling {
	pattern := func() *regexp.Regexp {
		var all strings.Builder
		for _, r := range secret {
			all.WriteString(anyEscapeOf(r))
		}
		return regexp.MustCompile(all.String())
	}
	return spelling{clues: longestFirst(secret, len(secret))[:1], pattern: sync.OnceValue(pattern)}
}

func anyEscapeOf(r rune) string {
	char := string(r)
	if plainRun.MatchString(char) {
		return char
	}

	var percent, unicode string
	for _, b := range []byte(char) {
		percent += fmt.Sprintf("%%(?:25)?%02x", b)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		unicode += fmt.Sprintf(`\\+u%04x`, unit)
	}

	// An escape may begin with the character itself, so the longer forms go first.
	forms := []string{"(?i:" + percent + ")", "(?i:" + unicode + ")", regexp.QuoteMeta(html.EscapeString(char))}
	switch r {
	case ' ':
		forms = append(forms, `\+`)
	case '\n', '\r', '\t':
		forms = append(forms, `\\*`+regexp.QuoteMeta(strings.Trim(strconv.QuoteRune(r), "'")))
	}
	forms = slices.Insert(forms, 2, `\\+`+regexp.QuoteMeta(char))
	return "(?:" + strings.Join(append(forms, regexp.QuoteMeta(char)), "|") + ")"
}

// wrapped is base64 or hex, in either alphabet of base64, and perhaps broken into lines.
func wrapped(encoded string) spelling {
	const (
		lineBreak = `(?:\s|\\+[nr])*`
		clueSize  = 8
	)
	pattern := func() *regexp.Regexp {
		var chars []string
		for _, r := range encoded {
			switch r {
			case '+':
				chars = append(chars, "(?:-|"+anyEscapeOf(r)+")")
			case '/':
				chars = append(chars, "(?:_|"+anyEscapeOf(r)+")")
			default:
				chars = append(chars, string(r))
			}
		}
		return regexp.MustCompile(strings.Join(chars, lineBreak))
	}

	// A line's end may fall inside one clue, or even two that lie a line apart.
	clues := longestFirst(encoded, min(clueSize, len(encoded)/2))
	if len(clues) > 2 {
		clues = clues[:min(len(clues)-1, 3)]
	}
	return spelling{clues: clues, pattern: sync.OnceValue(pattern)}
}
