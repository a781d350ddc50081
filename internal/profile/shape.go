package profile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"toolfit/internal/profile/logs"
)

// noShape is the shape of a call that is no loop, however often it is made.
const noShape = 0

// shapeOf returns a hash of a call without its data, and a hash of the file that it names.
func shapeOf(tool string, arguments logs.Raw) (shape, file uint64) {
	role := roleOf(tool)
	shape = hash(tool)
	for key, value := range arguments.Fields() {
		switch key {
		case "file_path", "path":
			file = hash(value)
			if role == roleWrite {
				return shape + hashStructure(arguments.Get("content").Inner(), false), file
			}
			if role != roleOther {
				return noShape, file
			}
		case "command", "cmd":
			if role == roleShell {
				return shapeOfCommand(commandLine(value)), 0
			}
			shape += hashStructure(value.Inner(), true)
		case "query", "sql", "code", "script", "expression", "function", "pattern", "prompt":
			shape += hashStructure(value.Inner(), true) // a new query is a new decision
		}
	}

	if role != roleOther {
		return noShape, file
	}
	return shape, file
}

// shellWithin is how many bytes of a command may be a shell that runs the rest, as in "/usr/bin/bash -lc ".
const shellWithin = 24

// commandLine returns a command without the shell that runs it, and without a "cd" before it.
func commandLine(value logs.Raw) string {
	command := value.Inner()
	for word := range value.Items() { // ["bash", "-lc", "..."]
		command = word.Inner()
	}

	const shell = "sh -lc "
	at := strings.Index(command[:min(len(command), shellWithin)], shell)
	if at >= 0 {
		command = strings.TrimLeft(command[at+len(shell):], `'"\`)
	}

	if _, rest, ok := strings.Cut(command, " && "); ok && strings.HasPrefix(command, "cd ") {
		command = rest
	}
	return command
}

// everydayPrograms are those whose many runs are ordinary work.
var everydayPrograms = strings.Fields(
	"cat sed rg grep ls head tail nl find wc git awk diff stat file tree sleep echo printf playwright-cli " +
		"go cargo make npm npx pnpm yarn pytest tsc gcc mvn gradle ruff eslint")

func shapeOfCommand(command string) uint64 {
	program, rest, _ := strings.Cut(command, " ")
	isEveryday := slices.Contains(everydayPrograms, program) && !strings.Contains(rest, "| curl")
	if isEveryday || runsTests(command) {
		return noShape
	}

	subcommand, _, _ := strings.Cut(rest, " ")
	if strings.ContainsAny(subcommand, "0123456789/.") { // it is data, such as a path
		subcommand = ""
	}
	// Code that is typed in differs in more than data, however alike its punctuation.
	return hash(program) + hash(subcommand)*smallPrime + hashStructure(rest, takesCode(program, rest))
}

// runsTests is false for a command with JSON in it, where "test" is likely to be data.
func runsTests(command string) bool {
	return strings.Contains(command, "test") && !strings.Contains(command, "{")
}

func takesCode(program, arguments string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(arguments, prefix) }
	return starts("-c ") || starts("-e ") || starts("- <<") || starts("<<") || strings.Contains(program, "sql")
}

const (
	// structureBytes of a text's start are enough to tell its structure.
	structureBytes = 2000
	// These multiply a hash before more is added. The larger is that of 64-bit FNV.
	smallPrime = 31
	largePrime = 1099511628211
)

// hashStructure hashes the punctuation of a text's start. With words, it also hashes
// those that are not quoted and have no digit.
func hashStructure(text string, withWords bool) uint64 {
	var h, word uint64
	var quoted, hasDigit bool
	for _, c := range []byte(text[:min(len(text), structureBytes)] + " ") { // the space ends the last word
		if isDigit(c) {
			hasDigit = true
			continue
		}
		if isWordByte(c) {
			word = word*smallPrime + uint64(c)
			continue
		}

		if withWords && !quoted && !hasDigit && word != 0 {
			h = h*largePrime + word
		}
		word = 0
		hasDigit = false

		if c == '\'' {
			quoted = !quoted
		}
		if c != ' ' && c != '\\' {
			h = h*largePrime + uint64(c)
		}
	}
	return h
}

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || isASCIILetter(c) || c == '_' || c == '-' || c == '.'
}
