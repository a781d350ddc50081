// Package target talks to one tenancy, by REST or through its MCP server, and
// turns what it lists into objects that a plan can be made from.
package target

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"toolfit/internal/support/duration"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// Format is the version of target files. One that names none has format 1.
const Format = 1

// Times are how long packctl waits for a target.
type Times struct {
	Timeout time.Duration // for one request
	Settle  time.Duration // for a write whose reply was lost to show, before it is sent again
	Lease   time.Duration // for a writer to renew its lease, before it counts as dead
}

// defaultTimes hold unless the file says otherwise.
var defaultTimes = Times{Timeout: 2 * time.Minute, Settle: 6 * time.Second, Lease: time.Minute}

// The transports, as a target file names them.
const (
	transportREST = "rest"
	transportMCP  = "mcp"
)

// tokenPlaceholder stands for the token in a header or in an MCP server's environment.
const tokenPlaceholder = "{token}"

// A Target is a target file.
type Target struct {
	Format       int               `json:"format"`
	Name         string            `json:"name"`
	URL          string            `json:"url"`
	Token        string            `json:"token"`
	TokenEnv     string            `json:"token_env"`
	TokenCommand yamlfile.Strings  `json:"token_command"`
	User         string            `json:"user"`
	Password     string            `json:"password"`
	PasswordEnv  string            `json:"password_env"`
	OAuth        *OAuth            `json:"oauth"`
	Platform     string            `json:"platform"` // for a status without a pack
	Production   *bool             `json:"production"`
	Vars         map[string]string `json:"vars"`
	Transport    string            `json:"transport"`
	MCP          Server            `json:"mcp"`
	Timeout      any               `json:"timeout"`
	Settle       any               `json:"settle"`
	Lease        any               `json:"lease"`

	File  string `json:"-"`
	Times Times  `json:"-"`
	// Network carries the HTTP requests, if it is set. A test can so serve a target in memory.
	Network http.RoundTripper `json:"-"`
}

// A Server says where the tenancy's MCP server is. A command can stand only
// here and never in a platform file, so a pack from someone else runs nothing.
type Server struct {
	URL     string            `json:"url"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// IsProduction is true unless the file says otherwise.
func (t *Target) IsProduction() bool { return t.Production == nil || *t.Production }

// ByMCP reports whether the transport is the platform's MCP server.
func (t *Target) ByMCP() bool { return t.Transport == transportMCP }

// Identity is all that makes the target this one. The token is no part of it.
// It enters each plan's hash, and names the target's journals.
func (t *Target) Identity() any {
	env := map[string]string{}
	for name, text := range t.MCP.Env {
		if t.Token != "" {
			text = strings.ReplaceAll(text, t.Token, tokenPlaceholder)
		}
		env[name] = text
	}
	return []any{t.URL, t.IsProduction(), t.Transport, t.MCP.URL, t.MCP.Command, t.MCP.Args, env}
}

// Load reads a target file.
func Load(file string) (*Target, error) {
	text, err := textfile.Read(file, textfile.SourceLimit)
	if err != nil {
		return nil, err
	}

	t := &Target{File: file, Times: defaultTimes}
	doc, err := yamlfile.Parse(file, text, t)
	if mistake, ok := errors.AsType[*usererror.Error](err); ok {
		hideQuotedValues(mistake, text)
	}
	if err != nil {
		return nil, err
	}

	t.Name = cmp.Or(t.Name, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	t.URL = strings.TrimRight(t.URL, "/")
	t.Transport = cmp.Or(strings.ToLower(t.Transport), transportREST)

	if err := t.readTimes(doc); err != nil {
		return nil, err
	}
	if err := t.check(doc); err != nil {
		return nil, err
	}
	if err := t.resolveCredentials(doc); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Target) readTimes(doc *yamlfile.Document) error {
	for _, setting := range []struct {
		key   string
		given any
		time  *time.Duration
	}{
		{"timeout", t.Timeout, &t.Times.Timeout},
		{"settle", t.Settle, &t.Times.Settle},
		{"lease", t.Lease, &t.Times.Lease},
	} {
		if setting.given == nil {
			continue
		}
		parsed, err := duration.Parse(setting.given)
		if err != nil {
			return doc.Errorf([]string{setting.key}, "write %s like 90s or 5m", setting.key)
		}
		*setting.time = parsed
	}
	return nil
}

// hideQuotedValues strikes out of a parser's message what it quotes from the faulty line, since that may be the token.
func hideQuotedValues(mistake *usererror.Error, text string) {
	const longestKey = 16 // a longer word before a colon may be a token that stands in the wrong place

	lines := strings.Split(text, "\n")
	line := lines[min(max(mistake.Line, 1), len(lines))-1]
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:"'*&!|>{}[],`, r) }

	// Each word is looked for once, so that a line of a million words takes no longer than reading it.
	words := strings.FieldsFunc(line, isSeparator)
	slices.Sort(words)

	var values []string
	for _, word := range slices.Compact(words) {
		isQuoted := len(word) >= redact.MinLength && strings.Contains(mistake.Message, word)
		if !isQuoted {
			continue
		}
		isKey := len(word) <= longestKey && strings.Contains(line, word+":")
		if !isKey {
			values = append(values, word)
		}
	}
	mistake.Message = redact.Secrets(values...)(mistake.Message)
}

// check returns the first mistake in the file's format, transport and addresses.
func (t *Target) check(doc *yamlfile.Document) error {
	const urlForm = "url must be like https://tenancy.example.com, with no password or query in it"

	namesServer := t.MCP.URL != "" || t.MCP.Command != ""
	usesURL := t.URL != "" || !namesServer
	switch {
	case t.Format > Format:
		return doc.Errorf([]string{"format"}, "format %d is from a newer packctl; upgrade this one", t.Format)
	case t.Transport != transportREST && t.Transport != transportMCP:
		return doc.Errorf([]string{"transport"}, "transport is rest or mcp")
	case namesServer && !t.ByMCP():
		return doc.Errorf([]string{"mcp"}, `add "transport: mcp", or remove this`)
	case t.MCP.URL != "" && t.MCP.Command != "":
		return doc.Errorf([]string{"mcp"}, "give a url or a command, not both")
	case t.MCP.URL != "" && !plainURL(t.MCP.URL):
		return doc.Errorf([]string{"mcp", "url"}, urlForm)
	case usesURL && !plainURL(t.URL):
		return doc.Errorf([]string{"url"}, urlForm)
	}
	return nil
}

func plainURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil {
		return false
	}
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Host != "" && u.User == nil && !strings.ContainsAny(text, "?#")
}
