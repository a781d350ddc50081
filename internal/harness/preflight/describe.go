package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/harness/arm"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/lazyregexp"
)

// describe returns an arm's entry in the manifest, as far as it shows without a trial.
func describe(ctx context.Context, a *arm.Arm, enforced bool) (*record.Arm, error) {
	// These two settings change no trial.
	settings := *a.Settings
	settings.MaxTrials = nil
	settings.Optional = false

	found := &record.Arm{
		Name:        settings.Name,
		Fingerprint: fingerprint.Of(settings),
		ToolSearch:  a.LoadsToolsOnDemand(),
		Enforced:    enforced,
		Programs:    maps.Clone(a.Packages),
		Skills:      map[string]string{},
		Files:       map[string]string{},
		Servers:     map[string]*record.Server{},
	}

	var err error
	for _, skill := range a.Skills {
		if found.Skills[skill.Name], err = fingerprint.Files(sandbox.Portable(skill.Dir)); err != nil {
			return nil, err
		}
	}

	paths := serverPaths(a)
	for _, name := range slices.Concat(a.ShellPrograms(), a.NamedPrograms()) {
		paths[name] = a.Programs[name]
		if found.Programs[name], err = a.Installer().Version(ctx, a.AgentMounts, paths[name]); err != nil {
			return nil, err
		}
	}

	// The experiment's own files have no versions, so their content counts.
	dir := a.Experiment().Dir
	for _, path := range paths {
		if name, isOwn := strings.CutPrefix(path, dir+"/"); isOwn {
			if found.Files[name], err = fingerprint.Path(path); err != nil {
				return nil, err
			}
		}
	}

	found.Code, err = codeOf(a, paths)
	return found, err
}

// serverPaths returns the files and folders that the servers' command lines name, by the words that name them.
func serverPaths(a *arm.Arm) map[string]string {
	paths := map[string]string{}
	for name, found := range a.Servers {
		server := a.Settings.MCP[name]
		paths[server.Command] = found.Program
		for _, word := range server.Args[found.Skipped:] {
			filled, _ := a.Variables().Expand(word)
			if path := cmp.Or(a.Programs[filled], found.PathIn(filled)); path != "" {
				paths[word] = path
			}
		}
	}
	return paths
}

// codeOf fingerprints the code at some paths, since a program under development changes and keeps its version.
func codeOf(a *arm.Arm, paths map[string]string) (map[string]string, error) {
	cache, err := cachedir.Root()
	if err != nil {
		return nil, err
	}

	code := map[string]string{}
	for name, path := range paths {
		isPinnedPackage := sandbox.Within(path, cache) && !sandbox.Within(path, a.Experiment().Dir)
		if isPinnedPackage || name == arm.Packctl {
			continue
		}

		digest, err := a.ToolMounts.CodeFingerprint(path)
		if err != nil {
			return nil, err
		}
		if digest != "" {
			code[name] = digest
		}
	}
	return code, nil
}

// bareVariable is one as Gemini CLI and shells write it.
var bareVariable = lazyregexp.New(`^(?:Bearer )?\$([A-Z][A-Z0-9_]+)$`)

// entryWarnings are about what would let a server start, and then fail its calls.
func entryWarnings(a *arm.Arm) (warnings []string) {
	if advice := a.ScriptAdvice(""); advice != "" {
		warnings = append(warnings, "a native module is not built. "+advice)
	}
	for _, text := range experiment.Texts(a.Settings.MCP) {
		if bare := bareVariable.FindStringSubmatch(text); bare != nil {
			warnings = append(warnings, fmt.Sprintf("a server is given $%s as plain text; if it is a variable, write ${%[1]s}", bare[1]))
		}
	}
	return warnings
}
