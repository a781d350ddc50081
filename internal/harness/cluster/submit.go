package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"

	"toolfit/internal/harness/cluster/flow"
	"toolfit/internal/harness/cluster/store"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/run"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/version"
)

// DefaultJobs is how many trials are handed out at once. Each worker runs as many of them as its own --jobs.
const DefaultJobs = 256

// workflowTaskTime is how long a run stands still if the worker dies that has its workflow at that moment.
// Another must be able to replay the history in that time.
const workflowTaskTime = 20 * time.Second

// A submission is one use of the command run.
type submission struct {
	*cluster
	draft   *run.Draft
	archive *store.Archive
	request *store.Request
	// settings is a fingerprint of all that the command asks for, but its pace.
	settings string
}

// Run starts a run or rejoins it, and follows it to its end. Like run.Run, it returns the folder if there is a run to report.
func (a Address) Run(ctx context.Context, o run.Options) (dir string, err error) {
	s, err := a.newSubmission(ctx, o)
	if err != nil {
		return "", err
	}
	defer s.close()

	dir, release, err := run.Claim(o.Out, s.request.Experiment)
	if err != nil {
		return "", err
	}
	defer release()
	f, err := s.openFolder(dir, s.draft.Progress())
	if err != nil {
		return "", err
	}

	rejoins, err := s.catchUp(ctx, f)
	if err != nil {
		return "", err
	}
	if !rejoins {
		if err := s.start(ctx, f); err != nil {
			return "", err
		}
	}

	err = f.follow(ctx)
	if ctx.Err() != nil {
		return "", fmt.Errorf("the run goes on without this command. To rejoin it, repeat the command with --out %s; "+
			"to stop it, use toolfit-cluster cancel %[1]s", dir)
	}
	if err != nil {
		return "", err
	}
	return dir, f.conclude()
}

// newSubmission finds all mistakes in the options, and connects. It writes nothing.
func (a Address) newSubmission(ctx context.Context, o run.Options) (*submission, error) {
	if o.Jobs < 1 || o.Jobs > flow.MaxJobs {
		return nil, usererror.Errorf("--jobs must be from 1 to %d", flow.MaxJobs)
	}
	draft, err := run.NewDraft(o)
	if err != nil {
		return nil, err
	}
	if trials := draft.MostTrials(); trials > flow.MaxTrials {
		return nil, usererror.Errorf("this run may come to %s trials, and a cluster takes %s in one; lower --trials",
			phrase.Number(trials), phrase.Number(flow.MaxTrials))
	}
	options, err := draft.Request()
	if err != nil {
		return nil, err
	}

	c, err := a.connect(ctx, io.Discard)
	if err != nil {
		return nil, err
	}
	e := draft.Experiment()
	archive, err := store.Pack(e.Dir, append(draft.CredentialFiles(), o.Out, c.store.Dir)...)
	if err != nil {
		c.close()
		return nil, err
	}

	request := &store.Request{Toolfit: version.Number, Experiment: e.Name, Digest: archive.Digest, Options: options}
	settings := fingerprint.Of([]any{request, o.Trials, o.Only, o.Shard, o.Rule})
	return &submission{cluster: c, draft: draft, archive: archive, request: request, settings: settings}, nil
}

// catchUp gives the folder what the cluster has of its run. It reports whether the latest
// start is this very command's, and is either still going or has an end that nobody has seen here.
func (s *submission) catchUp(ctx context.Context, f *folder) (rejoins bool, err error) {
	if f.link.Run == "" {
		return false, nil
	}
	described, err := describe(ctx, s.temporal, f.link.Run)
	if err != nil {
		return false, err
	}

	seen := f.link
	err = f.fetch(ctx, isRunning(described))
	if errors.Is(err, fs.ErrNotExist) && seen.Concluded { // the store has been tidied, or is another
		f.link = record.Link{}
		return false, nil
	}
	if err != nil {
		return false, err
	}

	isSame := f.plan.Settings == s.settings
	switch {
	case isRunning(described) && !isSame:
		return false, usererror.At(f.dir, 0, "this run is still going, with other flags or files; follow it with "+
			"toolfit-cluster fetch --wait, or stop it with toolfit-cluster cancel and then repeat this command")
	case isRunning(described):
		f.progress.Say("Rejoining the run " + f.link.Run + ".")
		return true, nil
	}
	return isSame && seen != f.link && f.ending != nil && !f.ending.Cancelled, nil
}

// start has a worker try the arms, plans what is left, and starts the workflow.
func (s *submission) start(ctx context.Context, f *folder) error {
	if len(s.archive.LeftOut) > 0 {
		f.progress.Say(fmt.Sprintf("Not uploading %s. Set the variables on the workers.", phrase.Series(s.archive.LeftOut)))
	}
	if err := s.store.PutExperiment(ctx, s.archive); err != nil {
		return err
	}

	earlier, err := manifestsOf(f.dir)
	if err != nil {
		return err
	}
	s.request.Earlier = slices.Collect(maps.Values(earlier))
	start, err := s.store.NewStart(ctx, cmp.Or(f.link.Run, newName(s.request.Experiment)), s.request)
	if err != nil {
		return err
	}

	plan, err := s.plan(ctx, f.dir, start)
	if err != nil {
		return err
	}
	if err := s.store.PutPlan(ctx, start, plan); err != nil {
		return err
	}
	if err := f.begin(start, plan); err != nil {
		return err
	}

	options := client.StartWorkflowOptions{
		ID:                  start.Run,
		TaskQueue:           s.queue,
		WorkflowTaskTimeout: workflowTaskTime,

		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	state := flow.State{Start: start, Schedule: plan.Schedule, Budget: plan.Budget}
	if _, err := s.temporal.ExecuteWorkflow(ctx, options, flow.RunWorkflow, state); err != nil {
		return fmt.Errorf("the run may not have started; repeat the command with --out %s: %w", f.dir, err)
	}
	f.progress.Say(fmt.Sprintf("The run is %s on the cluster, and goes on if you close this command. Its folder is %s.", start.Run, f.dir))
	return nil
}

func (s *submission) plan(ctx context.Context, dir string, start store.Start) (*store.Plan, error) {
	survey, err := s.survey(ctx, start)
	if err != nil {
		return nil, err
	}
	planned, err := s.draft.Plan(dir, survey)
	if err != nil {
		return nil, err
	}

	manifests, err := manifestsOf(dir)
	return &store.Plan{Plan: *planned, Settings: s.settings, Manifests: manifests}, err
}

func (s *submission) survey(ctx context.Context, start store.Start) (*run.Survey, error) {
	const longestSurvey = 2 * time.Hour // if this command is killed, nobody cancels it

	workers, err := workersOn(ctx, s.temporal, s.queue)
	if err != nil {
		return nil, err
	}
	if len(workers) == 0 {
		s.draft.Progress().Say(fmt.Sprintf("Waiting for a worker on the queue %s. Start one with toolfit-cluster worker.", s.queue))
	} else {
		count := phrase.Count(len(workers), "worker")
		s.draft.Progress().Say(fmt.Sprintf("The queue has lately had %s. The first that is free installs and tries the arms.", count))
	}

	options := client.StartWorkflowOptions{ID: "survey " + start.String(), TaskQueue: s.queue, WorkflowExecutionTimeout: longestSurvey}
	surveying, err := s.temporal.ExecuteWorkflow(ctx, options, flow.SurveyWorkflow, start)
	if err != nil {
		return nil, err
	}

	var refusal flow.Refusal
	err = surveying.Get(ctx, &refusal)
	switch {
	case ctx.Err() != nil:
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTime)
		defer cancel()
		_ = s.temporal.TerminateWorkflow(ending, options.ID, "", "the command was interrupted")
		return nil, errors.New("interrupted before the run began")
	case err != nil:
		return nil, fmt.Errorf("no worker has tried the arms: %w", err)
	case refusal.BadInput:
		return nil, usererror.Errorf("%s\nA worker has only the experiment's folder, and its own variables.", refusal.Reason)
	case refusal.Reason != "":
		return nil, errors.New(refusal.Reason)
	}
	return s.store.Survey(ctx, start)
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// newName returns one for a run, from its experiment's.
func newName(experiment string) string {
	const maxName, randomLetters = 64, 4

	plain := strings.Trim(notInNames.ReplaceAllString(experiment, "-"), "-")
	plain = cmp.Or(plain[:min(len(plain), maxName)], "run")
	return plain + time.Now().Format("-20060102-150405-") + strings.ToLower(rand.Text()[:randomLetters])
}

// manifestsOf returns those of a run's folder, by their paths from it.
func manifestsOf(dir string) (map[string]*record.Manifest, error) {
	manifests := map[string]*record.Manifest{}
	for _, driverDir := range record.DriverDirs(dir) {
		manifest, err := record.ReadManifest(driverDir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}

		inside, _ := filepath.Rel(dir, driverDir) // it was joined to dir
		manifests[inside] = manifest
	}
	return manifests, nil
}
