package surface

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"toolfit/internal/support/lazyregexp"
)

// maxFields bounds what a brace expansion can make us look at.
const maxFields = 4096

// literal returns a word with its quoting removed, if it expands nothing.
func literal(word *syntax.Word) (string, bool) {
	known := true
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			known = false
		}
		return known
	})
	if !known {
		return "", false
	}

	expanded := fields([]*syntax.Word{word})
	if len(expanded) != 1 {
		return "", false
	}
	return expanded[0], true
}

// fields expands words as Bash would with no variable set, so that neither
// ${X:-token} nor {token,} hides a denied word. It stops at the first word that
// would have to run something.
func fields(words []*syntax.Word) []string {
	config := &expand.Config{Env: expand.ListEnviron("HOME=~")} // so that a tilde stays as it is

	var out []string
	for field, err := range expand.FieldsSeq(config, words...) {
		if err != nil || len(out) == maxFields {
			break
		}
		out = append(out, field)
	}
	return out
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

var (
	// readers is the surface that a plain read keeps to.
	readers = Shell{Allow: []string{"cat", "sed"}, Strict: true}
	// lineRange is a sed script that only prints lines, like "3p", "1,9p" or "5,$p".
	lineRange = lazyregexp.New(`^\d+(,(\d+|\$))?p$`)
)

// plainRead returns the files that a command prints, if it is nothing but
// "cat FILE..." or "sed -n 1,9p FILE...".
func plainRead(command string) []string {
	words := loneCall(command)
	if len(words) == 0 || len(readers.Classify(command)) > 0 {
		return nil
	}

	files := words[1:]
	if words[0] == "sed" {
		printsLines := len(words) >= 3 && words[1] == "-n" && lineRange.MatchString(words[2])
		if !printsLines {
			return nil
		}
		files = words[3:]
	}

	if len(files) == 0 || slices.ContainsFunc(files, isFlag) {
		return nil
	}
	return files
}

// loneCall returns the words of a command that is a single call and expands nothing, or else nil.
func loneCall(command string) []string {
	file, err := parse(command)
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}

	var words []string
	for _, arg := range call.Args {
		word, known := literal(arg)
		if !known {
			return nil
		}
		words = append(words, word)
	}
	return words
}

// Title returns the first program that a command runs, after any cd, with its
// first argument if that looks like a subcommand. It is "" if there is none.
func Title(command string) string {
	file, err := parse(command)
	if err != nil {
		return ""
	}

	title := ""
	searching := func() bool { return title == "" || title == "cd" }
	syntax.Walk(file, func(n syntax.Node) bool {
		call, isCall := n.(*syntax.CallExpr)
		if isCall && len(call.Args) > 0 && searching() {
			title = programAndSubcommand(call)
		}
		return searching()
	})
	return title
}

func programAndSubcommand(call *syntax.CallExpr) string {
	program, _ := literal(call.Args[0])
	if program == "cd" || len(call.Args) < 2 {
		return program
	}

	first := call.Args[1].Lit()
	if !looksLikeSubcommand(first) {
		return program
	}
	return program + " " + first
}

// looksLikeSubcommand reports whether a word is made of small letters and hyphens, and is no flag.
func looksLikeSubcommand(word string) bool {
	return word != "" && !isFlag(word) && strings.TrimLeft(word, "abcdefghijklmnopqrstuvwxyz-") == ""
}
