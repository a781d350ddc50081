package experiment

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/harness/task"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/suggest"
)

// maxName and plainName are for the names that become parts of paths.
const maxName = 64

var plainName = lazyregexp.New(`^[A-Za-z0-9][\w.+-]*$`)

// checkArms also names the arms, and puts them in the file's order.
func (e *Experiment) checkArms() error {
	if len(e.Arms) == 0 {
		return e.At([]string{"arms"}, "there are no arms; add for instance: arms: {cli: {shell: {allow: [git]}}}")
	}

	// An arm has a folder, and some file systems do not tell letter case apart.
	folders := map[string]bool{}
	for _, name := range e.ArmNames() {
		arm := cmp.Or(e.Arms[name], new(Arm))
		arm.Name = name
		e.Arms[name] = arm
		e.Order = append(e.Order, arm)

		if folders[strings.ToLower(name)] {
			return e.At(arm.Key(), "another arm's name differs from %q only in letter case; rename one", name)
		}
		folders[strings.ToLower(name)] = true
		if err := e.checkArm(arm); err != nil {
			return err
		}
	}

	slices.SortStableFunc(e.Order, func(a, b *Arm) int { return e.doc.Line(a.Key()...) - e.doc.Line(b.Key()...) })
	return nil
}

func (e *Experiment) checkArm(a *Arm) error {
	_, knownSolver := e.Arms[a.Solution]
	switch {
	case !plainName.MatchString(a.Name) || len(a.Name) > maxName:
		return e.At(a.Key(), "name the arm with at most %d letters, digits and . _ + -, not %q", maxName, a.Name)
	case a.Shell != nil && len(a.Shell.Allow) == 0:
		return e.At(a.Key("shell"), "the shell allows nothing; name its programs, like: allow: [git]")
	case a.MaxTrials != nil && *a.MaxTrials < 0:
		return e.At(a.Key("max_trials"), "max_trials must be 0, for no cap, or more")
	case a.ToolSearch && len(a.MCP) == 0:
		return e.At(a.Key("tool_search"), "tool_search loads MCP schemas, and this arm has no server; remove it")
	case a.Solution != "" && !knownSolver:
		return e.At(a.Key("solution"), "unknown arm %q; %s", a.Solution, suggest.Clause(a.Solution, e.ArmNames()))
	}

	for _, check := range []func(*Arm) error{e.checkPackages, e.checkShell, e.checkFiles, e.checkServers} {
		if err := check(a); err != nil {
			return err
		}
	}
	return nil
}

func (e *Experiment) checkPackages(a *Arm) error {
	for i, entry := range a.NPM {
		if _, ok := ParseNPM(entry); !ok {
			return e.At(a.Key("npm", strconv.Itoa(i)), "pin %q to one version, like name@1.2.3", entry)
		}
	}
	for i, entry := range a.PyPI {
		if _, ok := ParsePyPI(entry); !ok {
			return e.At(a.Key("pypi", strconv.Itoa(i)), "pin %q to one version, like name==1.2.3", entry)
		}
	}
	return nil
}

func (e *Experiment) checkShell(a *Arm) error {
	if a.Shell == nil {
		return nil
	}
	for i, name := range a.Shell.Allow {
		if name == "" || strings.ContainsAny(name, "/ \t") {
			return e.At(a.Key("shell", "allow", strconv.Itoa(i)),
				"allow takes bare names, not %q; give a path under programs, and rule out subcommands with deny", name)
		}
	}
	return nil
}

func (e *Experiment) checkFiles(a *Arm) error {
	for name := range a.Files {
		if !filepath.IsLocal(strings.TrimPrefix(name, "~/")) {
			return e.At(a.Key("files", name), "%q must lie in the work folder, or under ~/", name)
		}
	}
	return nil
}

// Key returns the path in experiment.yaml of the arm, or of one of its settings.
func (a *Arm) Key(setting ...string) []string { return append([]string{"arms", a.Name}, setting...) }

// Bare reports whether the arm has no tools beyond reading and writing files.
func (a *Arm) Bare() bool { return a.Shell == nil && len(a.MCP) == 0 && len(a.Skill) == 0 }

// can reports whether the arm has what a solution's step needs. The baseline is there to do nothing.
func (a *Arm) can(action task.Action) bool {
	switch action {
	case task.Call:
		return len(a.MCP) > 0
	case task.Shell:
		return a.Shell != nil
	case task.Skill:
		return len(a.Skill) > 0
	}
	return a.Name != baselineArm
}

// baselineArm is the usual name of one with no tools of its own.
const baselineArm = "baseline"

// Commands returns the names of the servers' shell commands.
func (a *Arm) Commands() (names []string) {
	for _, server := range a.MCP {
		if server.CLI != "" {
			names = append(names, server.CLI)
		}
	}
	return names
}

// OffersMCP reports whether the agent is given a server as MCP tools.
func (a *Arm) OffersMCP() bool { return len(a.MCP) > len(a.Commands()) }

// KeepsServers reports whether the arm's servers must run once for a whole trial, whatever the task.
func (a *Arm) KeepsServers() bool {
	for _, server := range a.MCP {
		if server.CLI != "" || len(server.Via) > 0 {
			return true
		}
	}
	return false
}

// Trials returns how many of the wanted trials the arm runs.
func (a *Arm) Trials(wanted int) int {
	const baselineTrials = 2 // with no tools, a model flails at great cost

	switch {
	case a.MaxTrials == nil && a.Name == baselineArm:
		return min(wanted, baselineTrials)
	case a.MaxTrials != nil && *a.MaxTrials > 0:
		return min(wanted, *a.MaxTrials)
	}
	return wanted
}
