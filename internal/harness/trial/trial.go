// Package trial takes one trial from setup to record:
//
//	world up, setup, servers and gateway up, agent runs, every process ends, check, score
//
// A failure of anything but the arm is an error, never a failed trial.
package trial

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/arm"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/mcphost"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/world"
	"toolfit/internal/harness/world/registry"
	"toolfit/internal/model/protocols"
	"toolfit/internal/support/loopback"
	"toolfit/internal/support/process"
)

// controllerTime bounds setup, check and the world's end, each on its own.
const controllerTime = 5 * time.Minute

// madeSkills is where in the work folder a setup may leave skills, to stand in for an arm's of the same name.
const madeSkills = ".skills"

// A Trial has its world up and its task set up. All is in place but the agent.
type Trial struct {
	Spec harness.Spec
	Arm  *arm.Arm
	// Settings are the arm's, with this trial's variables filled in.
	Settings *experiment.Arm
	// Surface is what the agent's calls are held against.
	Surface *surface.Surface
	// Workspace is the agent's.
	Workspace *sandbox.Workspace

	host      *Host
	task      *task.Task
	session   *task.Session
	world     *world.World
	variables *experiment.Variables
}

// start sets a trial up. The caller closes it, even after an error.
func start(ctx context.Context, host *Host, spec harness.Spec, a *arm.Arm, of *task.Task) (*Trial, error) {
	t := &Trial{
		Spec:      spec,
		Arm:       a,
		host:      host,
		task:      of,
		session:   of.Start(),
		world:     new(world.World),
		variables: a.Variables(),
	}
	var err error
	if t.Workspace, err = sandbox.NewWorkspace(host.Sandbox, host.Scratch, a.AgentMounts); err != nil {
		return t, err
	}

	ctx, cancel := context.WithTimeout(ctx, controllerTime)
	defer cancel()
	if err := t.startWorld(ctx); err != nil {
		return t, fmt.Errorf("the world did not start: %w", err)
	}
	if err := t.fillVariables(); err != nil {
		return t, err
	}
	t.Surface = t.describeSurface()

	if err := t.setUpTask(ctx); err != nil {
		return t, fmt.Errorf("setup failed: %w", err)
	}
	if err := t.copySkills(); err != nil {
		return t, err
	}
	return t, t.writeFiles(t.Settings.Files)
}

// Prompt returns the task as the agent is given it.
func (t *Trial) Prompt() string { return t.session.Prompt }

func (t *Trial) startWorld(ctx context.Context) error {
	started, err := registry.Start(ctx, registry.Request{
		Experiment: t.Arm.Experiment(),
		Variables:  t.Arm.Variables(),
		Seed:       t.Spec.Seed,
		Dir:        t.Workspace.Outside.World,
		Pages:      t.session,
		LiveGitHub: t.host.LiveGitHub,
	})
	if started != nil {
		t.world = started
	}
	return err
}

// fillVariables gives values to those of the world, the trial and the task, and then fills in the arm's settings.
func (t *Trial) fillVariables() (err error) {
	inside := t.Workspace.Inside
	if t.world.Dir != "" {
		t.variables.Values["world.dir"] = inside.World
	}
	t.variables.Set("world.", t.world.Vars)
	t.variables.Set("trial.", map[string]string{"work": inside.Work, "home": inside.Home, "toolfit": inside.Self})

	for name, value := range t.world.Env {
		t.world.Env[name], _ = t.variables.Expand(value)
	}
	for name, value := range t.task.Vars {
		if t.variables.Values["task."+name], err = t.variables.Expand(value); err != nil {
			return t.task.File.Errorf("vars", "%v", err)
		}
	}

	t.Settings, err = experiment.Fill(t.Arm.Experiment(), t.variables, t.Arm.Settings, t.Arm.Settings.Key()...)
	if err != nil {
		return err
	}
	return t.readEnvFiles()
}

func (t *Trial) readEnvFiles() error {
	home, _ := os.UserHomeDir()
	for _, server := range t.Settings.MCP {
		if server.EnvFile == "" {
			continue
		}
		if err := server.ReadEnvFile(surface.Locate(server.EnvFile, t.Arm.Experiment().Dir, home)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Trial) describeSurface() *surface.Surface {
	s := &surface.Surface{
		Dialect: t.Arm.Agent.Recipe.Dialect,
		Shell:   t.Settings.Shell,
		Servers: t.Spec.Servers,
		Work:    t.Workspace.Inside.Work,
		Home:    t.Workspace.Inside.Home,
	}
	for _, secret := range t.Settings.Secrets {
		s.Secrets = append(s.Secrets, surface.Locate(secret, s.Work, s.Home))
	}
	for _, skill := range t.Arm.Skills {
		s.Skills = append(s.Skills, skill.Name)
	}
	return s
}

func (t *Trial) setUpTask(ctx context.Context) error {
	defer t.world.Log.Take() // what setup did is not the arm's doing
	return t.session.Setup(ctx, task.Setting{
		Seed:       t.Spec.Seed,
		Work:       t.Workspace.Outside.Work,
		WorkInside: t.Workspace.Inside.Work,
		World:      t.world.Vars,
		URL:        t.world.URL,
		Client:     t.world.Client(),
		Run:        t.runProgram,
	})
}

// copySkills puts the arm's skills where the agent looks for them, and their programs on its PATH.
func (t *Trial) copySkills() error {
	made := filepath.Join(t.Workspace.Outside.Work, madeSkills)
	into := t.Workspace.Locate(t.Arm.Agent.Recipe.SkillsDir)
	for _, skill := range t.Arm.Skills {
		from := filepath.Join(made, skill.Name)
		if _, err := os.Stat(from); err != nil {
			from = skill.Dir
		}
		if err := os.CopyFS(filepath.Join(into, skill.Name), sandbox.Portable(from)); err != nil {
			return err
		}
	}
	sandbox.RemoveAll(made)

	for name, path := range t.Arm.Scripts {
		if err := t.Workspace.Link(name, filepath.Join(t.skillsDir(), path)); err != nil {
			return err
		}
	}
	return nil
}

// skillsDir returns the folder of all skills, as the agent sees it.
func (t *Trial) skillsDir() string {
	return surface.Locate(t.Arm.Agent.Recipe.SkillsDir, t.Surface.Work, t.Surface.Home)
}

func (t *Trial) writeFiles(files map[string]any) error {
	for name, content := range files {
		if err := t.Workspace.WriteFile(name, experiment.FileText(content)); err != nil {
			return err
		}
	}
	return nil
}

// access is what every program of the trial may reach: the world, and the loopback addresses in the arm's files.
func (t *Trial) access() sandbox.Access {
	access := sandbox.Access{Network: t.Settings.Network, Ports: t.world.Ports, WorldDir: t.world.Dir, WorldEnv: t.world.Env}
	for _, content := range t.Settings.Files {
		access = access.WithPorts(loopback.PortsIn(experiment.FileText(content))...)
	}
	return access
}

// Servers describes the trial's MCP servers, for mcphost to start.
func (t *Trial) Servers() mcphost.Config {
	return mcphost.Config{Arm: t.Arm, Settings: t.Settings, Agent: t.Workspace, Access: t.access()}
}

// runProgram is a task's ctx.run.
func (t *Trial) runProgram(ctx context.Context, p task.Program) (int, error) {
	path, err := t.Arm.Installer().LookPath(p.Argv[0])
	if err != nil {
		return 0, err
	}
	argv := append([]string{path}, p.Argv[1:]...)

	if !p.Confined {
		return process.Run(ctx, process.Command{
			Argv:   argv,
			Env:    append(protocols.EnvironWithoutKeys(), process.Environ(p.Env)...),
			Dir:    t.Workspace.Outside.Work,
			Stdin:  p.Stdin,
			Stdout: p.Stdout,
			Stderr: p.Stderr,
		})
	}

	mounts := t.Arm.ToolMounts.Clone()
	mounts.AddProgram(path)
	workspace, err := t.Workspace.Sibling(mounts)
	if err != nil {
		return 0, err
	}
	return workspace.Run(ctx, sandbox.Command{
		Argv:   argv,
		Env:    p.Env,
		Stdin:  p.Stdin,
		Stdout: p.Stdout,
		Stderr: p.Stderr,
		Access: t.access().WithPortsIn(argv[1:], p.Env),
	})
}

// close runs even after Ctrl-C, since a live world holds things that must be deleted.
func (t *Trial) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), controllerTime)
	defer cancel()

	err := t.world.Close(ctx)
	t.session.Close()
	if t.Workspace != nil {
		t.Workspace.Remove()
	}
	return t.redactError(err)
}
