package flags

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/record"
	"toolfit/internal/report"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/usererror"
)

// Reporting holds the flags that run and report share.
type Reporting struct {
	format  *string
	against string
	gates   report.Gates

	floor, margin report.Share
	success       *string
}

// ForReport adds the flags of a report.
func ForReport(cmd *cobra.Command) *Reporting {
	r := &Reporting{format: cli.Format(cmd, report.Formats...)}
	f := cmd.Flags()
	f.StringVar(&r.against, "against", "",
		"the `ARM` that the others' costs are divided by (default each task's clean arm with the fewest tokens)")
	f.Var(&r.floor, "floor", "the share of its trials in which an arm must succeed to be chosen (default 80%)")
	r.success = f.String("success", "", "the `OUTCOME` that counts as a success: clean, or passed, even with other tools (default clean)")
	f.Var(&r.margin, "margin", "call arms alike once their costs are shown to be within this (default 10% with --until-decided)")
	MinClean(cmd, &r.gates)
	return r
}

// MinClean adds --min-clean.
func MinClean(cmd *cobra.Command, gates *report.Gates) {
	cmd.Flags().Var(&gates.MinClean, "min-clean", "exit 1 if an arm's clean rate is below this, like 80% or mcp=100%; repeat for more")
}

// arms returns those that the flags name.
func (r *Reporting) arms() []string { return append(r.gates.MinClean.Arms(), r.against) }

// rule returns what the flags say of the verdict.
func (r *Reporting) rule() (rule record.Rule, err error) {
	rule.Success = record.Success(strings.ToLower(*r.success))
	if rule.Success != "" && rule.Success != record.SuccessClean && rule.Success != record.SuccessPassed {
		return rule, usererror.Errorf("--success is %q; write clean or passed", *r.success)
	}
	if r.floor.Value > 1 {
		return rule, usererror.Errorf("--floor must be from 0 to 100%%")
	}

	if r.floor.Given {
		rule.Floor = &r.floor.Value
	}
	if r.margin.Given {
		rule.Margin = &r.margin.Value
	}
	return rule, nil
}

// printSummary is Print for the end of a run, where text is kept to one screen.
func (r *Reporting) printSummary(run string) error {
	return r.printWith([]string{run}, func(w io.Writer, built *report.Matrix) error {
		if *r.format != "text" {
			return built.Write(w, *r.format)
		}
		built.WriteSummary(w, run)
		return nil
	})
}

// Print prints the report of some runs, and fails if it misses a gate.
func (r *Reporting) Print(paths ...string) error {
	return r.printWith(paths, func(w io.Writer, built *report.Matrix) error { return built.Write(w, *r.format) })
}

func (r *Reporting) printWith(paths []string, write func(io.Writer, *report.Matrix) error) error {
	rule, err := r.rule()
	if err != nil {
		return err
	}
	built, err := report.Of(report.Options{Against: r.against, Rule: rule}, paths...)
	if err != nil {
		return err
	}

	badGate := built.Hold(r.gates)
	printErr := cli.Print(func(w io.Writer) error { return write(w, built) })
	return errors.Join(badGate, printErr, built.Gates.Err())
}
