// Package packages installs packages from npm and PyPI into the user's cache, each at
// one version. None of a package's own code runs while it is installed, unless that is allowed.
package packages

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/display"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/process"
	"toolfit/internal/support/redact"
)

// Options say how to install.
type Options struct {
	// Scripts lets npm run install scripts, and uv build from source, with the user's rights.
	Scripts bool
	// Announce, if set, hears of each package before it is fetched.
	Announce func(string)
}

func (o Options) announce(what string) {
	if o.Announce != nil {
		o.Announce("installing " + what)
	}
}

// folder keeps what was installed with scripts apart from what was not.
func (o Options) folder(registry, name string) string {
	if o.Scripts {
		name += "+scripts"
	}
	return filepath.Join(registry, strings.ReplaceAll(name, "/", "+"))
}

// Missing is the error for a program that is not installed, or cannot be used.
type Missing struct {
	Name    string
	Install string // what to do about it, if that is known
	// Unusable is set if installing it would not help.
	Unusable bool
}

func (m *Missing) Error() string {
	if m.Unusable {
		return m.Name + " cannot be used: " + m.Install
	}
	if m.Install == "" {
		return m.Name + " is not installed, or not on PATH"
	}
	return m.Name + " is not installed: " + m.Install
}

// NeedsScripts is the error for a package that cannot be installed unless its own code runs.
type NeedsScripts struct{ error }

var howToInstall = map[string]string{
	"npm": "install Node.js 20 or later, which %s needs",
	"uv":  "install it (https://docs.astral.sh/uv), since %s needs it",
}

// A step is one run of npm or uv.
type step struct {
	what     string // the packages that it is for
	dir      string
	argv     []string
	stdin    string
	runsCode bool // of the packages
}

// run returns what the program prints.
func (s step) run(ctx context.Context) (string, error) {
	const complaintStart, complaintEnd = 500, 700

	installer := s.argv[0]
	if _, err := exec.LookPath(installer); err != nil {
		return "", &Missing{Name: installer, Install: fmt.Sprintf(howToInstall[installer], s.what)}
	}

	var complaint bytes.Buffer
	cmd := process.Direct(ctx, s.argv)
	cmd.Dir = s.dir
	cmd.Stdin = strings.NewReader(s.stdin)
	cmd.Stderr = &complaint
	cmd.WaitDelay = time.Second
	if s.runsCode {
		cmd.Env = slices.DeleteFunc(os.Environ(), isOthersSecret)
	}

	printed, err := cmd.Output()
	if err != nil {
		strike := redact.Known(slices.Concat(redact.InEnvironment(os.Environ()), redact.InArguments(s.argv))...)
		said := display.Abridge(strike(strings.TrimSpace(complaint.String())), complaintStart, complaintEnd)
		return "", fmt.Errorf("%s could not install %s: %w\n%s", installer, strike(s.what), err, said)
	}
	return string(printed), nil
}

// isOthersSecret is true of a variable that holds a credential which the installer does not need.
func isOthersSecret(pair string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
	isInstallers := strings.HasPrefix(name, "UV_") || strings.HasPrefix(name, "NPM_CONFIG_") || strings.HasSuffix(name, "_PROXY")
	return !isInstallers && len(redact.InEnvironment([]string{pair})) > 0
}

// resolvedFor is how long "the latest" stays the same version, so that a command and the next agree.
const resolvedFor = 24 * time.Hour

// remembered returns what resolve gave for the same question not long ago. If the registry cannot be asked, an older answer serves.
func remembered(question any, resolve func() (string, error)) (string, error) {
	root, err := cachedir.Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "resolved", fingerprint.Of(question))
	earlier, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < resolvedFor {
		return string(earlier), nil
	}

	answer, err := resolve()
	if err != nil && earlier != nil {
		return string(earlier), nil
	}
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return answer, maybe.WriteFile(path, []byte(answer), 0o600)
}
