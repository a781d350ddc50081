// Package redact strikes credentials out of all that is shown or stored. Text must
// be redacted before it is clipped, since half of a credential can no longer be found.
package redact

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// Mark stands where a credential stood. It means nothing to a shell or to
// JSON, so redacted text parses as it did before.
const Mark = "__REDACTED__"

// MinLength keeps values like "1" or "true" from being struck out everywhere.
const MinLength = 8

// minPassword is lower, since a password is known for one by its place.
const minPassword = 6

var secretName = lazyregexp.New(`(?i)key|token|secret|pass|auth|credential|hook|dsn`)

// SecretName reports whether a variable's name suggests that it holds a credential.
func SecretName(name string) bool { return secretName.MatchString(name) }

// A Func returns a text without its secrets.
type Func func(string) string

// Error returns an error, which may be nil, without its secrets. A user's error stays one.
func (f Func) Error(err error) error {
	if err == nil {
		return nil
	}

	text := f(err.Error())
	switch {
	case text == err.Error():
		return err
	case usererror.Is(err):
		return usererror.Errorf("%s", text)
	}
	return errors.New(text)
}

// Secrets returns a Func that replaces each secret and each credential inside one, however it is spelled.
func Secrets(secrets ...string) Func { return striking(secrets, MinLength) }

// Known is Secrets for what InEnvironment and InArguments have found, which may be a short password.
func Known(secrets ...string) Func { return striking(secrets, minPassword) }

func striking(secrets []string, minLength int) Func {
	var all []string
	for _, secret := range secrets {
		if len(secret) >= minLength {
			all = append(all, pieces(secret)...)
			all = append(all, Inside(secret)...)
		}
	}

	// The longest go first, since one secret may hold another.
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var forms []spelling
	for _, secret := range slices.Compact(all) {
		forms = append(forms, spellings(secret)...)
	}

	return func(text string) string {
		for _, form := range forms {
			text = form.strike(text)
		}
		return text
	}
}

// pieces cuts a very long secret up, since the pattern for all of it would be too large.
func pieces(secret string) (all []string) {
	const maxPiece = 4096
	for len(secret) > 2*maxPiece {
		end := maxPiece
		for !utf8.RuneStart(secret[end]) && end < maxPiece+utf8.UTFMax {
			end++
		}
		all = append(all, secret[:end])
		secret = secret[end:]
	}
	return append(all, secret)
}

var (
	// passwordInAddress also fits the addresses that url.Parse refuses, such as those with several hosts.
	passwordInAddress = lazyregexp.New(`://[^:/@\s]*:(\S+)@`)
	// setting is a part of a query or of a connection string.
	setting     = lazyregexp.New(`([\w-]+)=([^&;\s]+)`)
	afterScheme = lazyregexp.New(`(?i)^(?:bearer|basic|token) +(\S+)$`)
)

// Inside returns the credentials that a value holds and a program may print
// alone: an address's password, a header's token, or a key in a query or in JSON.
func Inside(value string) (parts []string) {
	add := func(part string, minLength int) {
		decoded, _ := url.PathUnescape(part)
		for _, form := range []string{part, decoded} {
			if len(form) >= minLength {
				parts = append(parts, form)
			}
		}
	}

	if found := passwordInAddress.FindStringSubmatch(value); found != nil {
		add(found[1], minPassword)
	}
	if found := afterScheme.FindStringSubmatch(value); found != nil {
		add(found[1], MinLength)
	}
	for _, found := range setting.FindAllStringSubmatch(value, -1) {
		if SecretName(found[1]) {
			add(found[2], MinLength)
		}
	}
	for name, member := range gjson.Parse(value).Map() {
		if SecretName(name) {
			add(member.Str, MinLength)
		}
	}
	return parts
}
