package main

import (
	"strings"

	"github.com/spf13/cobra"

	"toolfit/experiments"
	"toolfit/internal/harness/flags"
	"toolfit/internal/harness/run"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run EXPERIMENT",
		Short: "Run an experiment's tasks through each arm, and print the verdict",
		Long: "Run an experiment's tasks through each arm, and print the verdict.\n\n" +
			"EXPERIMENT is a folder, or one of: " + strings.Join(experiments.Names, ", ") + ".\n" +
			"A hosted model needs ANTHROPIC_API_KEY or OPENAI_API_KEY, and a local one no key. The same --out resumes a run.",
		Example: "  toolfit run browser --trials 1\n" +
			"  toolfit run git --model ollama/qwen3 --task branch\n" +
			"  toolfit run browser --agent claude-code --model claude-sonnet-4-6 --budget 10 --out runs/first\n" +
			"  toolfit run git --agent builtin --agent codex --model gpt-5.4 --model gpt-5.4-mini --until-decided --budget 20",
	}
	flags.ForRun(cmd, run.Run)
	return cmd
}
