package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"toolfit/internal/harness/flags"
	"toolfit/internal/model/price"
	"toolfit/internal/profile"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// profileFlags are those of profile, as they were typed.
type profileFlags struct {
	prices, catalog     string
	by                  string
	since, until, split string
	limit               int
}

func (f *profileFlags) options() (o profile.Options, err error) {
	o.Limit = f.limit
	o.By = profile.Dimension(strings.ToLower(f.by))
	if o.By != "" && !slices.Contains(profile.Dimensions, string(o.By)) {
		return o, usererror.Errorf("unknown --by %q; %s", f.by, suggest.Clause(f.by, profile.Dimensions))
	}
	if f.limit < 0 {
		return o, usererror.Errorf("--limit must be 1 or more")
	}
	if err := f.readDates(&o); err != nil {
		return o, err
	}

	if f.catalog != "" {
		if o.Catalog, err = profile.ReadCatalog(f.catalog); err != nil {
			return o, err
		}
	}
	o.Prices, err = price.Load(f.prices)
	return o, err
}

func (f *profileFlags) readDates(o *profile.Options) (err error) {
	now := time.Now()
	if f.since != "" {
		if o.Since, _, err = profile.ParseDate("--since", f.since, now); err != nil {
			return err
		}
	}
	if f.until != "" {
		if _, o.Until, err = profile.ParseDate("--until", f.until, now); err != nil {
			return err
		}
	}
	if f.split != "" {
		if o.Split, _, err = profile.ParseDate("--split", f.split, now); err != nil {
			return err
		}
	}

	if !o.Until.IsZero() && !o.Since.Before(o.Until) {
		return usererror.Errorf("--since is after --until; swap them")
	}
	return nil
}

func profileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile [PATH]...",
		Short: "Show where the tokens of agents' logs went, and what would save them",
		Long: "Show where the tokens of agents' logs went, and what would save them.\n\n" +
			"PATH is a file or a folder with the logs of Claude Code, Codex, Gemini CLI or OpenCode, OpenTelemetry's GenAI spans,\n" +
			"ATIF, or toolfit's runs. With none, toolfit reads your own logs and says where. Nothing is sent anywhere.",
		Example: "  toolfit profile\n" +
			"  toolfit profile --by project --since 30d\n" +
			"  toolfit profile team/ --by folder --format csv\n" +
			"  toolfit profile --split 2026-12-01\n" +
			"  toolfit profile session.jsonl --format html > profile.html",
		Args: cli.Takes("[PATH]..."),
	}

	var given profileFlags
	set := cmd.Flags()
	set.SortFlags = false
	format := cli.Format(cmd, "text", "json", "html", "csv")
	set.StringVar(&given.by, "by", "", "group the bill by `WHAT`: "+strings.Join(profile.Dimensions, ", "))
	set.StringVar(&given.since, "since", "", "count from this `DATE`, like 2026-12-01 or 7d")
	set.StringVar(&given.until, "until", "", "count up to the end of this `DATE`")
	set.StringVar(&given.split, "split", "", "compare the sessions from this `DATE` on with those before it")
	set.StringVar(&given.catalog, "inspect", "", "a `FILE` from toolfit inspect --format json, to split the fixed context by")
	set.IntVar(&given.limit, "limit", 0, "predict the relay's saving for results of more `BYTES` than this (default the relay's own)")
	flags.Prices(cmd, &given.prices)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options, err := given.options()
		if err != nil {
			return err
		}
		if given.split != "" && *format == "csv" {
			return usererror.Errorf("CSV has no place for --split; use --format json")
		}
		if len(paths) == 0 {
			if paths, err = profile.OwnLogs(); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, display.Line("Reading "+phrase.Series(paths)+"."))
		}

		debug.SetGCPercent(200) // nearly all memory is let go after each log, so collecting less often saves a fifth of the time
		p, err := profile.Paths(cmd.Context(), paths, options)
		if err != nil {
			return err
		}
		return printProfile(p, *format)
	}
	return cmd
}

func printProfile(p *profile.Profile, format string) error {
	switch format {
	case "html":
		return cli.Print(p.WriteHTML)
	case "csv":
		for _, note := range p.Notes { // the file has no place for them
			fmt.Fprintln(os.Stderr, display.Line(note))
		}
		return cli.Print(p.WriteCSV)
	}
	return cli.Show(format, p, p.Write)
}
