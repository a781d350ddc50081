package mcpconfig

import (
	"strings"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// assignment is a variable in a file of them. Its value is in either kind of quotes, or runs up to a comment.
// The libraries for such files fill in "$NAME", and would so change a password.
var assignment = lazyregexp.New(
	`^(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\n]*?))(?:[ \t]+#[^\n]*)?[ \t]*(?:\n|$)`)

var inDoubleQuotes = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`)

// ReadEnvFile adds the variables of a file to an entry's own, which win.
func (e *Entry) ReadEnvFile(path string) error {
	text, err := textfile.Read(path, textfile.SourceLimit)
	if err != nil {
		return err
	}

	found := map[string]string{}
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		if strings.HasPrefix(rest, "#") {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}

		parts := assignment.FindStringSubmatch(rest)
		if parts == nil {
			return usererror.At(path, lineAt(text, strings.LastIndex(text, rest)), "write this line as NAME=VALUE")
		}
		found[parts[1]] = inDoubleQuotes.Replace(parts[2]) + parts[3] + parts[4]
		rest = rest[len(parts[0]):]
	}

	for name, value := range found {
		setDefault(&e.Env, name, value)
	}
	return nil
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:max(0, offset)], "\n") }
