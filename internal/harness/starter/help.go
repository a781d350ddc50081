package starter

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"toolfit/internal/model/protocols"
	"toolfit/internal/support/display"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/process"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/tail"
	"toolfit/internal/support/usererror"
)

// draftSkill returns a SKILL.md that is made of a program's help. It asks no subcommand for its own,
// since one that does not know --help would then run, with the user's rights.
func draftSkill(ctx context.Context, name, program string) (string, error) {
	const (
		timeLimit = 20 * time.Second
		maxOutput = 1 << 20
	)

	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	here, _ := os.Getwd()
	output := tail.New(maxOutput)
	_, err := process.Run(ctx, process.Command{
		Argv:   []string{program, "--help"},
		Env:    append(protocols.EnvironWithoutKeys(), "NO_COLOR=1", "TERM=dumb", "PAGER=cat"),
		Dir:    here,
		Stdout: output,
		Stderr: output,
	})

	// Some programs show a variable's value as a flag's default.
	help := redact.Known(redact.InEnvironment(os.Environ())...)(output.String())
	if err != nil || strings.TrimSpace(help) == "" {
		return "", usererror.Errorf("%s --help has printed nothing, or has not ended within %v; write a skill, and name it with --from",
			program, timeLimit)
	}
	return skillFromHelp(name, help), nil
}

var (
	styling = lazyregexp.New(`\x1b\[[0-9;]*[A-Za-z]|.\x08|\r`)
	// sentence is a line of prose at the margin, and no heading or line of usage.
	sentence   = lazyregexp.New(`(?m)^[A-Za-z][^\n\[<]* [^\n\[<]* [^\n\[<]*[^:\n\[<]$`)
	usageLine  = lazyregexp.New(`(?i)^(usage|see|try|use|error)\b|--help`)
	subcommand = lazyregexp.New(`(?m)^ {2,4}([a-z][a-z0-9-]+):?(?: {2,}|\t)\S`)
)

func skillFromHelp(name, help string) string {
	const (
		maxHelp        = 12_000 // about 3,000 tokens
		maxDescription = 300
	)

	help = strings.TrimSpace(display.Lines(styling.ReplaceAllString(help, "")))
	description := fmt.Sprintf("Use the %s command in the shell.", name)
	for _, line := range sentence.FindAllString(help, 1) {
		if !usageLine.MatchString(line) {
			description += " " + strings.TrimSuffix(line, ".") + "."
		}
	}

	body := fmt.Sprintf("Run `%s` in the shell.", name)
	var commands []string
	for _, found := range subcommand.FindAllStringSubmatch(help, -1) {
		commands = append(commands, found[1])
	}
	if len(commands) > 1 {
		description += " Its commands: " + strings.Join(commands, ", ") + "."
		body += fmt.Sprintf(" `%s COMMAND --help` has the flags of one command.", name)
	}

	body += " This is its own help:\n\n~~~~text\n" + display.Clip(help, maxHelp) + "\n~~~~"
	return skillfile.Text(name, display.Clip(description, maxDescription), body)
}
