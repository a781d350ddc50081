package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/experiments"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/preflight"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/replay"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/trial"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/display"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// This file turns a run's clean trials into solutions, and proves them.

const (
	// proofSeeds is how many other seeds a solution must be clean on.
	proofSeeds = 3
	// maxLessons bounds the rounds in which a failed proof shows a further value to save.
	maxLessons = 10
	// maxCandidates is how many of a task's clean trials on an arm are tried, the cheapest first.
	maxCandidates = 3
)

// RecordOptions are the arguments of record. Of the Options, Agents and Models are not used.
type RecordOptions struct {
	Options
	Run string
	// Agent plays the proofs. It is "" for the run's.
	Agent string
	// Trials are written TASK/ARM/N. With none, one is chosen for each task and arm.
	Trials []string
}

// Record writes a solution for each trial that can be replayed.
func Record(ctx context.Context, o RecordOptions) (*Recordings, error) {
	manifest, groups, err := o.candidates()
	if err != nil {
		return nil, err
	}
	s, err := o.newSession(manifest, groups)
	if err != nil {
		return nil, err
	}
	if err := s.connectNamedJudge(ctx); err != nil {
		return nil, err
	}

	d := s.drivers[0]
	executor, stop, err := s.startExecutor(ctx, nil, o.Run)
	if err != nil {
		return nil, err
	}
	defer stop()
	arms, err := d.examineArms(ctx, executor, nil)
	if err != nil {
		return nil, err
	}

	all := &Recordings{Format: 1, Experiment: o.Experiment, Agent: d.agent}
	for _, group := range groups {
		i := slices.IndexFunc(arms, func(arm *preflight.Examined) bool { return arm.Settings.Name == group[0].Arm })
		if i < 0 || !arms[i].Found.Ran() {
			return nil, fmt.Errorf("the arm %s cannot run here; toolfit check says why", group[0].Arm)
		}

		r := &recorder{driver: d, executor: executor, arm: arms[i], task: s.experiment.Task(group[0].Task)}
		recording, err := r.recordOneOf(ctx, group)
		if err != nil {
			return nil, err
		}
		all.Recordings = append(all.Recordings, recording)
	}
	return all, nil
}

// candidates returns the trials to try, in a group for each task and arm.
func (o RecordOptions) candidates() (*record.Manifest, [][]*record.Trial, error) {
	manifest, err := record.ReadManifest(o.Run)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, usererror.At(o.Run, 0, "there is no %s here; name a run's folder", record.ManifestFile)
	}
	if err != nil {
		return nil, nil, err
	}
	trials, err := record.ReadTrials(o.Run)
	if err != nil {
		return nil, nil, err
	}
	if further := record.DriverDirs(o.Run)[1:]; len(further) > 0 {
		fmt.Fprintln(o.Progress, display.Line(fmt.Sprintf("Taking the trials of %s. For another pair's, name its folder: %s",
			manifest.Driver(), strings.Join(further, ", "))))
	}
	if trials, err = o.choose(trials); err != nil {
		return nil, nil, err
	}

	slices.SortStableFunc(trials, func(a, b *record.Trial) int {
		return cmp.Or(strings.Compare(a.Task, b.Task), strings.Compare(a.Arm, b.Arm), cmp.Compare(a.Usage.Total(), b.Usage.Total()))
	})
	var groups [][]*record.Trial
	for i, t := range trials {
		if i == 0 || t.Task != trials[i-1].Task || t.Arm != trials[i-1].Arm {
			groups = append(groups, nil)
		}
		if last := len(groups) - 1; len(groups[last]) < maxCandidates {
			groups[last] = append(groups[last], t)
		}
	}
	return manifest, groups, nil
}

// choose returns the trials that are named, or else the clean ones among those that --task and --arm leave.
func (o RecordOptions) choose(trials []*record.Trial) (chosen []*record.Trial, err error) {
	byName := map[string]*record.Trial{}
	var clean []string
	for _, t := range trials {
		byName[t.String()] = t
		isWanted := (o.Tasks == nil || slices.Contains(o.Tasks, t.Task)) && (o.Arms == nil || slices.Contains(o.Arms, t.Arm))
		if t.Clean() && t.Trigger == nil && isWanted {
			clean = append(clean, t.String())
		}
	}

	names := o.Trials
	if len(names) == 0 {
		names = clean
	}
	for _, name := range names {
		t := byName[name]
		switch {
		case t == nil:
			return nil, usererror.At(o.Run, 0, "there is no trial %q; of the clean ones, %s", name, suggest.Clause(name, clean))
		case !t.Clean():
			return nil, usererror.At(o.Run, 0, "%s is not clean (%s); only a clean trial can be a solution", name, t.Outcome())
		}
		chosen = append(chosen, t)
	}
	if chosen == nil {
		return nil, fmt.Errorf("%s has no clean trial to record; toolfit report says what went wrong", o.Run)
	}
	return chosen, nil
}

func (o RecordOptions) newSession(manifest *record.Manifest, groups [][]*record.Trial) (*session, error) {
	if _, err := os.Stat(o.Experiment); err != nil && slices.Contains(experiments.Names, o.Experiment) {
		return nil, usererror.Errorf("a built-in experiment cannot be changed; run toolfit init DIR --from %s, and record into DIR",
			o.Experiment)
	}

	options := o.Options
	options.Models = []string{Reference}
	options.Tasks = nil
	options.Arms = nil
	for _, group := range groups {
		options.Tasks = append(options.Tasks, group[0].Task)
		options.Arms = append(options.Arms, group[0].Arm)
	}

	options.Agents = []string{cmp.Or(o.Agent, manifest.Agent.Name)}
	if o.Agent == "" && !slices.Contains(agent.Names(), manifest.Agent.Name) {
		return nil, usererror.Errorf("the run's agent was %s; give the path of its recipe with --agent", manifest.Agent.Name)
	}
	return newSession(options)
}

// A recorder records one task on one arm.
type recorder struct {
	*driver
	executor *trial.Executor
	arm      *preflight.Examined
	task     *task.Task
}

// errUnfit marks why a trial cannot be replayed, as against trouble of ours.
type errUnfit struct{ error }

// recordOneOf stops at the first trial that can be replayed. If none can, it tells why the first cannot.
func (r *recorder) recordOneOf(ctx context.Context, trials []*record.Trial) (first Recording, err error) {
	for i, t := range trials {
		r.progress.Say(fmt.Sprintf("Trying %s on other seeds.", t.Key))
		recording, err := r.record(ctx, t)
		unfit, isUnfit := errors.AsType[errUnfit](err)
		if !isUnfit {
			return recording, err
		}
		if i == 0 {
			first = Recording{Trial: t.String(), Why: unfit.Error()}
		}
	}
	return first, nil
}

func (r *recorder) record(ctx context.Context, t *record.Trial) (Recording, error) {
	said, evidence, err := t.Transcript()
	if err != nil {
		return Recording{}, err
	}
	shown, found := valuesShown(r.task, said)
	if !found {
		return Recording{}, errUnfit{errors.New("the task's prompt has changed since the run")}
	}

	// A solution shows the cost when nothing goes wrong. But a call that failed may have done a part of its work.
	all := replay.Steps(said, evidence.Surface, r.recipe.Unwrapping(ctx))
	versions := [][]replay.Step{slices.DeleteFunc(slices.Clone(all), func(step replay.Step) bool { return step.Failed })}
	if len(versions[0]) < len(all) {
		versions = append(versions, all)
	}

	for _, steps := range versions {
		draft, draftErr := replay.NewDraft(steps, shown, evidence.Surface.Work)
		if draftErr != nil {
			return Recording{}, errUnfit{draftErr}
		}

		var proof *record.Trial
		if proof, err = r.prove(ctx, draft, t); err == nil {
			return r.keep(draft, t, proof)
		}
	}
	return Recording{}, err
}

func valuesShown(t *task.Task, said *transcript.Transcript) (map[string]string, bool) {
	for _, step := range said.Steps {
		if shown, found := t.ValuesIn(step.Message); found && step.Source == transcript.User {
			return shown, true
		}
	}
	return nil, false
}

// prove plays a draft until it is clean on several seeds in a row, or a failure teaches it nothing. It returns the last clean try.
func (r *recorder) prove(ctx context.Context, draft *replay.Draft, from *record.Trial) (*record.Trial, error) {
	lessons := 0
	for number := 1; ; number++ {
		tried, steps, err := r.play(ctx, draft, seedFor(from.Seed, r.task, number))
		switch {
		case err != nil:
			return nil, err
		case tried.Clean() && number == proofSeeds:
			return tried, nil
		case tried.Clean():
		case lessons < maxLessons && draft.Learn(steps):
			lessons++
			number = 0
		default:
			return nil, errUnfit{fmt.Errorf("on another seed it has %s. The model may have worked out a value, "+
				"or chosen a call by what it read, which a list of calls cannot do", display.Squeeze(tried.Outcome()))}
		}
	}
}

func (r *recorder) play(ctx context.Context, draft *replay.Draft, seed uint64) (*record.Trial, []replay.Step, error) {
	dir, err := os.MkdirTemp("", "toolfit-record-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)

	arm := r.arm.Settings.Name
	path := filepath.Join(dir, arm+".yaml")
	if err := os.WriteFile(path, draft.File("A draft."), 0o600); err != nil {
		return nil, nil, err
	}
	if err := r.task.UseRecording(arm, path); err != nil {
		return nil, nil, errUnfit{err}
	}

	spec := r.arm.Spec(r.task, 1, seed)
	spec.TimeLimit = r.timeLimit(r.task, nil)
	spec.Solution = arm
	spec.Judges = r.judgesOf(r.task)
	result, err := r.executor.Run(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	if result.Record.Error != "" {
		return nil, nil, fmt.Errorf("the proof could not run: %s", result.Record.Error)
	}

	said := new(transcript.Transcript)
	if err := json.Unmarshal(result.Files[record.TranscriptFile], said); err != nil {
		return nil, nil, err
	}
	var evidence record.Evidence
	if err := json.Unmarshal(result.Files[record.EvidenceFile], &evidence); err != nil {
		return nil, nil, err
	}
	return result.Record, replay.Steps(said, evidence.Surface, r.recipe.Unwrapping(ctx)), nil
}

func (r *recorder) keep(draft *replay.Draft, from, proof *record.Trial) (Recording, error) {
	path := r.experiment.RecordingPath(from.Task, from.Arm)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return Recording{}, err
	}

	comment := display.Line(fmt.Sprintf("Recorded from the trial %s of the model %s, with the agent %s.", from.Key, from.Model, from.Agent))
	inExperiment, _ := filepath.Rel(r.experiment.Dir, path)
	recording := Recording{Trial: from.String(), File: inExperiment, Calls: draft.Calls(), NotJudged: proof.NotJudged > 0}
	return recording, record.Write(path, draft.File(comment))
}
