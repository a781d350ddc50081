package surface

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommand is more than a model can write in one reply.
const maxCommand = 512 << 10

// Shell is what an arm may do in its shell.
type Shell struct {
	Allow  []string `json:"allow" jsonschema:"Programs that the model may call by their bare names."`
	Deny   []string `json:"deny,omitempty" jsonschema:"Commands of an allowed program that are outside all the same, like 'gh auth token'."`
	Strict bool     `json:"strict,omitempty" jsonschema:"Also rule out chains, pipes and redirections."`
}

// Classify returns every way in which a Bash command leaves the surface, in
// the order of the text. It runs nothing.
func (s Shell) Classify(command string) []Violation { return s.classify(command, nil) }

// classify is Classify that also sees reads of secret files, unless isSecret is nil.
func (s Shell) classify(command string, isSecret func(path string) bool) []Violation {
	w := walker{Shell: s, text: command, isSecret: isSecret}

	file, err := parse(command)
	if err != nil {
		start := 0
		if pe, ok := errors.AsType[syntax.ParseError](err); ok {
			start = int(pe.Pos.Offset())
		}
		w.flagSpan(RuleUnparsed, start, len(command), patternUnparsed)
		return w.found
	}

	if s.Strict && len(file.Stmts) > 1 {
		w.flag(RuleChain, file.Stmts[1], "several commands in one call")
	}
	syntax.Walk(file, w.visit)

	slices.SortStableFunc(w.found, func(a, b Violation) int { return a.Start - b.Start })
	return w.found
}

func parse(command string) (*syntax.File, error) {
	if len(command) > maxCommand {
		return nil, errors.New("too long")
	}
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(command), "")
}

// A walker goes through the syntax tree of one command, and collects its violations.
type walker struct {
	Shell
	text     string
	isSecret func(path string) bool
	stack    []syntax.Node // the ancestors of the node being visited
	found    []Violation
}

func (w *walker) flagSpan(rule string, start, end int, pattern string) {
	end = min(end, len(w.text))
	start = min(start, end)
	w.found = append(w.found, Violation{
		Rule:    rule,
		Start:   start,
		End:     end,
		Text:    w.text[start:end],
		Pattern: pattern,
	})
}

func (w *walker) flag(rule string, n syntax.Node, pattern string) {
	w.flagSpan(rule, int(n.Pos().Offset()), int(n.End().Offset()), pattern)
}

// visit goes on into constructs that it has flagged, so that the programs
// inside them are named too.
func (w *walker) visit(n syntax.Node) bool {
	if n == nil { // the walk has left the last node
		w.stack = w.stack[:len(w.stack)-1]
		return true
	}
	if len(w.found) >= maxViolations {
		return false
	}

	w.node(n)
	w.stack = append(w.stack, n)
	return true
}

// node flags what a node itself does wrong, whatever its children do.
func (w *walker) node(n syntax.Node) {
	switch n := n.(type) {
	case *syntax.Stmt:
		w.statement(n)
	case *syntax.CallExpr:
		w.call(n)
	case *syntax.BinaryCmd:
		if w.Strict {
			at := int(n.OpPos.Offset())
			w.flagSpan(RuleChain, at, at+len(n.Op.String()), "commands joined by "+code(n.Op.String()))
		}
	case *syntax.CmdSubst:
		w.flag(RuleSubstitution, n, patternSubstitution+w.inside())
	case *syntax.ProcSubst:
		w.flag(RuleSubstitution, n, "a process substitution"+w.inside())
	case *syntax.ParamExp:
		w.parameter(n)
	case *syntax.DeclClause, *syntax.LetClause:
		w.flag(RuleAssignment, n, patternAssignment)
	case *syntax.BinaryArithm:
		if assigns(n.Op) {
			w.flag(RuleAssignment, n, patternAssignment)
		}
	case *syntax.UnaryArithm:
		if n.Op == syntax.Inc || n.Op == syntax.Dec {
			w.flag(RuleAssignment, n, patternAssignment)
		}
	case *syntax.ForClause, *syntax.WhileClause:
		w.flag(RuleLoop, n, "a shell loop")
	case *syntax.IfClause:
		parent := w.stack[len(w.stack)-1]
		if _, isElse := parent.(*syntax.IfClause); !isElse {
			w.flag(RuleConditional, n, patternConditional)
		}
	case *syntax.CaseClause, *syntax.TestClause, *syntax.ArithmCmd:
		w.flag(RuleConditional, n, patternConditional)
	case *syntax.FuncDecl:
		w.flag(RuleFunction, n, "a shell function")
	case *syntax.Subshell, *syntax.Block:
		w.flag(RuleSubshell, n, "a subshell or group")
	case *syntax.CoprocClause:
		w.flag(RuleBackground, n, patternBackground)
	case *syntax.TimeClause:
		w.flag(RuleProgram, n, code("time"))
	case *syntax.ExtGlob: // the parser does not look inside one, and Bash refuses it by default
		w.flag(RuleUnparsed, n, patternUnparsed)
	}
}

// assigns reports whether an arithmetic operator is one like = or +=.
func assigns(op syntax.BinAritOperator) bool {
	switch op {
	case syntax.Eql, syntax.Neq, syntax.Leq, syntax.Geq:
		return false
	}
	return strings.HasSuffix(op.String(), "=")
}

func (w *walker) statement(s *syntax.Stmt) {
	if s.Background {
		w.flag(RuleBackground, s, patternBackground)
	}
	if s.Negated {
		w.flag(RuleConditional, s, patternConditional)
	}

	for _, r := range s.Redirs {
		if w.Strict || s.Cmd == nil {
			w.flag(RuleRedirection, r, "a redirection")
		}
		if r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut {
			w.reads(r.Word)
		}
	}
}

func (w *walker) parameter(p *syntax.ParamExp) {
	switch {
	case p.Exp == nil:
	case p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull:
		w.flag(RuleAssignment, p, patternAssignment)
	case p.Exp.Op == syntax.OtherParamOps && p.Exp.Word != nil && p.Exp.Word.Lit() == "P":
		// Expanding a value as a prompt runs the substitutions in it.
		w.flag(RuleSubstitution, p, patternSubstitution+w.inside())
	}
}

func (w *walker) call(c *syntax.CallExpr) {
	for _, a := range c.Assigns {
		w.flag(RuleAssignment, a, patternAssignment)
	}
	if len(c.Args) == 0 {
		return
	}

	name, known := literal(c.Args[0])
	switch {
	case !known:
		w.flag(RuleDynamicName, c, "a program chosen at run time")
	case strings.Contains(name, "/"):
		w.flag(RulePath, c, w.describe(c))
	case !slices.Contains(w.Allow, name):
		w.flag(RuleProgram, c, w.describe(c))
	default:
		w.allowedCall(c)
		return // an allowed program may be handed a secret file's name; that is how it gets its credential
	}

	for _, arg := range c.Args[1:] {
		w.reads(arg)
	}
}

// allowedCall flags a call of an allowed program that a deny entry names.
func (w *walker) allowedCall(c *syntax.CallExpr) {
	args := fields(c.Args)
	for _, entry := range w.Deny {
		if denies(entry, args) {
			w.flag(RuleDenied, c, code(entry))
			return
		}
	}
}

// reads flags a word that names a secret file.
func (w *walker) reads(word *syntax.Word) {
	if w.isSecret == nil {
		return
	}

	path, known := literal(word)
	if known && w.isSecret(path) {
		w.flag(RuleSecret, word, "reading "+code(path))
	}
}
