package surface

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// The patterns that several constructs of the shell share.
const (
	patternUnparsed     = "text that does not parse"
	patternAssignment   = "a variable assignment"
	patternConditional  = "a shell conditional"
	patternBackground   = "a background job"
	patternSubstitution = "a command substitution"
)

// describe names a program that is not allowed, together with the allowed command that it is
// piped to or from, or stands inside. That points at what the allowed program lacks.
func (w *walker) describe(c *syntax.CallExpr) string {
	self := w.title(c)

	// The stack ends with c's statement, and a pipe would be the parent of that.
	pipe, ok := w.stack[len(w.stack)-2].(*syntax.BinaryCmd)
	inPipe := ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll)
	if !inPipe {
		return self + w.inside()
	}

	if pipe.X.Cmd == c {
		next, _ := pipe.Y.Cmd.(*syntax.CallExpr)
		if w.allowed(next) {
			return self + " piped into " + w.title(next)
		}
	} else {
		first := firstCall(pipe)
		if w.allowed(first) {
			return w.title(first) + " piped into " + self
		}
	}
	return self + w.inside()
}

// firstCall returns the call that a pipeline starts with, or nil. A pipeline nests to the left.
func firstCall(pipe *syntax.BinaryCmd) *syntax.CallExpr {
	if left, ok := pipe.X.Cmd.(*syntax.BinaryCmd); ok {
		return firstCall(left)
	}
	first, _ := pipe.X.Cmd.(*syntax.CallExpr)
	return first
}

// allowed reports whether a call, which may be nil, is of an allowed program.
func (w *walker) allowed(c *syntax.CallExpr) bool {
	if c == nil || len(c.Args) == 0 {
		return false
	}
	name, _ := literal(c.Args[0])
	return slices.Contains(w.Allow, name)
}

// inside names the allowed command whose arguments hold the current node.
func (w *walker) inside() string {
	for _, n := range slices.Backward(w.stack) {
		call, _ := n.(*syntax.CallExpr)
		if w.allowed(call) {
			return " inside " + w.title(call)
		}
	}
	return ""
}

// title is a program's name and, for an allowed one, its subcommands.
func (w *walker) title(c *syntax.CallExpr) string {
	const maxSubcommands = 2 // as in "gh pr list"; a further word is likely to be data

	title, _ := literal(c.Args[0])
	if !w.allowed(c) {
		return code(title)
	}

	args := c.Args[1:]
	for _, arg := range args[:min(len(args), maxSubcommands)] {
		word := arg.Lit()
		if !looksLikeSubcommand(word) {
			break
		}
		title += " " + word
	}
	return code(title)
}

func code(s string) string { return "`" + s + "`" }
