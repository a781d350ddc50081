package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/agent/builtin"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/mcphost"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/tail"
)

const (
	// maxOutput is how much of an agent's own output is kept.
	maxOutput = 16 << 20
	// A reply has stalled once it has been silent for this long, or for a quarter of a short time limit.
	stallAfter = 15 * time.Second
)

// An agentRun is the agent's life, from its start to the end of all its processes.
type agentRun struct {
	gateway.Traffic
	first      *wire.Request // the first that offered tools
	gatewayKey string
	notes      []string // the recipe's, on how its agent ran

	endedBy  error // why the agent was ended, if it was
	exitCode int
	took     time.Duration

	stdout, stderr, serversStderr *tail.Buffer
}

// Tried is what a try of the agent has shown.
type Tried struct {
	First *wire.Request // the first that offered tools
	Notes []string      // the recipe's, on how its agent ran
}

// TryAgent runs the agent against a script.
func (t *Trial) TryAgent(ctx context.Context, script gateway.Script, limit time.Duration) (Tried, error) {
	run, err := t.runAgent(ctx, gateway.Config{Script: script}, limit)
	if err != nil {
		return Tried{}, err
	}
	return Tried{First: run.first, Notes: run.notes}, t.failure(run)
}

// runAgent runs the agent to its end. Of the gateway's settings, the caller gives
// those that say who the model is. When it returns, none of the trial's processes is left.
func (t *Trial) runAgent(ctx context.Context, config gateway.Config, limit time.Duration) (*agentRun, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	servers, err := t.OpenServers(running, stop)
	if err != nil {
		return nil, err
	}
	defer servers.Close()

	run := &agentRun{stdout: tail.New(maxOutput), stderr: tail.New(maxOutput), serversStderr: servers.Stderr}
	clock := startClock(limit, t.Spec.Drain, func() { stop(cause.Stopf(cause.TimeLimit, "the limit is %v", limit)) })
	config.Protocol = protocols.Find(t.Spec.Model.Protocol)
	config.Stop = stop
	config.Redact = t.redactor()
	config.Clock = clock
	config.StallAfter = min(stallAfter, limit/4)
	config.Admit = func(first *wire.Request) error {
		run.first = first
		return t.admit(first)
	}
	if t.Spec.Enforced {
		config.Guard = t.guard
	}

	gate, err := gateway.Start(config)
	if err != nil {
		return nil, err
	}
	run.gatewayKey = gate.Key

	about := t.describeForRecipe(gate, servers)
	command, err := t.agentCommand(ctx, about, append([]int{gate.Port}, servers.Ports...))
	if err == nil {
		command.Stdout = run.stdout
		command.Stderr = run.stderr
		endWatch := t.Workspace.Watch(t.limits(), stop)
		run.exitCode, err = t.Workspace.Run(running, command)
		clock.Pause()
		endWatch()
	}
	took, drain := clock.stop()
	run.took = took
	run.endedBy = context.Cause(running)
	servers.Close()

	if ctx.Err() != nil {
		gate.Close(0)
		return nil, context.Cause(ctx)
	}
	run.Traffic = gate.Close(drain)
	if err != nil && run.endedBy == nil {
		return nil, err
	}

	if run.Stopped != nil {
		run.endedBy = run.Stopped // a reply that was still on its way may have shown this
	}
	run.notes, err = t.Arm.Agent.Recipe.Notes(ctx, about, config.Redact(run.stderr.String()))
	return run, err
}

func (t *Trial) limits() sandbox.Limits {
	e := t.Arm.Experiment()
	return sandbox.Limits{MemoryMB: e.MemoryCapMB, Processes: e.ProcessCap, DiskMB: e.DiskCapMB}
}

// agentCommand asks the recipe how to start the agent, and writes the files that it wants.
// The ports are those of the gateway and the servers.
func (t *Trial) agentCommand(ctx context.Context, about agent.Trial, ports []int) (sandbox.Command, error) {
	launch, err := t.Arm.Agent.Recipe.Launch(ctx, about)
	if err != nil {
		return sandbox.Command{}, err
	}

	env := map[string]string{}
	maps.Copy(env, t.Settings.Env)
	maps.Copy(env, launch.Env)

	// The arguments may hold the prompt, and an address in that opens no port.
	access := t.access().WithPorts(ports...).WithPortsIn(nil, env)
	command := sandbox.Command{Argv: launch.Argv, Env: env, Stdin: strings.NewReader(launch.Stdin), Access: access}
	return command, t.writeFiles(launch.Files)
}

func (t *Trial) describeForRecipe(gate *gateway.Gateway, servers *mcphost.Host) agent.Trial {
	inside := t.Workspace.Inside
	about := t.Arm.Agent.ForRecipe()
	about.Prompt = t.Prompt()
	about.Model = t.Spec.Model.Name
	about.Protocol = t.Spec.Model.Protocol
	about.URL = gate.URL
	about.Key = gate.Key

	about.Work = inside.Work
	about.Home = inside.Home
	about.Toolfit = inside.Self
	about.Shell = t.Surface.Shell != nil
	about.Servers = servers.Entries
	about.ToolSearch = t.Settings.ToolSearch
	about.Skills = []skillfile.Skill{}

	for _, skill := range t.Arm.Skills {
		copied := skillfile.Skill{Name: skill.Name, Description: skill.Description, Dir: filepath.Join(t.skillsDir(), skill.Name)}
		about.Skills = append(about.Skills, copied)
	}
	if t.Spec.Enforced {
		about.Guard = []string{inside.Self, gateway.GuardCommand, gate.URL, gate.Key}
	}
	return about
}

// ending returns what the check cannot see of how the agent ended.
func (r *agentRun) ending() cause.Ending {
	if stop, ok := errors.AsType[*cause.Stop](r.endedBy); ok {
		return stop.Ending
	}
	if r.endedBy != nil {
		return cause.Ending{}
	}
	return r.Last
}

// allSaid returns what the servers have printed, and the transcript.
func (r *agentRun) allSaid() string {
	return r.serversStderr.String() + string(plainjson.Compact(r.Transcript))
}

// atLimit reports whether the agent was ended for what it had used, and not for a fault.
func (r *agentRun) atLimit() bool {
	_, stopped := errors.AsType[*cause.Stop](r.endedBy)
	return stopped
}

// failure returns why a run says nothing about its arm, or nil.
func (t *Trial) failure(run *agentRun) error {
	allSaid := sync.OnceValue(run.allSaid)
	switch {
	case run.endedBy != nil && !run.atLimit():
		return run.endedBy
	case run.Fault != nil:
		return run.Fault
	case t.kept != nil && t.kept.Err() != nil:
		return t.kept.Err()
	case run.exitCode == builtin.FellShort && t.Arm.Agent.Recipe.Name == "builtin":
		return fmt.Errorf("our MCP client has no outcome for %s", run.stderr)
	case t.Arm.LacksNativeModule(allSaid):
		return errors.New("a native module is missing. " + t.Arm.ScriptAdvice(allSaid()))
	case t.Arm.WritesIntoPackage(allSaid):
		return errors.New("a server tries to write into its own package, which is read-only in a trial; " +
			"use the argument or the variable that says where it keeps its data, with a path under ${trial.home}")
	case run.Requests == 0:
		return t.neverAsked(run)
	case run.first == nil:
		return errors.New("the agent offered the model no tools")
	case t.world.Health != nil:
		return t.world.Health()
	}
	return nil
}

func (t *Trial) neverAsked(run *agentRun) error {
	how := run.endedBy
	if how == nil {
		how = fmt.Errorf("it ended with code %d", run.exitCode)
	}

	printed := cmp.Or(run.stderr.String(), run.stdout.String(), "(it printed nothing)")
	return fmt.Errorf("the agent never asked the model anything; %s: %s%s", how, printed, t.Workspace.Advise(printed))
}
