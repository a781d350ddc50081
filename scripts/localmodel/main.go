// Localmodel serves an open model on loopback while a command runs. It is the
// second half of scripts/local-model, and is no part of a release.
//
// The Ollama that it starts has its own port, home and store of models, so an
// Ollama of the user's is neither asked nor changed.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"toolfit/internal/support/cli"
	"toolfit/internal/support/process"
	"toolfit/internal/support/usererror"
)

const (
	defaultSource = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
	defaultName   = "smollm2"
	// defaultWindow is all that SmolLM2 was trained for.
	defaultWindow = 8192
)

type options struct {
	ollama   string // the program
	dir      string // our part of the cache
	source   string // a name on the Hugging Face Hub, or a folder
	template string // a file
	window   int
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == process.KeepCommand {
		os.Exit(process.Keep())
	}

	var o options
	var commandCode int
	root := &cobra.Command{
		Use:   "local-model [FLAG]... COMMAND [ARG]...",
		Short: "Serve a small open model as ollama/" + defaultName + " while COMMAND runs",
		Long: "Serve a small open model as ollama/" + defaultName + " while COMMAND runs.\n\n" +
			"COMMAND finds the server in OLLAMA_HOST, and the name to give to --model in LOCAL_MODEL.",
		Example:               "  scripts/local-model scripts/toolfit run git --model ollama/smollm2 --task branch",
		Args:                  cli.Takes("COMMAND..."),
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			commandCode, err = serveDuring(cmd.Context(), o, args)
			return err
		},
	}

	flags := root.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&o.source, "model", defaultSource, "a name on the Hugging Face Hub, or a folder with safetensors files")
	flags.StringVar(&o.template, "template", "", "a file with an Ollama template, for a model that does not speak ChatML")
	flags.IntVar(&o.window, "window", defaultWindow, "the context window, in tokens")
	flags.StringVar(&o.ollama, "ollama", "", "")
	flags.StringVar(&o.dir, "dir", "", "")
	flags.Lookup("ollama").Hidden = true
	flags.Lookup("dir").Hidden = true

	if code := cli.Main(root, os.Args[1:]); code != 0 {
		os.Exit(code)
	}
	os.Exit(commandCode)
}

// serveDuring returns the exit code of the command.
func serveDuring(ctx context.Context, o options, argv []string) (int, error) {
	if o.window < 1 {
		return 0, usererror.Errorf("--window must be 1 or more")
	}
	source, err := parseSource(o.source)
	if err != nil {
		return 0, err
	}
	command, err := newCommand(argv)
	if err != nil {
		return 0, err
	}

	server, err := prepare(ctx, o, source)
	if ctx.Err() != nil && err != nil {
		return 0, errors.New("interrupted; the same command goes on from here")
	}
	if err != nil {
		return 0, err
	}
	defer server.stop()

	model := "ollama/" + source.name
	fmt.Fprintf(os.Stderr, "Serving %s at %s.\n", model, server.host)
	command.Env = append(os.Environ(), "OLLAMA_HOST="+server.host, "LOCAL_MODEL="+model)
	return runCommand(command)
}

// prepare returns a server that has the model. One process does this at a
// time, since each would delete the files that another is converting.
func prepare(ctx context.Context, o options, from source) (*server, error) {
	lock := flock.New(filepath.Join(o.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	defer lock.Close()

	server, err := startServer(ctx, o.ollama, o.dir)
	if err != nil {
		return nil, err
	}
	if err := install(ctx, server, o, from); err != nil {
		server.stop()
		return nil, err
	}
	return server, nil
}
