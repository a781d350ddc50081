package task

import (
	"context"
	"net/http"
	"os"
	"sync"

	"go.starlark.net/starlark"
)

// A Setting is what a task's functions can reach in one trial.
type Setting struct {
	Seed       uint64
	Work       string            // the work folder, as the controller sees it
	WorkInside string            // and as the agent does
	World      map[string]string // the world's variables
	URL        string            // where requests to the world go
	Client     *http.Client      // adds the controller's credential
	Run        func(ctx context.Context, p Program) (code int, err error)
	Servers    Servers
}

// A Session is a task in one trial.
type Session struct {
	Prompt string

	task    *Task
	setting Setting
	work    *os.Root
	params  *starlark.Dict      // the values that the prompt shows
	fields  starlark.StringDict // of ctx, the argument of the task's functions

	mu       sync.Mutex // guards ctx.state, which pages are served from
	running  bool       // setup or check holds mu
	serveErr error      // the first failure of serve
	verdict  verdict

	// These are for a task in YAML.
	values values
	before map[int]string    // what the sources that must not change held, by the place of their expectation
	files  map[string]string // the fingerprint of each file of the work folder, before the agent
}

// Start begins a trial's session. It serves pages only after Setup.
func (t *Task) Start() *Session { return &Session{task: t} }

// Setup prepares the world and the work folder, and fills in the prompt.
func (s *Session) Setup(ctx context.Context, setting Setting) error {
	s.lock()
	defer s.unlock()

	if s.task.files != "" {
		if err := os.CopyFS(setting.Work, os.DirFS(s.task.files)); err != nil {
			return err
		}
	}
	work, err := os.OpenRoot(setting.Work)
	if err != nil {
		return err
	}
	s.setting = setting
	s.work = work

	values, err := s.task.logic.setUp(ctx, s)
	if err != nil {
		return err
	}
	s.Prompt, s.params, err = s.task.fill(values)
	return err
}

// Remember notes what the check holds the end state against. It is called once all is in place for the agent.
func (s *Session) Remember(ctx context.Context) error {
	s.lock()
	defer s.unlock()
	return s.task.logic.remember(ctx, s)
}

// An Aftermath is what the check is told of the agent's run.
type Aftermath struct {
	Answer        string // the model's last words
	Offered, Used Abilities
}

// Abilities are skills and tools by name. The tools are servers', programs of the shell, and the kinds of the agent's own.
type Abilities struct{ Skills, Tools []string }

// Findings are what a check has found.
type Findings struct {
	// Failures say what is wrong with the end state.
	Failures []string
	// Questions are left to a judge.
	Questions []Question
}

// Check looks at the end state. An error means that the task is at fault, and not the trial.
func (s *Session) Check(ctx context.Context, after Aftermath) (Findings, error) {
	s.lock()
	defer s.unlock()
	return s.task.logic.judge(ctx, s, after)
}

// lock keeps pages from being served while setup or check runs.
func (s *Session) lock() {
	s.mu.Lock()
	s.running = true
}

func (s *Session) unlock() {
	s.running = false
	s.mu.Unlock()
}

// whileServing lets pages be served while setup or check waits for something.
// When serve itself waits, it keeps the lock.
func (s *Session) whileServing(wait func()) {
	if s.running {
		s.unlock()
		defer s.lock()
	}
	wait()
}

// Close frees the session.
func (s *Session) Close() {
	if s.work != nil {
		s.work.Close()
	}
}
