package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/surface"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/usererror"
)

// checkNoCredential refuses one that is written out in the flags or in experiment.yaml, since it would be stored.
func (s *session) checkNoCredential() error {
	const remedy = "write ${VARIABLE} in its place, and set that on the workers"
	const found = "this looks like a credential, and would be uploaded; " + remedy + " (for a harmless value, write ${VARIABLE:-VALUE})"

	if holdsCredential("", s.BaseURL) {
		return usererror.Errorf("--base-url holds a credential, which would be uploaded; %s", remedy)
	}
	for name, values := range s.Header {
		if slices.ContainsFunc(values, func(value string) bool { return holdsCredential(name, value) }) {
			return usererror.Errorf("--header %s holds a credential, which would be uploaded; %s", name, remedy)
		}
	}

	e := s.experiment
	for _, m := range e.Models {
		if holdsCredential("", m.BaseURL) || anyHoldsCredential(m.Headers) {
			return e.At(e.ModelKey(m.Label(), "model"), "%s", found)
		}
	}
	if holdsCredential("", e.World.URL) || anyHoldsCredential(e.World.Headers) {
		return e.At([]string{"world"}, "%s", found)
	}

	for _, arm := range e.Order {
		if anyHoldsCredential(arm.Env) {
			return e.At(arm.Key("env"), "%s", found)
		}
		for name, server := range arm.MCP {
			if hasLiteral(server, server.Secrets()) {
				return e.At(arm.Key("mcp", name), "%s", found)
			}
			if isInExperiment(server.EnvFile) {
				return e.At(arm.Key("mcp", name), "%s would be uploaded with its credentials; name each in env as ${VARIABLE}, "+
					"and set those on the workers", server.EnvFile)
			}
		}
	}
	return nil
}

// isInExperiment reports whether a path, as experiment.yaml has it, leads into that file's folder.
func isInExperiment(path string) bool {
	path = strings.TrimPrefix(path, "${experiment.dir}/")
	return filepath.IsLocal(path) && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "$")
}

func holdsCredential(name, value string) bool {
	return hasLiteral(value, redact.InSetting(name, value))
}

func anyHoldsCredential(settings map[string]string) bool {
	for name, value := range settings {
		if holdsCredential(name, value) {
			return true
		}
	}
	return false
}

var variable = lazyregexp.New(`\$\{[^}]*\}`)

// hasLiteral reports whether one of some secrets stands in a text of the settings, and not in one of its variables.
func hasLiteral(settings any, secrets []string) bool {
	for _, text := range experiment.Texts(settings) {
		text = variable.ReplaceAllString(text, "\x00")
		if slices.ContainsFunc(secrets, func(secret string) bool { return secret != "" && strings.Contains(text, secret) }) {
			return true
		}
	}
	return false
}

// CredentialFiles returns the paths of those from which the experiment reads its variables. They must not be uploaded.
func (d *Draft) CredentialFiles() (paths []string) {
	e := d.session.experiment
	home, _ := os.UserHomeDir()
	for _, borrowed := range e.Variables {
		paths = append(paths, surface.Locate(borrowed.File, e.Dir, home))
	}
	return paths
}
