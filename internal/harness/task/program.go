package task

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// A Program is one that a task runs in the work folder.
type Program struct {
	Argv           []string
	Env            map[string]string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Confined       bool // it runs what the agent wrote, so it gets no more than the agent had
}

// run is ctx.run.
func (s *Session) run(a script.Args) (starlark.Value, error) {
	var stdout, stderr bytes.Buffer
	program, err := unpackProgram(a, &stdout, &stderr)
	if err != nil {
		return nil, err
	}

	var code int
	s.whileServing(func() { code, err = s.setting.Run(script.Context(a.Thread), program) })
	if err != nil {
		return nil, err
	}

	return script.Struct("ran", starlark.StringDict{
		"code":   starlark.MakeInt(code),
		"ok":     starlark.Bool(code == 0),
		"stdout": starlark.String(stdout.String()),
		"stderr": starlark.String(stderr.String()),
	}), nil
}

func unpackProgram(a script.Args, stdout, stderr io.Writer) (Program, error) {
	var (
		argv     *starlark.List
		stdin    string
		env      = new(starlark.Dict)
		confined bool
	)
	if err := a.Unpack("argv", &argv, "stdin?", &stdin, "env?", &env, "sandbox?", &confined); err != nil {
		return Program{}, err
	}

	p := Program{Stdin: strings.NewReader(stdin), Stdout: stdout, Stderr: stderr, Confined: confined}
	argvErr := script.Decode("argv", argv, &p.Argv)
	envErr := script.Decode("env", env, &p.Env)
	if err := errors.Join(argvErr, envErr); err != nil {
		return Program{}, err
	}
	if len(p.Argv) == 0 {
		return Program{}, errors.New("run: name a program")
	}
	return p, nil
}
