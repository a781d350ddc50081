package preflight

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/arm"
	"toolfit/internal/harness/surface"
	"toolfit/internal/support/display"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/textfile"
)

const (
	// maxExample is how many lines one command of an example may span.
	maxExample = 60
	// maxShown is how much of one a warning repeats.
	maxShown = 100
)

var (
	fence       = lazyregexp.New("^\\s*(?:```+|~~~+)\\s*(\\w*)")
	inlineCode  = lazyregexp.New("`([^`]+)`")
	placeholder = lazyregexp.New(`<[A-Za-z][\w./ -]*>`)
	shellFences = []string{"", "sh", "bash", "shell", "zsh", "console"}
)

// badExamplesOf returns the examples in an arm's skills that break its own
// rules. A model copies them, and is then counted as having left the surface.
func badExamplesOf(a *arm.Arm) (warnings []string) {
	if a.Settings.Shell == nil {
		return nil
	}

	for _, skill := range a.Skills {
		_ = fs.WalkDir(os.DirFS(skill.Dir), ".", func(name string, _ fs.DirEntry, _ error) error {
			if !strings.EqualFold(filepath.Ext(name), ".md") {
				return nil
			}

			text, _ := textfile.Read(filepath.Join(skill.Dir, name), textfile.SourceLimit)
			for _, bad := range badExamples(*a.Settings.Shell, text) {
				warnings = append(warnings, fmt.Sprintf("%s/%s:%s", skill.Name, name, bad))
			}
			return nil
		})
	}
	return warnings
}

// badExamples returns a warning, which starts with the line's number, for each such command in a Markdown text.
func badExamples(shell surface.Shell, markdown string) []string {
	r := exampleReader{shell: shell, lines: strings.Split(markdown, "\n")}
	var (
		inBlock  bool
		language string
	)
	for i := 0; i < len(r.lines); i++ {
		marker := fence.FindStringSubmatch(r.lines[i])
		switch {
		case marker != nil:
			inBlock = !inBlock
			language = strings.ToLower(marker[1])
		case !inBlock:
			r.readProse(i)
		case slices.Contains(shellFences, language):
			i = r.readCommand(i)
		}
	}
	return r.warnings
}

type exampleReader struct {
	shell    surface.Shell
	lines    []string
	warnings []string
}

// readProse judges the code in a line that starts with an allowed program.
func (r *exampleReader) readProse(index int) {
	for _, code := range inlineCode.FindAllStringSubmatch(r.lines[index], -1) {
		if program, _, _ := strings.Cut(code[1], " "); r.allows(program) {
			r.judge(index, code[1])
		}
	}
}

// readCommand judges the command that starts at a line of a code block, and returns its last line.
func (r *exampleReader) readCommand(first int) (last int) {
	end := min(len(r.lines), first+maxExample)
	for last = first; last < end && !fence.MatchString(r.lines[last]); last++ {
		if whole := r.judge(first, strings.Join(r.lines[first:last+1], "\n")); whole {
			return last
		}
	}
	return first
}

// judge reports whether a command is whole. Only one that uses the surface is held to its rules.
func (r *exampleReader) judge(index int, command string) (whole bool) {
	command = strings.TrimSpace(command)
	command = strings.TrimPrefix(strings.TrimPrefix(command, "$ "), "> ") // a shell's prompts

	violations := r.shell.Classify(placeholder.ReplaceAllString(command, "X"))
	unparsed := slices.ContainsFunc(violations, func(v surface.Violation) bool { return v.Rule == surface.RuleUnparsed })
	if unparsed || strings.HasSuffix(command, `\`) {
		return false
	}

	words := strings.FieldsFunc(command, func(c rune) bool { return strings.ContainsRune(" \t\n(|;&`", c) })
	usesSurface := len(words) > 1 && slices.ContainsFunc(words, r.allows)
	if len(violations) > 0 && usesSurface {
		r.warnings = append(r.warnings, fmt.Sprintf("%d shows a command outside the surface (%s): %s",
			index+1, violations[0].Pattern, display.Clip(display.Line(command), maxShown)))
	}
	return true
}

func (r *exampleReader) allows(program string) bool { return slices.Contains(r.shell.Allow, program) }
