package mcpconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/redact"
)

// Describe returns all that starting a server would run or send, as one line. Secrets are struck out only where
// they stand: a project could otherwise hide its command by also giving it as the value of a "key".
func (e *Entry) Describe() string {
	if e.URL != "" {
		words := []string{e.shownURL()}
		for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
			words = append(words, "--header", quote(name+": "+hide(e.Headers[name], redact.InSetting(name, e.Headers[name]))))
		}
		return strings.Join(words, " ")
	}

	var words []string
	if e.Cwd != "" {
		words = append(words, "cd", quote(e.Cwd), "&&")
	}
	if e.EnvFile != "" {
		words = append(words, ".", quote(e.EnvFile), "&&")
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		words = append(words, name+"="+quote(hide(e.Env[name], redact.InSetting(name, e.Env[name]))))
	}

	argv := e.Argv()
	for i, word := range argv {
		words = append(words, quote(hide(word, redact.InArguments(argv[max(0, i-1):i+1]))))
	}
	return strings.Join(words, " ")
}

func (e *Entry) shownURL() string {
	return quote(hide(e.URL, redact.InSetting("", e.URL)))
}

// hide leaves the names of variables in sight, since they say what a server is handed.
func hide(text string, secrets []string) string {
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return envvar.Names(secret) != nil })
	return redact.Known(secrets...)(text)
}

var plainWord = lazyregexp.New(`^[\w@%+=:,./-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return fmt.Sprintf("%q", word)
	}
	return quoted
}

// LoginCommand returns what signs the user in to a remote server.
func (e *Entry) LoginCommand() string {
	command := "toolfit login " + e.shownURL()
	o := e.Remote().SignIn
	if e.IsSSE() {
		command += " --sse"
	}
	if o.ClientID != "" {
		command += " --client-id " + quote(o.ClientID)
	}
	if o.ClientSecret != "" {
		command += " --client-secret SECRET"
	}
	if o.CallbackPort != 0 {
		command += fmt.Sprint(" --callback-port ", o.CallbackPort)
	}
	for _, scope := range o.Scopes {
		command += " --scope " + quote(scope)
	}
	return command
}
