package task

import (
	"context"
	"net/http"
	"os"
	"sync"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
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
	s.fields = s.newFields()

	values, err := s.callSetup(ctx)
	if err != nil {
		return err
	}
	s.Prompt, s.params, err = s.task.fill(values)
	return err
}

func (s *Session) newFields() starlark.StringDict {
	funcs := script.Funcs{
		"read":      s.read,
		"read_json": s.readJSON,
		"write":     s.write,
		"list":      s.list,
		"image":     s.image,
		"run":       s.run,
		"poll":      s.poll,
	}
	return funcs.With(starlark.StringDict{
		"state":  new(starlark.Dict),
		"world":  s.world(),
		"rand":   newRandom(s.setting.Seed),
		"answer": starlark.String(""),
		"work":   starlark.String(s.setting.WorkInside),
	})
}

// callSetup returns the values for the prompt.
func (s *Session) callSetup(ctx context.Context) (*starlark.Dict, error) {
	if s.task.setup == nil {
		return new(starlark.Dict), nil
	}
	returned, err := script.Call(ctx, s.task.setup, s.ctxArgument())
	if err != nil {
		return nil, err
	}

	switch returned := returned.(type) {
	case *starlark.Dict:
		return returned, nil
	case starlark.NoneType:
		return new(starlark.Dict), nil
	}
	return nil, s.task.File.Errorf("setup",
		"setup returned a %s; return a dict of the prompt's values, or nothing", returned.Type())
}

// ctxArgument is what the task's functions get as ctx.
func (s *Session) ctxArgument() starlark.Value { return script.Struct("ctx", s.fields) }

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
