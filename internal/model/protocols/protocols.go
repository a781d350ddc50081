// Package protocols lists the model APIs that toolfit speaks.
package protocols

import (
	"os"
	"slices"
	"strings"

	"toolfit/internal/model/anthropic"
	"toolfit/internal/model/chat"
	"toolfit/internal/model/responses"
	"toolfit/internal/model/wire"
)

// All holds them in the order of their names.
var All = []wire.Protocol{anthropic.Protocol{}, chat.Protocol{}, responses.Protocol{}}

// Find returns the protocol of a name, or nil.
func Find(name string) wire.Protocol {
	for _, protocol := range All {
		if protocol.Provider().Name == name {
			return protocol
		}
	}
	return nil
}

// Names returns the names that --protocol takes.
func Names() (names []string) {
	for _, protocol := range All {
		names = append(names, protocol.Provider().Name)
	}
	return names
}

// Keys returns the providers' keys in our environment, and those in further variables, by the variables' names.
func Keys(further ...string) map[string]string {
	keys := map[string]string{}
	for _, name := range further {
		keys[name] = strings.TrimSpace(os.Getenv(name))
	}
	for _, protocol := range All {
		for _, name := range []string{protocol.Provider().KeyVar, protocol.Provider().BearerVar} {
			if name != "" {
				keys[name] = strings.TrimSpace(os.Getenv(name))
			}
		}
	}
	return keys
}

// EnvironWithoutKeys is our environment for the user's own programs, which have no use for the providers' keys.
func EnvironWithoutKeys(further ...string) []string {
	keys := Keys(further...)
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, isKey := keys[name]
		return isKey
	})
}
