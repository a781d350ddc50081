package arm

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/tail"
	"toolfit/internal/support/version"
)

// An Agent is a recipe whose program has been found or installed.
type Agent struct {
	Recipe  *agent.Recipe
	Version string
	Program string // the path of the recipe's program, if it names one
	Modules string // the folder that holds the recipe's npm package, if it names one
	Models  string // what the agent says of its models, if the recipe asks it

	mounts *sandbox.Mounts
}

// Agent finds or installs the program of a recipe.
func (in *Installer) Agent(ctx context.Context, recipe *agent.Recipe) (*Agent, error) {
	a := &Agent{Recipe: recipe, Version: version.Number, mounts: in.bare.Clone()}

	if pinned, ok := experiment.ParseNPM(recipe.NPM); ok {
		installed, err := packages.NPM(ctx, pinned.Name, pinned.Version, packages.Options{Announce: in.announce})
		if err != nil {
			return nil, err
		}
		a.Version = pinned.Version
		a.Modules = installed.Modules
		a.mounts.Mount(installed.Modules)
		a.mounts.AddCommand("node")
	}

	if recipe.Program != "" {
		var err error
		if a.Program, err = lookPath(recipe.Program, recipe.Dir()); err != nil {
			return nil, &packages.Missing{Name: recipe.Program}
		}
		a.mounts.AddProgram(a.Program)
		if a.Version, err = in.Version(ctx, a.mounts, a.Program); err != nil {
			return nil, err
		}
	}

	if err := in.askForModels(ctx, a); err != nil {
		return nil, fmt.Errorf("%s %s does not list its models: %w", recipe.Name, a.Version, err)
	}
	return a, nil
}

// nodeArchitectures are Go's, as npm packages name them.
var nodeArchitectures = map[string]string{"amd64": "x64", "arm64": "arm64"}

// ForRecipe returns what a recipe is told of its installed agent, in any trial.
func (a *Agent) ForRecipe() agent.Trial {
	return agent.Trial{
		Program: a.Program,
		Modules: a.Modules,
		Version: a.Version,
		Models:  a.Models,
		OS:      runtime.GOOS,
		Arch:    nodeArchitectures[runtime.GOARCH],
	}
}

func (in *Installer) askForModels(ctx context.Context, a *Agent) error {
	const (
		timeLimit = time.Minute
		maxOutput = 16 << 20
		maxError  = 1500
	)

	argv, err := a.Recipe.ModelsCommand(ctx, a.ForRecipe())
	if err != nil || len(argv) == 0 {
		return err
	}
	workspace, err := sandbox.NewWorkspace(in.box, in.scratch, a.mounts)
	if err != nil {
		return err
	}
	defer workspace.Remove()

	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	stdout := tail.New(maxOutput)
	stderr := tail.New(maxError)
	code, err := workspace.Run(ctx, sandbox.Command{Argv: argv, Stdout: stdout, Stderr: stderr})
	if err == nil && code != 0 {
		return fmt.Errorf("it ended with code %d: %s", code, stderr)
	}
	a.Models = stdout.String()
	return err
}
