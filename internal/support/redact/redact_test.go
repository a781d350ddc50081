package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/redact"
	. "toolfit/internal/support/testkit"
)

func inLines(text string, width int, end string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, end)
}

func asJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var tools = map[string]func(string) string{
	"as it is":           func(text string) string { return text },
	"JSON":               asJSON,
	"JSON inside JSON":   func(text string) string { return asJSON(asJSON(text)) },
	"JSON of PHP":        func(text string) string { return strings.ReplaceAll(asJSON(text), "/", `\/`) },
	"JSON in ASCII":      strconv.QuoteToASCII,
	"a query":            url.QueryEscape,
	"a path":             url.PathEscape,
	"Python's quote":     func(text string) string { return strings.ReplaceAll(url.PathEscape(text), "%2F", "/") },
	"HTML":               html.EscapeString,
	"base64":             inBase64,
	"base64 for URLs":    func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
	"base64 in a query":  func(text string) string { return url.QueryEscape(inBase64(text)) },
	"wrapped base64":     func(text string) string { return inLines(inBase64(text), 76, "\n") },
	"the same with CRLF": func(text string) string { return asJSON(inLines(inBase64(text), 64, "\r\n")) },
	"wrapped hex":        func(text string) string { return inLines(hex.EncodeToString([]byte(text)), 60, "\n") },
}

func TestEverySpellingIsStruckOut(t *testing.T) {
	Property(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-zA-Z0-9]{3}[a-zA-Z0-9 /+=&%"'<>\\\né_-]{5,90}`).Draw(t, "secret")
		before := strings.Repeat(".", rapid.IntRange(0, 60).Draw(t, "offset"))
		strike := redact.Secrets(secret)

		for name, spell := range tools {
			// What is left is no longer than the text without the secret, and the few bytes that share base64's groups with it.
			const edges = 40
			got := strike(spell(before + secret + ";"))
			if !strings.Contains(got, redact.Mark) || len(got) > len(spell(before+";"))+len(redact.Mark)+edges {
				t.Fatalf("%s: %q became %q", name, spell(before+secret+";"), got)
			}
		}
	})
}

func TestAVeryLongSecret(t *testing.T) {
	var secret strings.Builder
	for i := range 10_000 {
		secret.WriteString(strconv.Itoa(i) + "é/")
	}
	Equal(t, "what is left", strings.ReplaceAll(redact.Secrets(secret.String())("<"+secret.String()+">"), redact.Mark, ""), "<>")
}

func TestACredentialInsideASecret(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"postgres://app:s3cr%40t@db/shop", "app, s3cr@t, s3cr%40t", "app, X, X"},
		{"mongodb://app:hunter22@a:1,b:2/shop", "hunter22", "X"},
		{"https://h/mcp?api_key=0123456789&region=eu-central", "0123456789 eu-central", "X eu-central"},
		{"Server=database1;Password=correct-horse", "database1 correct-horse", "database1 X"},
		{"Bearer abcdefgh12", "abcdefgh12", "X"},
		{`{"type":"service_account","private_key":"0123456789"}`, "service_account 0123456789", "service_account X"},
		{"1", "1 of 1", "1 of 1"},
	} {
		Equal(t, c.secret, strings.ReplaceAll(redact.Secrets(c.secret)(c.text), redact.Mark, "X"), c.want)
	}
}

func TestWithinLeavesStructure(t *testing.T) {
	type step struct {
		Kind  string `redact:"keep"`
		Raw   json.RawMessage
		Lists map[string][]string
		Next  *step
	}
	value := step{
		Kind:  "function",
		Lists: map[string][]string{"function": {"a function"}},
		Next:  &step{Raw: []byte(`{"function":"function","n":12345678,"12345678":1.0e0}`)},
	}
	redact.Secrets("function", "12345678").Within(&value)

	Equal(t, "the value", strings.ReplaceAll(string(plainjson.Compact(value)), redact.Mark, "X"),
		`{"Kind":"function","Raw":null,"Lists":{"function":["a X"]},"Next":{"Kind":"","Raw":{"function":"X","n":"X","X":1.0e0},"Lists":null,"Next":null}}`)
}
