// Package arm finds and installs what an arm needs, before any trial starts and
// outside the sandbox. What it returns never changes afterwards, so trials can share it.
package arm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/interp"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/mcpcli"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/skillfile"
)

// An Arm is one of an experiment's, with its tools installed and found for one agent.
type Arm struct {
	Settings *experiment.Arm // its variables are not filled in
	Agent    *Agent
	Skills   []*skillfile.Skill
	// Servers has each that has a command.
	Servers map[string]*Server

	// Packages has the version of each npm and PyPI package.
	Packages map[string]string
	// Programs has the path of each program, by the name that the arm knows it by.
	Programs map[string]string
	// Scripts has the programs that the skills bring, as paths from the folder of all skills.
	Scripts map[string]string

	// AgentMounts is what the agent's workspace shows. ToolMounts is what any other starts from.
	AgentMounts *sandbox.Mounts
	ToolMounts  *sandbox.Mounts

	installer *Installer
	unbuilt   []packages.Unbuilt
	values    map[string]string // the variables that are the same in every trial
}

// Arm installs and finds the tools of the experiment's arm of that name. The
// error is a *packages.Missing if one is not installed.
func (in *Installer) Arm(ctx context.Context, name string, agent *Agent) (*Arm, error) {
	a := &Arm{
		Settings:    in.experiment.Arms[name],
		Agent:       agent,
		Servers:     map[string]*Server{},
		Packages:    map[string]string{},
		Programs:    map[string]string{},
		Scripts:     map[string]string{},
		AgentMounts: agent.mounts.Clone(),
		ToolMounts:  in.bare.Clone(),
		installer:   in,
		values:      map[string]string{"experiment.dir": in.experiment.Dir},
	}
	if a.Settings == nil {
		return nil, fmt.Errorf("the experiment has no arm %s", name)
	}

	if err := a.installNPM(ctx); err != nil {
		return nil, err
	}
	if err := a.installPyPI(ctx); err != nil {
		return nil, err
	}
	for _, step := range []func() error{a.findNamedPrograms, a.readSkills, a.addMounts, a.findShellPrograms} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := a.findServers(ctx); err != nil {
		return nil, err
	}
	return a, nil
}

// LoadsToolsOnDemand reports whether the MCP schemas are kept out of a request until the model asks for them.
func (a *Arm) LoadsToolsOnDemand() bool {
	return a.Settings.ToolSearch || a.Agent.Recipe.Defers && a.Settings.OffersMCP()
}

// Installer returns the one that made the arm.
func (a *Arm) Installer() *Installer { return a.installer }

// Experiment returns the one that the arm belongs to.
func (a *Arm) Experiment() *experiment.Experiment { return a.installer.experiment }

// Variables returns a new set that holds those which are the same in every trial.
func (a *Arm) Variables() *experiment.Variables {
	variables := a.Experiment().NewVariables()
	variables.Set("", a.values)
	return variables
}

func (a *Arm) installNPM(ctx context.Context) error {
	for _, entry := range a.Settings.NPM {
		pinned, _ := experiment.ParseNPM(entry)
		installed, err := packages.NPM(ctx, pinned.Name, pinned.Version, a.installOptions())
		if err != nil {
			return err
		}

		a.values["npm:"+pinned.Name] = installed.Dir
		a.Packages[pinned.Name] = pinned.Version
		maps.Copy(a.Programs, installed.Bins)
		a.ToolMounts.Mount(installed.Modules)
		a.unbuilt = append(a.unbuilt, installed.Unbuilt...)
	}
	return nil
}

// pythonPackages returns the arm's own, and the one that makes a command of a server.
func (a *Arm) pythonPackages() []string {
	if a.Settings.Commands() == nil {
		return a.Settings.PyPI
	}
	return append(slices.Clone(a.Settings.PyPI), mcpcli.Program+"=="+mcpcli.Version)
}

func (a *Arm) installPyPI(ctx context.Context) error {
	for _, entry := range a.pythonPackages() {
		pinned, _ := experiment.ParsePyPI(entry)
		installed, err := packages.PyPI(ctx, pinned.Name, pinned.Requirement(), a.installOptions())
		if err != nil {
			return withScriptAdvice(err)
		}

		a.values["pypi:"+pinned.Name] = installed.Dir
		a.Packages[pinned.Name] = pinned.Version
		maps.Copy(a.Programs, installed.Bins)
		for _, mounts := range []*sandbox.Mounts{a.ToolMounts, a.AgentMounts} {
			mounts.Mount(installed.Dir)
			mounts.AddProgram(installed.Python())
		}
	}
	return nil
}

const programPrefix = "program:"

// NamedPrograms returns those that the arm uses as ${program:NAME}.
func (a *Arm) NamedPrograms() (names []string) {
	for _, reference := range experiment.References(a.Settings) {
		if name, ok := strings.CutPrefix(reference, programPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

func (a *Arm) findNamedPrograms() error {
	for _, name := range a.NamedPrograms() {
		path, err := a.findProgram(name)
		if err != nil {
			return err
		}

		a.values[programPrefix+name] = path
		a.ToolMounts.AddProgram(path)
		a.AgentMounts.AddProgram(path)
	}
	return nil
}

// findProgram looks among the arm's packages, then at the experiment's list of programs, and else on our own PATH.
func (a *Arm) findProgram(name string) (string, error) {
	if path := a.Programs[name]; path != "" {
		return path, nil
	}

	listed := a.Experiment().Programs[name]
	missing := &packages.Missing{Name: name, Install: listed.Install}
	candidates := listed.Any
	if len(candidates) == 0 {
		candidates = []string{name}
	}

	for _, candidate := range candidates {
		candidate, err := a.Variables().Expand(candidate)
		if err != nil {
			continue // a variable that points to the program, and is not set
		}

		path, err := a.installer.LookPath(candidate)
		if err == nil {
			a.Programs[name] = path
			return path, nil
		}
		if errors.Is(err, os.ErrPermission) && missing.Install == "" {
			missing.Install = candidate + " cannot be run; chmod +x it"
		}
	}
	return "", missing
}

func (a *Arm) addMounts() error {
	e := a.Experiment()
	paths, err := experiment.Fill(e, a.Variables(), a.Settings.Mounts, a.Settings.Key("mounts")...)
	if err != nil {
		return err
	}

	for i, path := range paths {
		path = absolute(path, e.Dir)
		if _, err := os.Stat(path); err != nil {
			return e.At(a.Settings.Key("mounts", strconv.Itoa(i)), "there is no %s to mount", path)
		}
		a.ToolMounts.Mount(path)
		a.AgentMounts.Mount(path)
	}
	return nil
}

// ShellPrograms returns the allowed programs that neither Bash, a skill nor a server brings.
func (a *Arm) ShellPrograms() (names []string) {
	if a.Settings.Shell == nil {
		return nil
	}
	for _, name := range a.Settings.Shell.Allow {
		if a.Scripts[name] == "" && !interp.IsBuiltin(name) && !slices.Contains(a.Settings.Commands(), name) {
			names = append(names, name)
		}
	}
	return names
}

func (a *Arm) findShellPrograms() error {
	for _, name := range a.ShellPrograms() {
		path, err := a.findProgram(name)
		if err != nil {
			return err
		}
		a.AgentMounts.Commands[name] = path
		a.AgentMounts.AddProgram(path)
	}
	return nil
}
