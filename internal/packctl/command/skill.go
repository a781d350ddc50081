package command

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/skill"
	"toolfit/internal/support/cli"
)

func skillCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skill PACK --out DIR",
		Short:   "Write an Agent Skill with the pack and this program in it",
		Example: "  packctl skill my-pack --out .claude/skills/install-my-pack --target ~/.config/packctl/staging.yaml",
		Args:    cli.Takes("PACK"),
	}

	o := skill.Options{Store: review.DefaultStore()}
	flags := cmd.Flags()
	flags.StringVar(&o.Out, "out", "", "the skill's folder, `DIR`, whose name is the skill's")
	flags.StringVar(&o.Target, "target", "", "a target `FILE`, or a folder of them, for the skill to use and its rules to guard; it is not copied")
	flags.StringVar(&o.Binary, "binary", "", "the packctl `FILE` to ship, if the skill is for another system")
	flags.BoolVar(&o.Force, "force", false, "replace a skill that packctl wrote in DIR")
	requireFlags(cmd, "out")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		o.Pack = args[0]
		return writeSkill(o)
	}
	return cmd
}

func writeSkill(o skill.Options) error {
	if o.Binary == "" {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		o.Binary = self
	}

	if err := skill.Write(o); err != nil {
		return err
	}
	return say("The skill is in %s.\nFor Claude Code's permission rules, start it with --settings %s\n",
		o.Out, filepath.Join(o.Out, skill.Rules))
}
