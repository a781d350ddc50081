package trial

import (
	"maps"
	"slices"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/model/protocols"
	"toolfit/internal/support/display"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/redact"
)

// A Credential is a secret that the trial knows of.
type Credential struct {
	Name  string // what a message calls it
	Value string
}

// ControllerCredentials returns those that no program of the arm may be able to read.
func (t *Trial) ControllerCredentials() (all []Credential) {
	for variable, key := range protocols.Keys(t.Arm.Experiment().KeyVariables()...) {
		all = append(all, Credential{Name: "the provider's key " + variable, Value: key})
	}
	for _, endpoint := range t.host.Endpoints {
		for name, value := range endpoint.SecretHeaders() {
			all = append(all, Credential{Name: "the provider's header " + name, Value: value})
		}
	}
	for _, endpoint := range t.host.Judges {
		for name, value := range endpoint.SecretHeaders() {
			all = append(all, Credential{Name: "the judge's header " + name, Value: value})
		}
	}
	for variable, value := range t.world.PrivateVars {
		all = append(all, Credential{Name: "the controller's credential " + variable, Value: value})
	}
	for _, value := range t.world.Private {
		all = append(all, Credential{Name: "the controller's credential for the world", Value: value})
	}
	return all
}

// Secret returns the value of a variable that the arm takes from the user's environment, if it may be a credential.
func (t *Trial) Secret(variable string) string {
	return t.variables.Secrets[envvar.InEnvironment(variable)]
}

// redactor strikes out every credential that the trial knows of, and some more.
func (t *Trial) redactor(more ...string) redact.Func {
	secrets := slices.Concat(more, t.world.Secrets, slices.Collect(maps.Values(t.variables.Secrets)))
	for _, credential := range t.ControllerCredentials() {
		secrets = append(secrets, credential.Value)
	}
	for _, settings := range []*experiment.Arm{t.Settings, t.borrowed} {
		if settings == nil {
			continue
		}
		for _, server := range settings.MCP {
			secrets = append(secrets, server.Secrets()...)
		}
	}
	return redact.Secrets(secrets...)
}

// safeText returns an error's text without credentials, and only then shortens it.
// So an error may quote all that a program printed, and none is clipped where it is made.
func (t *Trial) safeText(text string) string {
	const start, end = 700, 1500 // the start says what failed, and the end has last words and advice
	return display.Abridge(t.redactor()(text), start, end)
}

// redactError returns an error that is safe to show.
func (t *Trial) redactError(err error) error { return redact.Func(t.safeText).Error(err) }
