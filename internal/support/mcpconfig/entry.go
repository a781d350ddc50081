// Package mcpconfig reads MCP servers' entries as the clients have them: Claude Code,
// Claude Desktop, Cursor, VS Code, Codex and Gemini CLI.
package mcpconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"toolfit/internal/support/mcphttp"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/signin"
)

// An Entry says how to reach a server. Its texts may have variables, as the package envvar writes them.
type Entry struct {
	Type         string            `json:"type,omitempty" jsonschema:"stdio, http or sse. It can be left out unless it is sse."`
	Command      string            `json:"command,omitempty" jsonschema:"The program of a stdio server. npx and uvx work too."`
	Args         []string          `json:"args,omitempty" jsonschema:"Its arguments."`
	Env          map[string]string `json:"env,omitempty" jsonschema:"Its variables. The agent cannot read them."`
	URL          string            `json:"url,omitempty" jsonschema:"The address of an HTTP server."`
	Headers      map[string]string `json:"headers,omitempty" jsonschema:"Headers for it. The agent cannot read them."`
	Cwd          string            `json:"cwd,omitempty" jsonschema:"The folder to start the program in."`
	EnvFile      string            `json:"envFile,omitempty" jsonschema:"A file with further variables, as NAME=VALUE."`
	IncludeTools []string          `json:"includeTools,omitempty" jsonschema:"Offer only these tools."`
	ExcludeTools []string          `json:"excludeTools,omitempty" jsonschema:"Do not offer these tools."`
	Disabled     bool              `json:"disabled,omitempty" jsonschema:"Leave the server out."`
	OAuth        *OAuth            `json:"oauth,omitempty" jsonschema:"A client that was registered by hand."`
}

// OAuth holds the settings of a sign-in.
type OAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	CallbackPort int    `json:"callbackPort,omitempty"`
	Scopes       any    `json:"scopes,omitempty"` // a list, or one text with spaces

	CodexClientID string `json:"client_id,omitempty"`
	Enabled       any    `json:"enabled,omitempty"`
}

// Synonyms are the keys by which some clients say what an Entry says, and those that only a client has a use for.
type Synonyms struct {
	HTTPURL        string            `json:"httpUrl,omitempty"`
	ServerURL      string            `json:"serverUrl,omitempty"`
	HTTPHeaders    map[string]string `json:"http_headers,omitempty"`
	EnvHTTPHeaders map[string]string `json:"env_http_headers,omitempty"`
	BearerVariable string            `json:"bearer_token_env_var,omitempty"`
	EnvVars        []any             `json:"env_vars,omitempty"` // names, or tables with a name
	EnabledTools   []string          `json:"enabled_tools,omitempty"`
	DisabledTools  []string          `json:"disabled_tools,omitempty"`
	Enabled        *bool             `json:"enabled,omitempty"`

	Description    any `json:"description,omitempty"`
	Timeout        any `json:"timeout,omitempty"`
	StartupTimeout any `json:"startup_timeout_sec,omitempty"`
	StartupMillis  any `json:"startup_timeout_ms,omitempty"`
	ToolTimeout    any `json:"tool_timeout_sec,omitempty"`
	Required       any `json:"required,omitempty"`
	Trust          any `json:"trust,omitempty"`
	AutoApprove    any `json:"autoApprove,omitempty"`
	AlwaysAllow    any `json:"alwaysAllow,omitempty"`
	AlwaysLoad     any `json:"alwaysLoad,omitempty"`
	TransportType  any `json:"transportType,omitempty"`
	Gallery        any `json:"gallery,omitempty"`
	Version        any `json:"version,omitempty"`
	Dev            any `json:"dev,omitempty"`
}

// Absorb adds what synonyms say.
func (e *Entry) Absorb(s Synonyms) {
	e.URL = cmp.Or(s.HTTPURL, e.URL, s.ServerURL)
	e.IncludeTools = append(e.IncludeTools, s.EnabledTools...)
	e.ExcludeTools = append(e.ExcludeTools, s.DisabledTools...)
	e.Disabled = e.Disabled || s.Enabled != nil && !*s.Enabled

	for name, value := range s.HTTPHeaders {
		setDefault(&e.Headers, name, value)
	}
	for name, variable := range s.EnvHTTPHeaders {
		setDefault(&e.Headers, name, "${"+variable+":-}")
	}
	if s.BearerVariable != "" {
		setDefault(&e.Headers, "Authorization", "Bearer ${"+s.BearerVariable+"}")
	}
	for _, variable := range s.EnvVars {
		if table, ok := variable.(map[string]any); ok {
			variable = table["name"]
		}
		setDefault(&e.Env, fmt.Sprint(variable), fmt.Sprintf("${%v:-}", variable))
	}
}

func setDefault(settings *map[string]string, name, value string) {
	if *settings == nil {
		*settings = map[string]string{}
	}
	if _, isSet := (*settings)[name]; !isSet {
		(*settings)[name] = value
	}
}

// Check returns what is wrong with an entry's shape.
func (e *Entry) Check() error {
	if (e.Command == "") == (e.URL == "") {
		return errors.New("a server has either a command or a url")
	}

	if e.Command != "" {
		if cmp.Or(e.Type, "stdio") != "stdio" || len(e.Headers) > 0 {
			return errors.New("a server with a command is of type stdio, and takes env, not headers")
		}
		return nil
	}

	isHTTP := slices.Contains([]string{"", "http", "streamable-http", "streamableHttp"}, e.Type) || e.IsSSE()
	if !isHTTP || len(e.Env) > 0 || len(e.Args) > 0 {
		return errors.New("a server with a url is of type http or sse, and takes headers, not env or args")
	}
	return nil
}

// IsSSE reports whether a server is said to speak the older of the two transports over HTTP.
func (e *Entry) IsSSE() bool { return e.Type == "sse" }

// Argv returns a stdio server's command line.
func (e *Entry) Argv() []string { return append([]string{e.Command}, e.Args...) }

// Offers reports whether the entry lets a client offer one of the server's tools.
func (e *Entry) Offers(tool string) bool {
	isIncluded := len(e.IncludeTools) == 0 || slices.Contains(e.IncludeTools, tool)
	return isIncluded && !slices.Contains(e.ExcludeTools, tool)
}

// Remote returns the way to a server with a URL, once its variables are filled in. It never opens the browser.
func (e *Entry) Remote() mcphttp.Server {
	server := mcphttp.Server{URL: e.URL, SSE: e.IsSSE(), Header: http.Header{}}
	for name, value := range e.Headers {
		if value != "" {
			server.Header.Set(name, value)
		}
	}
	if e.OAuth == nil {
		return server
	}

	server.SignIn = signin.Options{
		ClientID:     cmp.Or(e.OAuth.ClientID, e.OAuth.CodexClientID),
		ClientSecret: e.OAuth.ClientSecret,
		CallbackPort: e.OAuth.CallbackPort,
	}
	if e.OAuth.Scopes != nil {
		server.SignIn.Scopes = strings.Fields(strings.Trim(fmt.Sprint(e.OAuth.Scopes), "[]"))
	}
	return server
}

// Secrets returns the credentials that an entry holds, and those of its stored sign-in.
func (e *Entry) Secrets() []string {
	secrets := redact.InArguments(append(e.Argv(), e.URL))
	for _, settings := range []map[string]string{e.Env, e.Headers} {
		for name, value := range settings {
			secrets = append(secrets, redact.InSetting(name, value)...)
		}
	}
	if e.URL != "" {
		secrets = slices.Concat(secrets, signin.Secrets(e.URL), []string{e.Remote().SignIn.ClientSecret})
	}
	return secrets
}

// Map returns a copy in which each text that may have variables is changed.
func (e Entry) Map(change func(string) string) Entry {
	e.Args = slices.Clone(e.Args)
	e.Env = maps.Clone(e.Env)
	e.Headers = maps.Clone(e.Headers)

	texts := []*string{&e.Command, &e.URL, &e.Cwd, &e.EnvFile}
	if e.OAuth != nil {
		e.OAuth = new(*e.OAuth)
		texts = append(texts, &e.OAuth.ClientID, &e.OAuth.ClientSecret)
	}
	for i := range e.Args {
		texts = append(texts, &e.Args[i])
	}

	for _, text := range texts {
		*text = change(*text)
	}
	for _, settings := range []map[string]string{e.Env, e.Headers} {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			settings[name] = change(settings[name])
		}
	}
	return e
}
