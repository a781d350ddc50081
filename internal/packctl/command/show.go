package command

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [TARGET:][KIND[/KEY]]",
		Short: "Page through a plan's report, with field-level differences",
		Example: `  packctl show
  packctl show panels --page 2
  packctl show acme:fields/size
  packctl show "flows/Nightly digest" --plan 3f9c1a7b5d2e8046`,
		Args: cobra.MaximumNArgs(1),
	}

	format := cli.Format(cmd, "text", "json")
	hash := cmd.Flags().String("plan", "", "the plan's `HASH`; the default is the latest")
	page := cmd.Flags().Int("page", 1, "the page of the text")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		what := ""
		if len(args) > 0 {
			what = args[0]
		}

		if *hash == "" && review.Hash.MatchString(what) { // a hash is taken without --plan too
			return showReport(*format, what, "", *page)
		}
		return showReport(*format, *hash, what, *page)
	}
	return cmd
}

// showReport prints what a report says about a kind, about one object, or about all if what is empty.
func showReport(format, hash, what string, page int) error {
	view, err := review.DefaultStore().View(hash, what)
	if err != nil {
		return err
	}

	return cli.Show(format, view.JSON(), func(w io.Writer) error {
		text, err := view.Page(page)
		fmt.Fprint(w, text)
		return err
	})
}
