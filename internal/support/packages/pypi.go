package packages

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/lazyregexp"
)

// A PythonPackage is one from PyPI, in a virtual environment of its own.
type PythonPackage struct {
	Version string
	Dir     string            // the environment
	Bins    map[string]string // the paths of the package's own programs, by name
}

// Python returns the environment's interpreter.
func (p *PythonPackage) Python() string { return programIn(p.Dir, "python") }

// programIn returns the path of an environment's program, or of its folder of programs if the name is empty.
func programIn(environment, name string) string {
	if runtime.GOOS != "windows" {
		return filepath.Join(environment, "bin", name)
	}
	if name != "" && filepath.Ext(name) == "" {
		name += ".exe"
	}
	return filepath.Join(environment, "Scripts", name)
}

// minPython is what the MCP project's SDK needs. uv fetches one where the machine has none.
const minPython = ">=3.10"

// PyPI returns a package, after installing it with uv if this is its first use. The requirement is as pip takes it.
func PyPI(ctx context.Context, name, requirement string, o Options) (*PythonPackage, error) {
	wanted := environment{what: requirement, requirements: requirement, Options: o}
	dir, err := wanted.install(ctx, requirement)
	if err != nil {
		return nil, err
	}
	return readPythonPackage(dir, name)
}

// An environment is a virtual one that is yet to be made.
type environment struct {
	Options
	what         string // for the user
	requirements string // a line each
	python       string // or "" for any that will do
	flags        []string
}

// pip runs "uv pip" on the requirements. Building from source would run a package's code outside the sandbox.
func (e *environment) pip(ctx context.Context, dir string, args ...string) (string, error) {
	argv := slices.Concat([]string{"uv", "--quiet", "--color", "never", "pip"}, args, e.flags)
	if !e.Scripts {
		argv = append(argv, "--no-build")
	}

	printed, err := step{what: e.what, dir: dir, argv: argv, stdin: e.requirements, runsCode: e.Scripts}.run(ctx)
	if err != nil && !e.Scripts && mustBeBuilt.MatchString(err.Error()) {
		return "", NeedsScripts{err}
	}
	return printed, err
}

// uv has no codes for its errors.
var (
	mustBeBuilt = lazyregexp.New(`(?i)no\s+usable\s+wheels|building\s+(from\s+source|source\s+distributions)[^.]*disabled|no-build`)
	needsPython = lazyregexp.New(`does\s+not\s+satisfy\s+Python(>=?[\d.]*\d)`)
)

// inVenv makes an empty environment in a folder, and then uses it.
// If the packages need a later Python, it starts again with that, as uvx does.
func (e *environment) inVenv(ctx context.Context, dir string, use func() error) error {
	python := cmp.Or(e.python, minPython)
	for {
		// The folder is renamed once it is whole.
		venv := []string{"uv", "--quiet", "venv", "--clear", "--no-project", "--relocatable", "--python", python, dir}
		if _, err := (step{what: e.what, dir: filepath.Dir(dir), argv: venv}).run(ctx); err != nil {
			return err
		}

		err := use()
		later := needsPython.FindStringSubmatch(fmt.Sprint(err))
		if later == nil || e.python != "" {
			return err
		}
		python = later[1]
		e.python = python
	}
}

// install returns the cache's folder of that name, with the environment in it.
func (e *environment) install(ctx context.Context, name string) (string, error) {
	dir, err := cachedir.Folder(e.folder("pypi", name), func(dir string) error {
		e.announce(e.what)
		return e.inVenv(ctx, dir, func() error {
			// It is read-only in a trial, and uv's own cache is out of sight there.
			_, err := e.pip(ctx, dir, "install", "--python", dir, "--compile-bytecode", "--link-mode", "copy", "--requirements", "-")
			return err
		})
	})
	if err == nil && !exists(programIn(dir, "python")) {
		return "", fmt.Errorf("the Python that %s was installed with is gone; remove %s to install it again", e.what, dir)
	}
	return dir, err
}

// resolve replaces the requirements by one version of each package that they bring, and says which Python those are for.
func (e *environment) resolve(ctx context.Context) error {
	answer, err := remembered([]any{"pypi", e.requirements, e.python, e.flags, e.Scripts}, func() (lock string, err error) {
		dir, err := os.MkdirTemp("", "toolfit-venv-")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)

		err = e.inVenv(ctx, dir, func() (err error) {
			lock, err = e.pip(ctx, dir, "compile", "--python", dir, "--no-header", "--no-annotate", "-")
			return err
		})
		return e.python + "\n" + lock, err
	})
	e.python, e.requirements, _ = strings.Cut(answer, "\n")
	return err
}

var (
	// separators are all alike in a package's name.
	separators = lazyregexp.New(`[-_.]+`)
	// installedProgram matches a line of a package's RECORD, the list of its files.
	installedProgram = lazyregexp.New(`(?m)^(?:\.\./)+(?:bin|Scripts)/([^/,]+?)(?:\.exe)?,`)
	// requirementName starts a requirement that is not an address or a path.
	requirementName = lazyregexp.New(`^([A-Za-z0-9][\w.-]*)\s*(?:$|[\[=<>~!@;])`)
)

func plainName(name string) string { return strings.ToLower(separators.ReplaceAllString(name, "-")) }

// readPythonPackage finds a package in an environment. With no name, it finds the one that came from an address or a path.
func readPythonPackage(dir, name string) (*PythonPackage, error) {
	p := &PythonPackage{Dir: dir, Bins: map[string]string{}}
	records, _ := fs.Glob(os.DirFS(dir), "lib/*/site-packages/*.dist-info/RECORD")
	if runtime.GOOS == "windows" {
		records, _ = fs.Glob(os.DirFS(dir), "Lib/site-packages/*.dist-info/RECORD")
	}
	for _, record := range records {
		about := filepath.Join(dir, filepath.Dir(record))
		owner, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(about), ".dist-info"), "-")
		isDirect := name == "" && exists(filepath.Join(about, "direct_url.json"))
		if plainName(owner) != plainName(name) && !isDirect {
			continue
		}

		files, err := os.ReadFile(filepath.Join(dir, record))
		if err != nil {
			return nil, err
		}
		p.Version = version
		for _, match := range installedProgram.FindAllStringSubmatch(string(files), -1) {
			p.Bins[match[1]] = programIn(dir, match[1])
		}
	}
	return p, nil
}

// installPython is Install for uvx and its like.
func (l *Launch) installPython(ctx context.Context, dir string, o Options) (*Installed, error) {
	specs := slices.Clone(l.specs)
	var localCode []string
	for i, spec := range specs {
		if strings.HasPrefix(spec, ".") || filepath.IsAbs(spec) {
			specs[i] = from(dir, spec)
			digest, _ := fingerprint.Path(specs[i]) // if it cannot be read, uv says so
			localCode = append(localCode, digest)
		}
	}

	wanted := environment{
		what:         strings.Join(l.specs, " "),
		requirements: strings.Join(specs, "\n"),
		python:       l.python,
		flags:        l.flags,
		Options:      o,
	}
	if err := wanted.resolve(ctx); err != nil {
		return nil, err
	}
	venv, err := wanted.install(ctx, fingerprint.Of([]any{wanted.requirements, wanted.python, l.flags, localCode}))
	if err != nil {
		return nil, err
	}

	installed := &Installed{Dir: venv, Versions: map[string]string{}, Bins: map[string]string{}}
	for _, spec := range specs {
		name := ""
		if parts := requirementName.FindStringSubmatch(spec); parts != nil {
			name = parts[1]
		}
		p, err := readPythonPackage(venv, name)
		if err != nil {
			return nil, err
		}
		installed.add(cmp.Or(name, l.program), p.Version, p.Bins)
		installed.Interpreter = p.Python()
	}
	return installed, installed.choose(l.program, programIn(venv, ""))
}
