package hub

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/support/lazyregexp"
)

type workflow struct {
	id       int
	repo     *repo
	name     string
	path     string
	disabled bool
	created  time.Time
}

// An event is what may start workflows.
type event struct {
	name   string
	target string // the branch that a workflow's filters are held against: of a pull request, its base
	branch string // the branch that has the commit
	commit *git.Object
}

// A run is finished as soon as it starts. Nothing is executed: a step fails if
// its script has a line "exit N" or "false", and its log holds what it echoes.
type run struct {
	id       int
	number   int
	attempt  int
	workflow *workflow
	event    event
	actor    *user
	created  time.Time
	jobs     []*job
}

type job struct {
	id    int
	run   *run
	name  string
	steps []step
}

type step struct {
	name       string
	conclusion string
	log        string
}

// The conclusions of a step, a job or a run, as REST words them.
const (
	success = "success"
	failure = "failure"
	skipped = "skipped"
)

func (j *job) failed() bool {
	return slices.ContainsFunc(j.steps, func(s step) bool { return s.conclusion == failure })
}

// conclusion is that of some jobs together.
func conclusion(jobs ...*job) string {
	if slices.ContainsFunc(jobs, (*job).failed) {
		return failure
	}
	return success
}

func (w *workflow) apiURL() string {
	return fmt.Sprintf("%s/actions/workflows/%d", w.repo.apiURL(), w.id)
}

func (r *run) apiURL() string {
	return fmt.Sprintf("%s/actions/runs/%d", r.workflow.repo.apiURL(), r.id)
}
func (r *run) webURL() string {
	return fmt.Sprintf("%s/actions/runs/%d", r.workflow.repo.webURL(), r.id)
}
func (j *job) webURL() string { return fmt.Sprintf("%s/job/%d", j.run.webURL(), j.id) }

var workflowFile = lazyregexp.New(`^\.github/workflows/[^/]+\.ya?ml$`)

// trigger runs those workflows of an event's commit that listen for it.
func (c *call) trigger(r *repo, e event) {
	for _, file := range slices.Sorted(maps.Keys(r.git.Files(e.commit))) {
		if workflowFile.MatchString(file) {
			c.runWorkflow(c.ensureWorkflow(r, file), e)
		}
	}
}

func (h *Hub) ensureWorkflow(r *repo, file string) *workflow {
	if w := find(r.workflows, func(w *workflow) bool { return w.path == file }); w != nil {
		return w
	}

	w := &workflow{repo: r, path: file, created: time.Now()}
	w.id = h.register(w)
	r.workflows = append(r.workflows, w)
	return w
}

// runWorkflow reads a workflow as the event's commit has it, and reports whether it ran.
func (c *call) runWorkflow(w *workflow, e event) bool {
	file := w.repo.git.Find(e.commit, w.path)
	if file == nil {
		return false
	}
	text, _ := yaml.YAMLToJSON(file.Data)
	spec := gjson.ParseBytes(text)

	w.name = cmp.Or(spec.Get("name").String(), w.path)
	if w.disabled || !listensFor(spec.Get("on"), e) {
		return false
	}

	earlier := where(w.repo.runs, func(r *run) bool { return r.workflow == w })
	r := &run{
		number:   len(earlier) + 1,
		attempt:  1,
		workflow: w,
		event:    e,
		actor:    c.viewer,
		created:  time.Now(),
	}
	r.id = c.register(r)
	w.repo.runs = append(w.repo.runs, r)

	for key, jobSpec := range spec.Get("jobs").ForEach {
		j := simulateJob(r, key.Str, jobSpec)
		j.id = c.register(j)
		r.jobs = append(r.jobs, j)
	}
	return true
}

// listensFor reads a workflow's "on", which is a name, a list of names, or filters by name.
func listensFor(on gjson.Result, e event) bool {
	if !on.IsObject() {
		return slices.Contains(texts(on), e.name)
	}

	filters := on.Get(e.name)
	if !filters.Exists() || matchesBranch(filters.Get("branches-ignore"), e.target) {
		return false
	}
	branches := filters.Get("branches")
	return !branches.Exists() || matchesBranch(branches, e.target)
}

func matchesBranch(patterns gjson.Result, branch string) bool {
	for _, pattern := range texts(patterns) {
		if matched, _ := path.Match(pattern, branch); matched {
			return true
		}
		if prefix, ok := strings.CutSuffix(pattern, "**"); ok && strings.HasPrefix(branch, prefix) {
			return true
		}
	}
	return false
}

func simulateJob(r *run, key string, spec gjson.Result) *job {
	j := &job{
		run:   r,
		name:  cmp.Or(spec.Get("name").Str, key),
		steps: []step{{name: "Set up job", conclusion: success}},
	}
	for _, stepSpec := range spec.Get("steps").Array() {
		script := stepSpec.Get("run").String()
		firstLine, _, _ := strings.Cut(script, "\n")
		name := cmp.Or(stepSpec.Get("name").Str, "Run "+firstLine+stepSpec.Get("uses").Str)

		if j.failed() {
			j.steps = append(j.steps, step{name: name, conclusion: skipped})
		} else {
			j.steps = append(j.steps, simulateStep(name, script))
		}
	}
	return j
}

var failingLine = lazyregexp.New(`^(?:exit ([1-9]\d*)|false)$`)

func simulateStep(name, script string) step {
	var log string
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if text, ok := strings.CutPrefix(line, "echo "); ok {
			log += strings.Trim(text, `"'`) + "\n"
		}
		if match := failingLine.FindStringSubmatch(line); match != nil {
			log += "##[error]Process completed with exit code " + cmp.Or(match[1], "1") + ".\n"
			return step{name: name, conclusion: failure, log: log}
		}
	}
	return step{name: name, conclusion: success, log: log}
}

// log returns what some of a job's steps wrote, with the time on each line.
func (j *job) log(steps ...step) []byte {
	at := j.run.created.UTC().Format("2006-01-02T15:04:05.0000000Z")

	var text []byte
	for _, s := range steps {
		for line := range strings.Lines(s.log) {
			text = fmt.Appendf(text, "%s %s", at, line)
		}
	}
	return text
}

// logArchive returns a zip file with the logs under the names that gh looks for.
func (r *run) logArchive() []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name string, text []byte) {
		w, _ := archive.Create(name)
		_, _ = w.Write(text)
	}
	fileName := strings.NewReplacer("/", "", ":", "").Replace

	for jobIndex, j := range r.jobs {
		add(fmt.Sprintf("%d_%s.txt", jobIndex, fileName(j.name)), j.log(j.steps...))
		for stepIndex, s := range j.steps {
			add(fmt.Sprintf("%s/%d_%s.txt", fileName(j.name), stepIndex+1, fileName(s.name)), j.log(s))
		}
	}
	archive.Close()
	return out.Bytes()
}

// checks returns the jobs that ran on a commit.
func (r *repo) checks(commit *git.Object) []*job {
	var jobs []*job
	for _, run := range r.runs {
		if run.event.commit == commit {
			jobs = append(jobs, run.jobs...)
		}
	}
	return jobs
}
