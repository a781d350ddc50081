package mcpconfig

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/redact"
)

// A Secret is a text of an entry that holds a credential in plain sight.
type Secret struct {
	// Key says where it stands, like env.API_KEY, headers.Authorization, args.2 or url.
	Key string
	// Name is that of its variable, header or flag, or "".
	Name string
	// Value is the text without a start that is no secret, such as "Bearer " or "--token=".
	Value string
}

var (
	scheme   = lazyregexp.New(`^(?i:bearer|basic|token) +`)
	bareFlag = lazyregexp.New(`^(-[A-Za-z]|--?[a-z][a-z_-]*|--[A-Za-z][\w-]*)$`)
	// namedValue is "--name=value", "NAME=value" or a header. The padding of base64 is no value.
	namedValue = lazyregexp.New(`^(-{0,2}([A-Za-z][\w-]*)(?:=|: ?))[^=/]`)
	// opaque is a long run of letters and digits, which may be a credential under any name.
	opaque       = lazyregexp.New(`^[\w+=.:-][\w+/=.:-]{19,}$`)
	longMixedRun = lazyregexp.New(`[A-Za-z0-9]{16,}`)
	plainHeaders = []string{"accept", "content-type", "user-agent"}
)

// ReplaceSecrets returns a copy of the entry in which each credential has given way to what replace returns for it.
// It errs towards taking a text for one, since a copy of a secret cannot be called back.
func (e Entry) ReplaceSecrets(replace func(Secret) string) Entry {
	original := e
	e = e.Map(func(text string) string { return text })

	// The text's start is kept, and so is the scheme of a token after it.
	swap := func(key, name, text string, start int) string {
		start += len(scheme.FindString(text[start:]))
		if onlyVariables(text[start:]) {
			return text
		}
		return text[:start] + replace(Secret{Key: key, Name: name, Value: text[start:]})
	}

	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if isSecretSetting(name, e.Env[name]) {
			e.Env[name] = swap("env."+name, name, e.Env[name], 0)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		if !slices.Contains(plainHeaders, strings.ToLower(name)) {
			e.Headers[name] = swap("headers."+name, name, e.Headers[name], 0)
		}
	}
	for i, word := range original.Args {
		if name, start := nameOfArgument(original.Args, i); isSecretSetting(name, word[start:]) {
			e.Args[i] = swap(fmt.Sprint("args.", i), name, word, start)
		}
	}
	if isSecretSetting("", e.URL) {
		e.URL = swap("url", "", e.URL, 0)
	}
	if e.OAuth != nil {
		e.OAuth.ClientSecret = swap("oauth.clientSecret", "client_secret", e.OAuth.ClientSecret, 0)
	}
	return e
}

// nameOfArgument returns the flag, variable or header that a word gives a value to, and where in the word that value starts.
func nameOfArgument(args []string, i int) (name string, start int) {
	flag := ""
	if i > 0 && bareFlag.MatchString(args[i-1]) {
		flag = strings.TrimLeft(args[i-1], "-")
	}

	named := namedValue.FindStringSubmatch(args[i])
	switch {
	case bareFlag.MatchString(args[i]):
		return "", len(args[i])
	case named == nil, redact.NamesASecret(flag) && !strings.HasPrefix(args[i], "--"):
		return flag, 0
	}
	return named[2], len(named[1])
}

func isSecretSetting(name, value string) bool {
	literal := withoutVariables(value)
	_, err := os.Stat(literal)
	isPath := err == nil || strings.HasPrefix(literal, "~/")

	switch {
	case isPath:
		return false
	case slices.ContainsFunc(redact.InSetting("", literal), func(part string) bool { return part != "" }):
		return true
	case redact.NamesASecret(name) || holdsAShortOne(literal):
		return true
	}
	run := longMixedRun.FindString(literal)
	return opaque.MatchString(literal) && strings.ContainsAny(run, "0123456789")
}

var (
	passwordInAddress = lazyregexp.New(`://[^:/@\s]*:[^/@\s]+@`)
	// innerSetting is a part of a query, of a connection string or of JSON. Its group is the name.
	innerSetting = lazyregexp.New(`([\w-]+)(?:=|"\s*:\s*")[^&;"\s]`)
)

// holdsAShortOne finds a credential by its place alone. The package redact passes over those that are too short to strike out.
func holdsAShortOne(text string) bool {
	isSecrets := func(setting []string) bool { return redact.NamesASecret(setting[1]) }
	return passwordInAddress.MatchString(text) || slices.ContainsFunc(innerSetting.FindAllStringSubmatch(text, -1), isSecrets)
}

// withoutVariables leaves what a text says by itself, a variable's default included.
func withoutVariables(text string) string {
	literal, _ := envvar.Expand(text, func(string) (string, error) { return "", nil })
	return literal
}

func onlyVariables(text string) bool { return strings.TrimSpace(withoutVariables(text)) == "" }

// SecretAt returns the credential that stands at a Secret's Key.
func (e Entry) SecretAt(key string) (value string, found bool) {
	e.ReplaceSecrets(func(s Secret) string {
		if s.Key == key {
			value = s.Value
			found = true
		}
		return ""
	})
	return value, found
}
