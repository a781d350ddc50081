package hub

import (
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"

	"toolfit/internal/harness/world/github/git"
)

var actionRoutes = []route{
	{"GET R/actions/workflows", listWorkflows},
	{"GET R/actions/workflows/{workflow}", onWorkflow(getWorkflow)},
	{"GET R/actions/workflows/{workflow}/runs", onWorkflow(listWorkflowRuns)},
	{"POST R/actions/workflows/{workflow}/dispatches", onWorkflow(dispatchWorkflow)},
	{"PUT R/actions/workflows/{workflow}/enable", onWorkflow(enableWorkflow)},
	{"PUT R/actions/workflows/{workflow}/disable", onWorkflow(disableWorkflow)},

	{"GET R/actions/runs", listRuns},
	{"GET R/actions/runs/{run}", getRun},
	{"GET R/actions/runs/{run}/attempts/{attempt}", getRun},
	{"GET R/actions/runs/{run}/jobs", listJobs},
	{"GET R/actions/runs/{run}/attempts/{attempt}/jobs", listJobs},
	{"GET R/actions/runs/{run}/logs", getRunLogs},
	{"GET R/actions/runs/{run}/attempts/{attempt}/logs", getRunLogs},
	{"GET R/actions/runs/{run}/artifacts", noArtifacts},
	{"GET R/actions/artifacts", noArtifacts},
	{"POST R/actions/runs/{run}/rerun", rerun},
	{"POST R/actions/runs/{run}/rerun-failed-jobs", rerun},
	{"POST R/actions/runs/{run}/cancel", refusing(errRunCompleted)},
	{"DELETE R/actions/runs/{run}", deleteRun},

	{"GET R/actions/jobs/{job}", onJob(func(j *job) any { return jobView(j) })},
	{"GET R/actions/jobs/{job}/logs", onJob(func(j *job) any { return plainText(j.log(j.steps...)) })},
	{"GET R/check-runs/{job}", onJob(func(j *job) any { return checkRunView(j) })},
	{"GET R/check-runs/{job}/annotations", onJob(func(*job) any { return []any{} })},
}

var (
	noArtifacts     = fixed(object{"total_count": 0, "artifacts": []any{}})
	errRunCompleted = refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
)

// onWorkflow looks up {workflow}, which is an id or a file's name.
func onWorkflow(handle func(*call, *workflow) (any, error)) handler {
	return func(c *call) (any, error) {
		name := c.r.PathValue("workflow")
		w := find(c.repo.workflows, func(w *workflow) bool {
			return strconv.Itoa(w.id) == name || path.Base(w.path) == path.Base(name)
		})
		if w == nil {
			return nil, errNotFound
		}
		return handle(c, w)
	}
}

// onJob looks up {job}.
func onJob(view func(*job) any) handler {
	return func(c *call) (any, error) {
		j, ok := c.pathNode("job").(*job)
		if !ok || j.run.workflow.repo != c.repo {
			return nil, errNotFound
		}
		return view(j), nil
	}
}

func listWorkflows(c *call) (any, error) {
	return countedPage(c, "workflows", c.repo.workflows, workflowView), nil
}

func getWorkflow(_ *call, w *workflow) (any, error) { return workflowView(w), nil }

func dispatchWorkflow(c *call, w *workflow) (any, error) {
	ref := strings.TrimPrefix(c.body.Get("ref").Str, branchPrefix)
	commit := c.repo.resolve(ref)
	if ref == "" || commit == nil {
		return nil, unprocessable("No ref found for: %s", ref)
	}

	ran := c.runWorkflow(w, event{name: "workflow_dispatch", target: ref, branch: ref, commit: commit})
	if !ran {
		return nil, unprocessable("Workflow does not have 'workflow_dispatch' trigger")
	}
	return nil, nil
}

func enableWorkflow(_ *call, w *workflow) (any, error) {
	w.disabled = false
	return nil, nil
}

func disableWorkflow(_ *call, w *workflow) (any, error) {
	w.disabled = true
	return nil, nil
}

func listRuns(c *call) (any, error) { return c.runsPage(c.repo.runs), nil }

func listWorkflowRuns(c *call, w *workflow) (any, error) {
	runs := where(c.repo.runs, func(r *run) bool { return r.workflow == w })
	return c.runsPage(runs), nil
}

// runsPage lists the runs that the URL's filters allow, the latest first.
func (c *call) runsPage(runs []*run) object {
	created := c.param("created")
	allowed := where(reversed(runs), func(r *run) bool {
		inPeriod := created == "" || satisfies(day(r.created), created)
		return c.listed(r.created) &&
			inPeriod &&
			c.paramAllows("branch", r.event.branch) &&
			c.paramAllows("event", r.event.name) &&
			c.paramAllows("status", "completed", conclusion(r.jobs...)) &&
			c.paramAllows("actor", r.actor.login) &&
			c.paramAllows("head_sha", r.event.commit.SHA)
	})
	return countedPage(c, "workflow_runs", allowed, runView)
}

func getRun(c *call) (any, error) { return runView(c.run), nil }

func listJobs(c *call) (any, error) { return countedPage(c, "jobs", c.run.jobs, jobView), nil }

func getRunLogs(c *call) (any, error) {
	return document{contentType: "application/zip", data: c.run.logArchive()}, nil
}

func rerun(c *call) (any, error) {
	c.run.attempt++
	return object{}, nil
}

func deleteRun(c *call) (any, error) {
	c.repo.runs = without(c.repo.runs, c.run)
	delete(c.nodes, nodeID(c.run.id))
	return nil, nil
}

func workflowView(w *workflow) object {
	state := "active"
	if w.disabled {
		state = "disabled_manually"
	}

	return object{
		"id":         w.id,
		"node_id":    nodeID(w.id),
		"name":       w.name,
		"path":       w.path,
		"state":      state,
		"created_at": timestamp(w.created),
		"updated_at": timestamp(w.created),
		"url":        w.apiURL(),
		"html_url":   w.repo.webURL() + "/blob/" + w.repo.defaultBranch + "/" + w.path,
		"badge_url":  w.repo.webURL() + "/workflows/" + path.Base(w.path) + "/badge.svg",
	}
}

func runView(r *run) object {
	w := r.workflow
	commit := r.event.commit
	author := object{"name": commit.Author, "email": git.Email(commit.Author)}
	view := object{
		"id":               r.id,
		"node_id":          nodeID(r.id),
		"name":             w.name,
		"path":             w.path,
		"display_title":    headline(commit),
		"head_branch":      r.event.branch,
		"head_sha":         commit.SHA,
		"run_number":       r.number,
		"run_attempt":      r.attempt,
		"event":            r.event.name,
		"status":           "completed",
		"conclusion":       conclusion(r.jobs...),
		"workflow_id":      w.id,
		"workflow_url":     w.apiURL(),
		"url":              r.apiURL(),
		"html_url":         r.webURL(),
		"check_suite_url":  fmt.Sprintf("%s/check-suites/%d", w.repo.apiURL(), r.id),
		"pull_requests":    []any{},
		"created_at":       timestamp(r.created),
		"updated_at":       timestamp(r.created),
		"run_started_at":   timestamp(r.created),
		"actor":            userView(r.actor),
		"triggering_actor": userView(r.actor),
		"repository":       shortRepoView(w.repo),
		"head_repository":  shortRepoView(w.repo),
		"head_commit": object{
			"id":        commit.SHA,
			"tree_id":   commit.Tree,
			"message":   commit.Message,
			"timestamp": timestamp(commit.Time),
			"author":    author,
			"committer": author,
		},
	}
	return withURLs(view, r.apiURL(), "jobs logs artifacts cancel rerun")
}

func (j *job) checkRunURL() string {
	return fmt.Sprintf("%s/check-runs/%d", j.run.workflow.repo.apiURL(), j.id)
}

// sharedJobView is what a job has in common with the check run that stands for it.
func sharedJobView(j *job) object {
	return object{
		"id":           j.id,
		"node_id":      nodeID(j.id),
		"name":         j.name,
		"head_sha":     j.run.event.commit.SHA,
		"html_url":     j.webURL(),
		"status":       "completed",
		"conclusion":   conclusion(j),
		"started_at":   timestamp(j.run.created),
		"completed_at": timestamp(j.run.created),
	}
}

func jobView(j *job) object {
	r := j.run
	steps := []any{}
	for i, s := range j.steps {
		steps = append(steps, object{
			"name":         s.name,
			"number":       i + 1,
			"status":       "completed",
			"conclusion":   s.conclusion,
			"started_at":   timestamp(r.created),
			"completed_at": timestamp(r.created),
		})
	}

	return with(sharedJobView(j), object{
		"url":               fmt.Sprintf("%s/actions/jobs/%d", r.workflow.repo.apiURL(), j.id),
		"run_id":            r.id,
		"run_url":           r.apiURL(),
		"run_attempt":       r.attempt,
		"created_at":        timestamp(r.created),
		"steps":             steps,
		"check_run_url":     j.checkRunURL(),
		"workflow_name":     r.workflow.name,
		"head_branch":       r.event.branch,
		"labels":            []any{},
		"runner_id":         nil,
		"runner_name":       nil,
		"runner_group_id":   nil,
		"runner_group_name": nil,
	})
}

func checkRunView(j *job) object {
	return with(sharedJobView(j), object{
		"url":           j.checkRunURL(),
		"external_id":   nil,
		"details_url":   j.webURL(),
		"check_suite":   object{"id": j.run.id},
		"app":           nil,
		"pull_requests": []any{},
		"output": object{
			"title":             nil,
			"summary":           nil,
			"text":              nil,
			"annotations_count": 0,
			"annotations_url":   j.checkRunURL() + "/annotations",
		},
	})
}
