package command

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/packctl/server"
	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/cli"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

const (
	// sampleMark starts the target file, and tells a folder that this command wrote from any other.
	sampleMark = "# Written by packctl sample.\n"
	// sampleSeed is fixed, so that a second start serves the tenancy that the pack was made for.
	sampleSeed = 1
)

func sampleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sample DIR",
		Short: "Serve a tenancy in memory, and write a pack and a target file to try on it",
		Example: `  packctl sample try &
  packctl discover try/pack --target try/target.yaml`,
		Args: cli.Takes("DIR"),
	}

	port := cmd.Flags().String("port", "0", "the loopback `PORT`; 0 takes a free one")
	packName := cmd.Flags().String("pack", "reporting", "the pack's `NAME`: small, reporting or credit-risk")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		recipe, known := tenancy.Recipes[*packName]
		if !known {
			return usererror.Errorf("--pack: %s", suggest.Clause(*packName, value.SortedKeys(tenancy.Recipes)))
		}
		return serveSample(cmd.Context(), args[0], *port, recipe.Build(sampleSeed))
	}
	return cmd
}

func serveSample(ctx context.Context, dir, port string, build tenancy.Build) error {
	listener, err := server.Listen(port)
	if err != nil {
		return err
	}
	defer listener.Close()

	packDir := filepath.Join(dir, "pack")
	targetFile := filepath.Join(dir, "target.yaml")

	// A second start keeps the pack, which the user may have changed.
	entries, _ := os.ReadDir(dir)
	if len(entries) == 0 {
		if err := writeFiles(packDir, build.Files()); err != nil {
			return err
		}
	} else if !hasSampleMark(targetFile) {
		return cli.Refusal(dir + " is not empty; name a new folder.")
	}

	t := tenancy.New(rand.Text())
	t.Load(build.Before)
	text := fmt.Sprintf("%sname: sample\nurl: http://%s\ntoken: %s\nproduction: false\n", sampleMark, listener.Addr(), t.Token)
	if err := os.WriteFile(targetFile, []byte(text), 0o600); err != nil {
		return err
	}

	fmt.Fprintf(os.Stderr,
		"A tenancy is at http://%s until you stop this, with REST under /api and MCP at /mcp.\n"+
			"Try: packctl discover %s --target %s\n",
		listener.Addr(), packDir, targetFile)
	return serve(ctx, listener, t.Handler())
}

func hasSampleMark(targetFile string) bool {
	text, _ := textfile.Read(targetFile, textfile.SourceLimit)
	return strings.HasPrefix(text, sampleMark)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}
