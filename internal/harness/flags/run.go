// Package flags is the flags that several commands have, in toolfit and in toolfit-cluster.
package flags

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"toolfit/experiments"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/run"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/duration"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Prices adds --prices.
func Prices(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "prices", os.Getenv("TOOLFIT_PRICES"), "a `FILE` of prices to add to the built-in ones")
}

// ForTrials adds the flags that run and check share.
func ForTrials(cmd *cobra.Command) *run.Options {
	o := &run.Options{Progress: os.Stderr}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringArrayVar(&o.Agents, "agent", nil,
		"the `AGENT`: "+strings.Join(agent.Names(), ", ")+", or a recipe's path; NAME@VERSION picks a release; repeat for more (default builtin)")
	f.StringArrayVar(&o.Models, "model", nil,
		"the `MODEL`; ollama/NAME is your own Ollama's; repeat for more (default reference: the tasks' solutions play the model)")
	f.StringSliceVar(&o.Arms, "arm", nil, "use only the arm `NAME`; repeat for more")
	f.StringSliceVar(&o.Tasks, "task", nil, "use only the task `NAME`, which may be TASK@VARIANT; repeat for more")
	f.IntVar(&o.Jobs, "jobs", 1, "run `N` trials at a time")
	f.Uint64Var(&o.Seed, "seed", 1, "draw each trial's random values from this `NUMBER`")
	f.StringVar(&o.Protocol, "protocol", "",
		"the provider's `API`: anthropic, openai (Responses) or chat (Chat Completions), where the model's name does not tell")
	f.StringVar(&o.Judge, "judge", "", "the `MODEL` that grades prose, in place of the tasks' own; none leaves that unchecked")
	f.BoolVar(&o.NoSandbox, "no-sandbox", false, "run trials outside the sandbox, where the agent has your rights and can read your files")
	f.StringVar(&o.GitHubOwner, "github-owner", "", "use the real GitHub, with repositories under this `OWNER`, an organisation or a user")
	f.StringVar(&o.GitHubHost, "github-host", "", "an Enterprise `HOST` for --github-owner (default github.com)")

	cmd.Args = cli.Takes("EXPERIMENT")
	cmd.ValidArgsFunction = cobra.FixedCompletions(experiments.Names, cobra.ShellCompDirectiveDefault)
	return o
}

// runFlags holds the flags of run. Those besides the options need more than copying.
type runFlags struct {
	options     *run.Options
	yes         bool
	timeout     string
	temperature float64
	headers     []string
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	o := ForTrials(cmd)
	r := &runFlags{options: o}
	f := cmd.Flags()
	f.IntVar(&o.Trials, "trials", 0, "make `N` trials of each task on each arm (default 5, or 1 with the reference model)")
	f.StringArrayVar(&o.Only, "trial", nil, "only the trial `TASK/ARM/N`, with the seed that it has in a whole run; repeat for more")
	f.BoolVar(&o.Rule.UntilDecided, "until-decided", false,
		"add trials until it is clear which arm fits, up to --trials of each (default 50)")
	f.StringVar(&o.Out, "out", "", "the run's `FOLDER`; naming it again resumes the run (default runs/NAME-TIME)")
	f.Float64Var(&o.Budget, "budget", 0, "stop once the folder's trials have cost this many `DOLLARS`")
	f.BoolVar(&r.yes, "yes", false, "go ahead with a paid run that has no budget")
	f.Var(&o.Shard, "shard", "run only the I-th of N parts")
	f.StringVar(&o.Solution, "solution", "", "play the solutions of this `NAME`, where a task has one")
	f.StringVar(&o.BaseURL, "base-url", "", "the provider's `URL` (default ANTHROPIC_BASE_URL or OPENAI_BASE_URL)")
	f.StringArrayVar(&r.headers, "header", nil, "a header for the provider, as `'NAME: VALUE'`, in which ${VARIABLE} is filled in")
	Prices(cmd, &o.Prices)
	f.StringVar(&r.timeout, "timeout", "",
		"each trial's `TIME` limit, like 90s or 10m (default the experiment's; 240s, or 20m for a local model)")
	f.Float64Var(&r.temperature, "temperature", 0, "send every request with the sampling temperature `T` (default the model's own)")
	f.StringVar(&o.Effort, "effort", "", "the `LEVEL` of the model's thinking: "+strings.Join(wire.Efforts, ", ")+" (default the agent's own)")
	f.Int64Var(&o.Window, "window", 0, "the model's context window in `TOKENS`, where its server does not tell")
	f.DurationVar(&o.Drain, "drain", 20*time.Second,
		"after a trial's time limit, wait this `TIME` for the last reply, so that its cost is known")
	return r
}

// parse checks the flags that were given, and returns the options that they make.
func (r *runFlags) parse(cmd *cobra.Command) (o run.Options, err error) {
	o = *r.options
	given := cmd.Flags().Changed
	if given("temperature") {
		o.Temperature = &r.temperature
	}
	if given("timeout") {
		if o.Timeout, err = duration.Parse(r.timeout); err != nil {
			return o, usererror.Errorf("--timeout: %v", err)
		}
	}

	if o.Header, err = cli.Headers(r.headers); err != nil {
		return o, err
	}

	// The condition on the budget is turned round, so that NaN fails it.
	switch {
	case !wire.IsTemperature(r.temperature):
		return o, usererror.Errorf("--temperature must be from 0 to %d", wire.MaxTemperature)
	case given("effort") && !slices.Contains(wire.Efforts, o.Effort):
		return o, usererror.Errorf("unknown --effort %q; %s", o.Effort, suggest.Clause(o.Effort, wire.Efforts))
	case given("window") && o.Window < 1:
		return o, usererror.Errorf("--window must be 1 or more")
	case given("trials") && o.Trials == 0:
		return o, usererror.Errorf("--trials must be 1 or more")
	case given("budget") && !(o.Budget > 0):
		return o, usererror.Errorf("--budget must be above 0")
	case math.IsInf(o.Budget, 1):
		return o, usererror.Errorf("--budget must be a number of dollars; pass --yes for no limit")
	}

	switch {
	case r.yes:
		o.Confirm = func() bool { return true }
	case term.IsTerminal(int(os.Stdin.Fd())):
		o.Confirm = func() bool { return cli.Confirm(cmd, "Go ahead with no limit on spending?") }
	}
	return o, nil
}

// A Runner runs an experiment. It returns the run's folder if there is a run to report, which there may be even with an error.
type Runner func(context.Context, run.Options) (dir string, err error)

// ForRun gives a command the flags of a run. The command then calls runner, and prints the report.
func ForRun(cmd *cobra.Command, runner Runner) {
	flags := addRunFlags(cmd)
	show := ForReport(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := flags.parse(cmd)
		if err != nil {
			return err
		}
		rule, err := show.rule()
		if err != nil {
			return err
		}
		options.Rule = rule.Over(options.Rule)
		show.gates.OneShard = options.Shard.Count > 0
		options.Experiment = args[0]
		options.ReportArms = show.arms()

		dir, err := runner(cmd.Context(), options)
		if dir == "" {
			return err
		}
		return errors.Join(err, show.printSummary(dir))
	}
}
