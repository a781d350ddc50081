package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"toolfit/internal/support/process"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/tail"
	"toolfit/internal/support/usererror"
)

// A stdioServer is a program that has a message on each line of its input and output.
type stdioServer struct {
	*relay
	argv        []string
	stdin       *os.File // the program's end of the pipe
	stdinWriter *os.File // ours
	sending     sync.Mutex
	ended       atomic.Bool
}

func newStdioServer(r *relay) (*stdioServer, error) {
	path, err := exec.LookPath(r.Command[0])
	if err != nil {
		return nil, usererror.Errorf("the server %s cannot be started: it is not on PATH, or not a program", r.Command[0])
	}
	stdin, stdinWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}

	argv := slices.Concat([]string{path}, r.Command[1:])
	return &stdioServer{relay: r, argv: argv, stdin: stdin, stdinWriter: stdinWriter}, nil
}

func (s *stdioServer) send(message string) {
	s.sending.Lock()
	_, err := s.stdinWriter.WriteString(message + "\n")
	s.sending.Unlock()

	if err != nil || s.ended.Load() {
		s.failPending("", "the server has ended")
	}
}

// lastWordsBytes of a server's standard error go into the message that it has ended.
const lastWordsBytes = 500

func (s *stdioServer) run(ctx context.Context, clientGone <-chan struct{}) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	go func() {
		select {
		case <-clientGone: // the end of its input is how the protocol asks a server to stop
			s.stdinWriter.Close()
			time.AfterFunc(grace, kill)
		case <-ctx.Done():
		}
	}()

	replies, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer replies.Close()
	var reading sync.WaitGroup
	reading.Go(func() { s.read(replies) })

	lastWords := tail.New(redactedBytes)
	here, _ := os.Getwd()
	code, err := process.Run(ctx, process.Command{
		Argv:   s.argv,
		Dir:    here,
		Env:    os.Environ(),
		Stdin:  s.stdin,
		Stdout: stdout,
		Stderr: io.MultiWriter(lastWords, s.Log),
	})
	stdout.Close()
	reading.Wait()
	s.stdin.Close()
	s.ended.Store(true)

	if err != nil {
		return fmt.Errorf("the server was stopped: %w", err)
	}
	return endedError(code, lastWords.String(), s.argv)
}

func (s *stdioServer) read(replies io.Reader) {
	for line := range spoolLines(replies, s.newSpool()) {
		if line.tooLong() {
			s.dropped(identify(line.ends))
		} else {
			s.fromServer(line.since(0))
		}
	}
}

// endedError redacts a server's last words, since they go to the model and its variables and arguments may be secrets.
func endedError(code int, lastWords string, argv []string) error {
	shown := tail.New(lastWordsBytes)
	fmt.Fprint(shown, redact.Known(slices.Concat(redact.InEnvironment(os.Environ()), redact.InArguments(argv))...)(lastWords))
	text := fmt.Sprintf("the server ended with code %d: %s", code, shown)
	return errors.New(strings.TrimSuffix(text, ": "))
}
