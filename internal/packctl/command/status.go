package command

import (
	"io"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/fleet"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/document"
	"toolfit/internal/support/usererror"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [PACK] --target FILE|FOLDER...",
		Short: "Show which targets have which version, and which have drifted",
		Example: `  packctl status --target customers
  packctl status my-pack --target customers --exit-code --format md`,
		Args: cobra.ArbitraryArgs,
	}

	o := &jobOptions{}
	o.addPlanningFlags(cmd, "text", "json", "md")
	exitCode := cmd.Flags().Bool("exit-code", false, "exit 1 if any target is behind, has drifted or cannot be reached")
	platformName := cmd.Flags().String("platform", "", "without a pack, the targets' platform: a built-in one's `NAME`, or a file")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		packDir := ""
		if len(args) > 0 && !fleet.IsTargetFile(args[0]) {
			packDir = args[0]
			args = args[1:]
		}
		o.targets = append(o.targets, args...)
		if packDir != "" && *platformName != "" {
			return usererror.Errorf("a pack names its own platform; give the pack or --platform")
		}

		f, err := o.fleet(packDir)
		if err != nil {
			return err
		}
		status, err := f.Status(cmd.Context(), *platformName)
		if err != nil {
			return err
		}

		if err := showStatus(*o.format, status); err != nil {
			return err
		}
		if *exitCode && !status.IsWell() {
			return cli.ErrReported
		}
		return nil
	}
	return cmd
}

func showStatus(format string, status *fleet.Status) error {
	return cli.Show(format, status, func(w io.Writer) error {
		if format == "md" {
			status.Write(document.Markdown(w))
		} else {
			status.Write(document.Text(w))
		}
		return nil
	})
}
