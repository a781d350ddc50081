package experiment

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"toolfit/internal/support/envvar"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/suggest"
)

// Variables gives ${...} its values. A plain name is looked up in our own
// environment, and the others, like world.url, in Values.
type Variables struct {
	Values map[string]string
	// Secrets collects, by name, what was taken from the environment and may be a credential.
	Secrets map[string]string

	environment envvar.Lookup
}

// NewVariables returns Variables with no values yet.
func (e *Experiment) NewVariables() *Variables {
	return &Variables{Values: map[string]string{}, Secrets: map[string]string{}, environment: e.fromEnvironment}
}

// Set adds values under a prefix.
func (v *Variables) Set(prefix string, values map[string]string) {
	for name, value := range values {
		v.Values[prefix+name] = value
	}
}

// Expand replaces the variables in text.
func (v *Variables) Expand(text string) (string, error) { return envvar.Expand(text, v.lookup) }

func (v *Variables) lookup(name string) (string, error) {
	// A relative path leads into the experiment's folder if something is there, and else into the work folder.
	if place, known := mcpconfig.Places(".")[name]; known {
		return place, nil
	}

	variable := envvar.InEnvironment(name)
	if variable == "" {
		value, known := v.Values[name]
		if !known {
			return "", fmt.Errorf("unknown variable %q; %s", name, suggest.Clause(name, slices.Collect(maps.Keys(v.Values))))
		}
		return value, nil
	}

	value, err := v.environment(name)
	if value != "" && credential(variable, value) {
		v.Secrets[variable] = value
	}
	return value, err
}

// credential takes every value for one, except plain paths and addresses:
// striking those out would make a transcript unreadable.
func credential(name, value string) bool {
	if _, err := os.Stat(value); err == nil && filepath.IsAbs(value) {
		return false
	}
	address, err := url.Parse(value)
	plain := err == nil && address.Host != "" && address.User == nil && address.RawQuery == ""
	return !plain || redact.SecretName(name)
}

// Fill returns a copy of a part of experiment.yaml, found at key, with the
// variables in its strings replaced.
func Fill[T any](e *Experiment, v *Variables, part T, key ...string) (filled T, err error) {
	var tree any
	_ = convert(part, &tree)
	tree = walk(tree, key, func(text string, at []string) string {
		expanded, expandErr := v.Expand(text)
		if expandErr != nil && err == nil {
			err = e.At(at, "%v", expandErr)
		}
		return expanded
	})
	if err != nil {
		return filled, err
	}

	err = convert(tree, &filled)
	return filled, err
}

// Texts returns all the strings in a part of experiment.yaml.
func Texts(part any) (texts []string) {
	var tree any
	_ = convert(part, &tree)
	walk(tree, nil, func(text string, _ []string) string {
		texts = append(texts, text)
		return text
	})
	return texts
}

// References returns the names of the variables that a part uses.
func References(part any) (names []string) {
	for _, text := range Texts(part) {
		for _, name := range envvar.Names(text) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// convert copies a value into one of another type, by way of JSON. Numbers keep their digits.
func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(to)
}

// walk replaces each string in a tree by what visit returns for it and its path.
func walk(tree any, at []string, visit func(text string, at []string) string) any {
	switch tree := tree.(type) {
	case string:
		return visit(tree, at)
	case []any:
		for i, item := range tree {
			tree[i] = walk(item, append(slices.Clip(at), strconv.Itoa(i)), visit)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(tree)) {
			tree[name] = walk(tree[name], append(slices.Clip(at), name), visit)
		}
	}
	return tree
}
