package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/modelserver"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/score"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/redact"
)

// perform runs the agent, scores what it did and checks the end state. After an
// error the result still holds the files and the usage, since they were paid for.
func (t *Trial) perform(ctx context.Context, result *harness.Result) error {
	config := t.model()
	if t.task.Trigger != nil {
		config.Triggered = t.hasTriggered
	}
	before := listFiles(t.Workspace.Outside.Work)
	run, err := t.runAgent(ctx, config, t.Spec.TimeLimit)
	if err != nil {
		return err
	}
	t.awaitServer(ctx, run)

	strike := t.redactor(run.gatewayKey)
	after := t.aftermath(run.Transcript)
	if !t.task.CallsTools {
		t.endServers()
	}
	t.keep(result, run, strike)

	// The files are read before the check can change them.
	left := changedFiles(t.Workspace.Outside.Work, before, t.Surface.IsSecret, strike)
	defer func() {
		if !result.Record.Clean() {
			result.Files[record.LeftFile] = plainjson.Indented(left)
		}
	}()
	if err := t.failure(run); err != nil {
		return err
	}

	noteEnding(result.Record, run, strike)
	t.countTools(ctx, result, run.Transcript)
	return t.check(ctx, result, after, strike)
}

// model returns the gateway's settings that say who the model is.
func (t *Trial) model() gateway.Config {
	e := t.Arm.Experiment()
	model := t.Spec.Model
	if model.Scripted {
		return gateway.Config{Script: t.playSolution, Caps: gateway.Caps{Tokens: e.TokenCap}}
	}

	return gateway.Config{
		Upstream: upstream(model, t.endpoint()),
		Caps:     gateway.Caps{Tokens: e.TokenCap, Requests: e.RequestCap, Repeats: e.RepeatCap},
		Afford:   t.afford,
		Spent:    func(charge gateway.Charge) { t.host.Account.Spend(t.Spec.Key, charge) },
	}
}

func (t *Trial) endpoint() gateway.Endpoint { return t.host.Endpoints[t.Spec.Key.Driver()] }

func upstream(model harness.Model, endpoint gateway.Endpoint) *gateway.Upstream {
	return &gateway.Upstream{Endpoint: endpoint, Model: model.Name, Sampling: model.Sampling, Window: model.Window, Server: model.Server}
}

func (t *Trial) afford(ctx context.Context, pause func() (resume func())) error {
	return t.host.Account.Afford(ctx, t.Spec.Key, pause)
}

func (t *Trial) playSolution(ctx context.Context, dialogue *gateway.Dialogue) (string, error) {
	if t.Spec.Solution == "" {
		return "I have no tool that can do this.", nil
	}

	var actor task.Actor = agent.NewActor(ctx, t.Arm.Agent.Recipe, dialogue, t.Surface)
	if t.Settings.Commands() != nil {
		actor = &commandActor{Actor: actor, ctx: ctx, trial: t}
	}
	return t.session.Solve(ctx, t.Spec.Solution, actor)
}

// awaitServer waits, off the trial's clock, until a local server has let go of
// a request that was abandoned. One that then answers was slow and not broken,
// so the trial has merely run out of time.
func (t *Trial) awaitServer(ctx context.Context, run *agentRun) {
	if !run.Abandoned || !t.Spec.Model.Server.IsLocal() {
		return
	}

	err := modelserver.AwaitIdle(ctx, t.endpoint().BaseURL, t.endpoint().Credential(), t.Spec.Model.Name)
	switch {
	case err != nil:
		run.Fault = cause.Lastingf(cause.ProviderUnreachable, "%w", err)
	case run.Fault != nil && run.Fault.Kind == cause.ProviderStalled:
		run.Fault = nil
	}
}

// keep adds a run's usage, files and verdict to a result. It redacts the
// transcript in place first, so that the verdict's spans fit what is stored.
func (t *Trial) keep(result *harness.Result, run *agentRun, strike redact.Func) {
	said := run.Transcript
	said.Agent.Name = t.Arm.Agent.Recipe.Name
	said.Agent.Version = t.Arm.Agent.Version
	said.Agent.Model = t.Spec.Model.Name
	if t.Spec.Model.Scripted {
		said.Notes = "Scripted: a reference solution played the model, and the token counts are estimates."
	}

	// The surface shares parts with the recipe and the spec, which must not change.
	evidence := record.Evidence{Surface: copyOf(t.Surface), World: t.world.Log.Take()}
	strike.Within(said)
	strike.Within(&evidence)

	r := result.Record
	r.TimedOut = run.ending().Kind == cause.TimeLimit
	r.Capped = run.ending().Kind == cause.TokenCap
	r.AgentNotes = run.notes
	r.StopReason = strike(run.StopReason)
	r.Seconds = run.took.Round(time.Millisecond).Seconds()
	bill := score.Count(said, t.Spec.Model.Billing)
	noteBill(r, bill)
	for _, step := range said.Steps {
		step.Extra.Cost = bill.OfStep[step.ID]
	}
	r.LowerBound = r.LowerBound || run.Abandoned || run.Uncounted

	result.Files = map[string][]byte{
		record.AgentOutFile:   []byte(strike(run.stdout.String())),
		record.AgentErrFile:   []byte(strike(run.stderr.String())),
		record.ServersErrFile: []byte(strike(run.serversStderr.String())),
		record.TranscriptFile: plainjson.Indented(said),
		record.EvidenceFile:   plainjson.Indented(evidence),
	}
	maps.Copy(result.Files, run.Images)

	r.Verdict = score.Judge(said, evidence)
	r.Unsupported = score.Unsupported(evidence.World)
}

func copyOf(s *surface.Surface) *surface.Surface {
	duplicate := new(surface.Surface)
	_ = json.Unmarshal(plainjson.Compact(s), duplicate) // it is stored as JSON, so nothing is lost
	return duplicate
}

func noteBill(r *record.Trial, bill score.Bill) {
	r.Usage = bill.Usage
	r.Requests = bill.Requests
	r.PeakContext = bill.PeakContext
	r.LowerBound = bill.LowerBound
	r.Cost = bill.Cost
	r.Unpriced = bill.Unpriced
	if !r.Scripted { // a script's cache is its own
		r.ColdCost = bill.ColdCost
	}
	r.Causes = bill.Causes
}

// noteEnding adds what the check cannot see of how the agent ended.
func noteEnding(r *record.Trial, run *agentRun, strike redact.Func) {
	noRoute, hasNoRoute := errors.AsType[*task.NoRoute](run.ScriptErr)
	switch {
	case hasNoRoute:
		r.NoRoute = strike(noRoute.Reason)
	case run.ScriptErr != nil:
		r.Notes = append(r.Notes, "the solution stopped: "+strike(run.ScriptErr.Error()))
	}

	r.Ending = run.ending()
	r.Ending.Detail = strike(r.Ending.Detail)
	if run.endedBy == nil && run.exitCode != 0 && r.Ending.Kind == "" {
		r.Notes = append(r.Notes, fmt.Sprintf("the agent ended with code %d", run.exitCode))
	}
}

func (t *Trial) countTools(ctx context.Context, result *harness.Result, said *transcript.Transcript) {
	use := score.Tools(said, t.Surface, t.Arm.Agent.Recipe.Unwrapping(ctx))
	result.Record.ToolCalls = use.Calls
	result.Record.Tools = use.ByTool
	result.LastToolError = use.LastError

	loaded, _ := t.Surface.Used(said)
	for _, skill := range t.Surface.Skills {
		if !slices.Contains(loaded, skill) {
			result.Record.UnusedSkills = append(result.Record.UnusedSkills, skill)
		}
	}
}
