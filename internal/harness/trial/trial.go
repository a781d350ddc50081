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
	"toolfit/internal/harness/evals"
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

	// otherArm installs another of the experiment's.
	otherArm       func(ctx context.Context, name string) (*arm.Arm, error)
	kept           *mcphost.Kept   // nil unless the servers run once for the whole trial
	borrowed       *experiment.Arm // the arm whose servers the controller uses, if not the trial's own
	wroteArmsFiles bool
	offered        task.Abilities // is known only if the task asks what was used
}

// start sets a trial up. The caller closes it, even after an error.
func (x *Executor) start(ctx context.Context, spec harness.Spec, a *arm.Arm, of *task.Task) (*Trial, error) {
	host := &x.host
	t := &Trial{
		Spec:      spec,
		Arm:       a,
		host:      host,
		task:      of,
		session:   of.Start(),
		world:     new(world.World),
		variables: a.Variables(),
		otherArm: func(ctx context.Context, name string) (*arm.Arm, error) {
			other := spec
			other.Key.Arm = name
			return x.Arm(ctx, other)
		},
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

	defer t.world.Log.Take() // what setup did is not the arm's doing
	if err := t.setUpTask(ctx); err != nil {
		return t, fmt.Errorf("setup failed: %w", err)
	}
	if err := t.copySkills(); err != nil {
		return t, err
	}
	if err := t.writeArmsFiles(); err != nil {
		return t, err
	}
	return t, t.noteStart(ctx)
}

// writeArmsFiles writes them only once, since a server may have changed them by the second call.
func (t *Trial) writeArmsFiles() error {
	if t.wroteArmsFiles {
		return nil
	}
	t.wroteArmsFiles = true
	return t.writeFiles(t.Settings.Files)
}

// noteStart takes down what the check will hold the end against.
func (t *Trial) noteStart(ctx context.Context) (err error) {
	if t.task.Watched != nil {
		if t.offered, err = t.Offered(ctx); err != nil {
			return err
		}
	}
	return t.session.Remember(ctx)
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
			return t.task.Errorf("vars", "%v", err)
		}
	}

	t.Settings, err = fillArm(t.Arm, t.variables)
	return err
}

// fillArm returns an arm's settings with the variables filled in, and with those that its servers have in files.
func fillArm(a *arm.Arm, variables *experiment.Variables) (*experiment.Arm, error) {
	settings, err := experiment.Fill(a.Experiment(), variables, a.Settings, a.Settings.Key()...)
	if err != nil {
		return nil, err
	}

	home, _ := os.UserHomeDir()
	for _, server := range settings.MCP {
		if server.EnvFile == "" {
			continue
		}
		if err := server.ReadEnvFile(surface.Locate(server.EnvFile, a.Experiment().Dir, home)); err != nil {
			return settings, err
		}
	}
	return settings, nil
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
	return t.session.Setup(ctx, task.Setting{
		Seed:       t.Spec.Seed,
		Work:       t.Workspace.Outside.Work,
		WorkInside: t.Workspace.Inside.Work,
		World:      t.world.Vars,
		URL:        t.world.URL,
		Client:     t.world.Client(),
		Run:        t.runProgram,
		Servers:    t,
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
		if t.task.Set != "" { // it holds the answers
			sandbox.RemoveAll(filepath.Join(into, skill.Name, evals.Dir))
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
			Env:    append(protocols.EnvironWithoutKeys(t.Arm.Experiment().KeyVariables()...), process.Environ(p.Env)...),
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

	t.endServers()
	err := t.world.Close(ctx)
	t.session.Close()
	if t.Workspace != nil {
		t.Workspace.Remove()
	}
	return t.redactError(err)
}
