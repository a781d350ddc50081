package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"toolfit/internal/support/process"
	"toolfit/internal/support/tail"
)

const (
	pollInterval = 100 * time.Millisecond
	startTime    = time.Minute
	// keptOutput is how many bytes of Ollama's own output an error shows.
	keptOutput = 1500
)

// A server is a running Ollama. It runs under the keeper of the package process,
// which ends it and its children even if this process is killed.
type server struct {
	host    string
	program string
	dir     string // our part of the cache
	store   string // this server's own
	cancel  context.CancelFunc
	ended   chan struct{}
}

func startServer(ctx context.Context, program, dir string) (*server, error) {
	host, err := freeAddress()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "home"), 0o700); err != nil {
		return nil, err
	}

	store, err := newStore(dir)
	if err != nil {
		return nil, err
	}

	// After Ctrl-C the server stays until the user's command has ended.
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &server{host: host, program: program, dir: dir, store: store, cancel: cancel, ended: make(chan struct{})}
	log := tail.New(keptOutput)
	go func() {
		defer close(s.ended)
		if _, err := process.Run(running, s.command(log, "serve")); err != nil {
			fmt.Fprintln(log, err)
		}
	}()

	if err := s.awaitStart(ctx); err != nil {
		s.stop()
		return nil, fmt.Errorf("the model server did not start: %w\n%s", err, log)
	}
	return s, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

func (s *server) awaitStart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()

	for s.ollama(ctx, "list") != nil {
		select {
		case <-time.After(pollInterval):
		case <-s.ended:
			return fmt.Errorf("%s has ended", s.program)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// stop returns once none of the server's processes is left.
func (s *server) stop() {
	s.cancel()
	<-s.ended
	_ = os.RemoveAll(s.store)
}

// ollama runs one of Ollama's own commands against the server.
func (s *server) ollama(ctx context.Context, args ...string) error {
	output := tail.New(keptOutput)
	code, err := process.Run(ctx, s.command(output, args...))
	if err == nil && code != 0 {
		return fmt.Errorf("ollama %s failed: %s", args[0], output)
	}
	return err
}

func (s *server) command(output *tail.Buffer, args ...string) process.Command {
	home := filepath.Join(s.dir, "home")
	return process.Command{
		Argv: append([]string{s.program}, args...),
		Env: []string{
			"PATH=" + os.Getenv("PATH"),
			"HOME=" + home,
			"OLLAMA_HOST=" + s.host,
			"OLLAMA_MODELS=" + s.store,
			"OLLAMA_NOPRUNE=1", // it would delete the blobs of other servers
			"OLLAMA_NO_CLOUD=1",
			"OLLAMA_KEEP_ALIVE=-1",
			// The older engine splits text otherwise than SmolLM2 was trained on, and the model then writes worse.
			"OLLAMA_NEW_ENGINE=1",
		},
		Dir:    home,
		Stdout: output,
		Stderr: output,
	}
}
