package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"toolfit/internal/support/display"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/signin"
)

// StartOptions say how servers are started.
type StartOptions struct {
	Timeout        time.Duration // for one server, once it is installed
	InstallScripts bool
	SignIn         signin.Options // for a URL that the user has typed
}

// A listing is what came of starting a server.
type listing struct {
	status  Status
	failure failure

	packages          map[string]string
	version, protocol string
	instructions      string
	tools             []*Tool

	// strike takes the server's secrets out of what it offers.
	strike redact.Func
}

// A failure says why a server has not listed its tools.
type failure struct {
	cause     failureCause
	detail    string
	lastWords string
	unbuilt   []string // packages whose install scripts it may have needed
	login     string   // the command that signs in
}

type failureCause uint8

const (
	badEntry failureCause = iota
	notInstalled
	slowInstall
	needsScripts
	ended
	timedOut
	unreachable
)

// listAll starts the servers side by side. A start is mostly work for the processor, so
// with too many at once each would be near its time limit.
func listAll(ctx context.Context, servers []*configured, o StartOptions, progress io.Writer) []listing {
	const perProcessor = 6

	listings := make([]listing, len(servers))
	slots := make(chan struct{}, perProcessor*runtime.NumCPU())
	var running sync.WaitGroup
	for i, s := range servers {
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			listings[i] = (&starter{configured: s, options: o, progress: progress}).list(ctx)
		})
	}
	running.Wait()
	return listings
}

// A starter starts one server.
type starter struct {
	*configured
	options  StartOptions
	progress io.Writer

	entry     mcpconfig.Entry // with its variables filled in
	variables []string        // their values
	listing
}

func (s *starter) list(ctx context.Context) listing {
	s.status = Failed
	s.strike = redact.Known()
	if !s.trusted && s.Err == nil {
		s.status = NotApproved
		return s.listing
	}

	err := s.Err
	if err == nil {
		err = s.fillEntry()
	}
	switch {
	case err != nil:
	case s.entry.URL != "":
		err = s.listRemote(ctx)
	default:
		err = s.listProgram(ctx)
	}

	known := slices.Concat(s.entry.Secrets(), redact.InEnvironment(os.Environ()))
	s.strike = redact.Known(known...)
	if err != nil {
		s.fail(err, known)
	}
	return s.listing
}

// fail strikes more than what is known for a secret, since a dying server may print any of its settings.
func (s *starter) fail(err error, known []string) {
	const detailStart, detailEnd = 400, 400

	values := slices.Clone(s.variables)
	for _, settings := range []map[string]string{s.entry.Env, s.entry.Headers} {
		for _, value := range settings {
			values = append(values, value)
		}
	}
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < redact.MinLength || exists(value) })

	strike := redact.Known(append(known, values...)...)
	s.failure.detail = display.Abridge(strike(err.Error()), detailStart, detailEnd)
	s.failure.lastWords = gist(strike(s.failure.lastWords))
}

// thrown starts the line on which Node or Python names the error that ended a program.
var thrown = lazyregexp.New(`(?m)^[\w.]*(Error|Exception)( \[\w+\])?: `)

// gist returns the part of a program's output that most likely says why it ended.
func gist(output string) string {
	const length = 400

	if found := thrown().FindAllStringIndex(output, -1); found != nil {
		return display.Clip(withoutStack(output[found[len(found)-1][0]:]), length)
	}
	return display.Abridge(withoutStack(output), length/2, length)
}

// withoutStack leaves out the lines of a trace, which would crowd out the error itself.
func withoutStack(output string) string {
	var kept []string
	inPythonTrace := false
	for line := range strings.Lines(output) {
		isIndented := strings.HasPrefix(line, " ")
		inPythonTrace = strings.HasPrefix(line, "Traceback (") || inPythonTrace && isIndented
		isNodeFrame := isIndented && strings.HasPrefix(strings.TrimSpace(line), "at ")
		if !inPythonTrace && !isNodeFrame {
			kept = append(kept, line)
		}
	}
	return display.Squeeze(strings.Join(kept, ""))
}

func (s *starter) fillEntry() (err error) {
	places := mcpconfig.Places(s.project)
	places["CLAUDE_PLUGIN_ROOT"] = cmp.Or(os.Getenv("CLAUDE_PLUGIN_ROOT"), s.project)
	places["CLAUDE_PROJECT_DIR"] = s.project
	lookup := func(name string) (string, error) {
		if place, known := places[name]; known {
			return place, nil
		}
		value, err := envvar.Environment(name)
		s.variables = append(s.variables, value)
		return value, err
	}

	s.entry = s.Map(func(text string) string {
		filled, expandErr := envvar.Expand(text, lookup)
		err = cmp.Or(err, expandErr)
		return filled
	})
	if err == nil && s.entry.EnvFile != "" {
		return s.entry.ReadEnvFile(locate(s.entry.EnvFile, s.project))
	}
	return err
}

// locate returns where a path of the user's leads from a folder.
func locate(path, dir string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (s *starter) listRemote(ctx context.Context) error {
	server := s.entry.Remote()
	limit := s.options.Timeout
	if s.browses {
		server.SignIn = s.options.SignIn
	}
	if server.SignIn.Browse != nil {
		limit += signin.Patience
	}

	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	session, err := server.Open(ctx)
	if errors.Is(err, signin.ErrNeeded) {
		s.status = NeedsSignIn
		s.failure.login = s.LoginCommand()
	}
	if err != nil {
		s.failure.cause = unreachable
		return err
	}
	defer session.Close()

	s.take(session)
	return nil
}

// take keeps what a server has said of itself.
func (s *starter) take(session *mcpclient.Session) {
	hello := session.InitializeResult()
	s.status = Listed
	s.protocol = hello.ProtocolVersion
	s.instructions = hello.Instructions
	if hello.ServerInfo != nil {
		s.version = hello.ServerInfo.Version
	}

	for _, listed := range session.Listed {
		if !s.entry.Offers(listed.Name) {
			continue
		}

		tool := &Tool{
			Name:        listed.Name,
			Description: listed.Description,
			InputSchema: session.InputSchema(listed),
			Hints:       listed.Annotations,
		}
		if listed.OutputSchema != nil {
			tool.OutputSchema, _ = json.Marshal(listed.OutputSchema)
		}
		s.tools = append(s.tools, tool)
	}
}

func (s *starter) say(text string) { fmt.Fprintln(s.progress, display.Line(s.Name+": "+text)) }
