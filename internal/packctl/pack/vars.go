package pack

import (
	"os"
	"slices"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// A Var is a variable that pack.yaml declares.
type Var struct {
	Description string  `json:"description,omitempty"`
	Default     *string `json:"default,omitempty"`
	Secret      bool    `json:"secret,omitempty"`
}

// EnvName returns the variable of the environment that can set a pack's variable.
func EnvName(name string) string {
	return "PACKCTL_VAR_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// varUse matches ${var.NAME}, and $${var.NAME}, which stands for that text itself.
var varUse = lazyregexp.New(`\$+\{var\.([\w-]+)\}`)

// varStart is in every text that varUse matches, and is much quicker to look for.
const varStart = "${var."

// splitUse parts a match of varUse into its dollar signs and the rest, {var.NAME}.
func splitUse(use string) (signs, braces string) {
	brace := strings.Index(use, "{")
	return use[:brace], use[brace:]
}

// Escape returns a text that loads as the given one.
func Escape(text string) string {
	if !strings.Contains(text, varStart) {
		return text
	}
	return varUse.ReplaceAllStringFunc(text, func(use string) string {
		signs, braces := splitUse(use)
		return signs + signs + braces
	})
}

// ResolveVars gives a value to each of a pack's and a platform's variables: from the
// command line, the target file, the environment or its default, in that order.
func ResolveVars(declared map[string]Var, ofPlatform []string, o Options) (values map[string]string, unset []string, err error) {
	known := append(value.SortedKeys(declared), ofPlatform...)
	slices.Sort(known)
	known = slices.Compact(known)

	for _, name := range value.SortedKeys(o.Vars) {
		if !slices.Contains(known, name) {
			hint := suggest.Clause(name, known)
			return nil, nil, usererror.Errorf("--var %s: there is no such variable; %s", name, hint)
		}
	}

	values = map[string]string{}
	for _, name := range known {
		if text, ok := o.lookUp(name, declared[name]); ok {
			values[name] = text
		} else {
			unset = append(unset, name)
		}
	}
	return values, unset, nil
}

// lookUp returns a variable's value from the first source that has one.
func (o Options) lookUp(name string, declared Var) (string, bool) {
	if text, ok := o.Vars[name]; ok {
		return text, true
	}
	if text, ok := o.TargetVars[name]; ok {
		return text, true
	}
	if text, ok := os.LookupEnv(EnvName(name)); ok {
		return text, true
	}
	if declared.Default != nil {
		return *declared.Default, true
	}
	return "", false
}

// MissingVar returns the mistake of a variable without a value.
func MissingVar(name string) error {
	return usererror.Errorf(
		"the variable %s has no value; give --var %s=VALUE, set %s, or put it under vars in the target file",
		name, name, EnvName(name))
}

// substitute fills in an object's variables, and notes where the secret ones stand.
func (l *loader) substitute(o *Object) error {
	var mistake error
	fillIn := func(at value.Path, leaf any) any {
		text, ok := leaf.(string)
		if !ok || !strings.Contains(text, varStart) {
			return leaf
		}

		return varUse.ReplaceAllStringFunc(text, func(use string) string {
			expanded, err := l.expand(o, at, use)
			if err != nil {
				mistake = err
			}
			return expanded
		})
	}

	o.Body = value.Map(o.Body, nil, fillIn).(value.Object)
	return mistake
}

// expand returns what one match of varUse stands for, at a place in an object.
// The use of a variable without a value stays as it is.
func (l *loader) expand(o *Object, at value.Path, use string) (string, error) {
	// Each pair of dollar signs is one plain sign. Only a sign that is left over starts a variable.
	signs, braces := splitUse(use)
	plainSigns := signs[:len(signs)/2]
	if len(signs)%2 == 0 {
		return plainSigns + braces, nil
	}

	name := strings.TrimSuffix(strings.TrimPrefix(braces, "{var."), "}")
	v, declared := l.Vars[name]
	if !declared && !slices.Contains(l.Platform.Vars, name) {
		return use, o.Errorf("%s uses the variable %s; declare it under vars in pack.yaml, or write $%s for the plain text",
			at, name, use)
	}
	if v.Secret {
		o.Secret = append(o.Secret, slices.Clone(at))
	}

	if text, ok := l.Values[name]; ok {
		return plainSigns + text, nil
	}
	return use, nil
}

// hasUnsetVar reports whether a text uses a variable that has no value, so that its final form is not known.
func (l *loader) hasUnsetVar(text string) bool {
	return slices.ContainsFunc(l.Unset, func(name string) bool {
		return strings.Contains(strings.ToLower(text), strings.ToLower(varStart+name+"}")) // a UUID is in small letters by now
	})
}
