package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/process"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/tail"
)

// listProgram starts a stdio server as its client would: with the user's rights and variables, and with no sandbox.
func (s *starter) listProgram(ctx context.Context) error {
	const maxOutput = 16 << 10

	command, unbuilt, err := s.prepare(ctx)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	p := &program{command: command, output: tail.New(maxOutput)}
	session, err := mcpclient.Open(ctx, mcpclient.Stdio{Start: p.start, Noise: p.output})
	if err == nil {
		s.take(session)
		cancel() // it has nothing to save, and some take seconds to leave by themselves
		session.Close()
		p.running.Wait()
		return nil
	}

	isLate := ctx.Err() != nil
	p.running.Wait()
	s.failure = failure{cause: ended, lastWords: p.output.String(), unbuilt: packages.Suspects(unbuilt, p.output.String())}
	switch {
	case isLate:
		s.failure.cause = timedOut
		return fmt.Errorf("it did not answer within %v", s.options.Timeout)
	case p.code == process.NotStarted:
		s.failure.cause = notInstalled
		return errors.New("its program could not be run")
	case errors.Is(err, io.EOF) || p.code > 0:
		return fmt.Errorf("it ended with code %d", p.code)
	}
	return err
}

// installTimeouts is how many times as long as a start an installation may take.
const installTimeouts = 5

// prepare installs what a launcher would fetch, so that the version is known and no install script runs unasked.
func (s *starter) prepare(ctx context.Context) (process.Command, []packages.Unbuilt, error) {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if runtime.GOOS == "windows" { // where letter case does not count, and PATH is usually Path
			name = strings.ToUpper(name)
		}
		env[name] = value
	}
	maps.Copy(env, s.entry.Env)

	dir := locate(s.entry.Cwd, s.project)
	if !exists(dir) {
		return process.Command{}, nil, fmt.Errorf("there is no folder %s, which is its cwd", dir)
	}
	argv := s.entry.Argv()
	if filepath.Base(argv[0]) != argv[0] {
		argv[0] = locate(argv[0], dir)
	}

	launch, err := packages.ParseLaunch(argv)
	_, isUsersProject := errors.AsType[*packages.Project](err)
	if launch == nil && (err == nil || isUsersProject || s.options.InstallScripts) {
		return process.Command{Argv: argv, Env: process.Environ(env), Dir: dir}, nil, nil
	}
	if err != nil {
		s.failure.cause = needsScripts
		return process.Command{}, nil, err
	}

	// Where its registry cannot be reached, npm tries again for hours, and would hold up the report on all other servers.
	limit := installTimeouts * s.options.Timeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	announce := func(what string) { s.say(redact.Known(s.entry.Secrets()...)(what)) }
	installed, err := launch.Install(ctx, dir, packages.Options{Scripts: s.options.InstallScripts, Announce: announce})
	if err != nil {
		s.failure.cause = notInstalled
		if _, ok := errors.AsType[packages.NeedsScripts](err); ok {
			s.failure.cause = needsScripts
		}
		if ctx.Err() != nil {
			s.failure.cause = slowInstall
			err = fmt.Errorf("its packages were not installed within %v", limit)
		}
		return process.Command{}, nil, err
	}

	s.packages = installed.Versions
	if installed.Interpreter != "" {
		env["PATH"] = filepath.Dir(installed.Interpreter) + string(os.PathListSeparator) + env["PATH"]
	} else if installed.Dir != "" {
		env["PATH"] = filepath.Join(installed.Dir, ".bin") + string(os.PathListSeparator) + env["PATH"]
	}
	argv = append([]string{installed.Program}, argv[launch.Words:]...)
	return process.Command{Argv: argv, Env: process.Environ(env), Dir: dir}, installed.Unbuilt, nil
}

// A program is a stdio server's, which runs once for each connection. Nothing that it starts outlives it.
type program struct {
	command process.Command
	output  *tail.Buffer

	running sync.WaitGroup
	code    int // of the last run; below 0 if we have ended it
}

func (p *program) start(ctx context.Context) (io.Reader, io.WriteCloser, error) {
	p.running.Wait() // an earlier run may hold a lock or a port
	stdin, feed, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	messages, stdout := io.Pipe()

	ctx, kill := context.WithCancel(ctx)
	p.running.Go(func() {
		defer kill()
		defer stdout.Close()
		defer stdin.Close()

		command := p.command
		command.Stdin = stdin
		command.Stdout = stdout
		command.Stderr = p.output
		var err error
		if p.code, err = process.Run(ctx, command); err != nil {
			p.code = -1
		}
	})
	return messages, input{File: feed, kill: kill}, nil
}

// input ends its program soon after it is closed.
type input struct {
	*os.File
	kill func()
}

func (i input) Close() error {
	time.AfterFunc(time.Second, i.kill)
	return i.File.Close()
}
