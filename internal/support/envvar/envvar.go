// Package envvar fills variables into a text. They are written the same way wherever we take them:
//
//	${NAME}, ${NAME:-default}   from the environment
//	${env:NAME}                 the same, as Cursor and VS Code write it
//	${input:some-id}            what VS Code asks its user for, from the variable SOME_ID
//	$${                         a plain ${
//
// A value is never searched for variables itself, and a "$" without a brace is plain text.
package envvar

import (
	"net/http"
	"os"
	"strings"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

var reference = lazyregexp.New(`\$\$\{|\$\{([^{}]*?)(:-[^{}]*)?\}`)

// A Lookup returns a variable's value, or says why it has none.
type Lookup func(name string) (string, error)

// Expand fills in the variables of a text. A default stands in for one that is empty, too.
func Expand(text string, lookup Lookup) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}

		parts := reference.FindStringSubmatch(match)
		value, lookupErr := lookup(parts[1])
		if fallback, given := strings.CutPrefix(parts[2], ":-"); given && value == "" {
			return fallback
		}
		if err == nil {
			err = lookupErr
		}
		return value
	})
	return expanded, err
}

// Quote returns a text that Expand turns into the one given.
func Quote(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Names returns those of the variables in a text.
func Names(text string) (names []string) {
	for _, parts := range reference.FindAllStringSubmatch(text, -1) {
		if parts[1] != "" {
			names = append(names, parts[1])
		}
	}
	return names
}

var notInName = lazyregexp.New(`\W`)

// InEnvironment returns the variable of the environment that a name stands for, or "" if it stands for none.
func InEnvironment(name string) string {
	if id, isInput := strings.CutPrefix(name, "input:"); isInput {
		return strings.ToUpper(notInName.ReplaceAllString(id, "_"))
	}

	name = strings.TrimPrefix(name, "env:")
	if strings.ContainsAny(name, ".:") {
		return ""
	}
	return name
}

// Environment is the Lookup for our own environment.
func Environment(name string) (string, error) {
	variable := InEnvironment(name)
	if variable == "" {
		return "", usererror.Errorf("unknown variable %q; write $${ for a plain ${", name)
	}

	value, set := os.LookupEnv(variable)
	if !set {
		return "", usererror.Errorf("the variable %s is not set; export it, or write ${%s:-default}", variable, name)
	}
	return value, nil
}

// ExpandHeader returns a copy of some headers, with the environment's variables filled in.
func ExpandHeader(header http.Header) (http.Header, error) {
	expanded := http.Header{}
	for name, texts := range header {
		for _, text := range texts {
			value, err := Expand(text, Environment)
			if err != nil {
				return nil, err
			}
			expanded.Add(name, value)
		}
	}
	return expanded, nil
}
