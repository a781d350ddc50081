package experiment

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"toolfit/internal/model/offer"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/yamlfile"
)

// A Server is an entry of a client's configuration. Once it is loaded, it has no Synonyms.
type Server struct {
	mcpconfig.Entry    `json:",inline"`
	mcpconfig.Synonyms `json:",inline"`
	Relay              *Relay   `json:"relay,omitempty" jsonschema:"Put toolfit relay in front of it: true, or the relay's options."`
	Via                []string `json:"via,omitempty" jsonschema:"A program to put in front of it, with its arguments. A command that starts the server is added to them."`
	CLI                string   `json:"cli,omitempty" jsonschema:"Offer it as a shell command of this name, through mcp2cli, and not as MCP tools."`
}

// A Relay is written as true, or as its options.
type Relay struct {
	Dir   string           `json:"dir,omitempty" jsonschema:"Its folder, in the work folder. The default is the work folder itself."`
	Limit int              `json:"limit,omitempty" jsonschema:"Save a result of more bytes than this. The default is 8000."`
	Max   int              `json:"max,omitempty" jsonschema:"Refuse a message or a file of more megabytes than this. The default is 256."`
	Tools yamlfile.Strings `json:"tools,omitempty" jsonschema:"Offer only these tools."`

	off bool // it was written as false
}

// relayOptions is a Relay without its methods.
type relayOptions Relay

// UnmarshalYAML accepts a flag or keys.
func (r *Relay) UnmarshalYAML(decode func(any) error) error {
	var on bool
	if decode(&on) == nil {
		r.off = !on
		return nil
	}
	return decode((*relayOptions)(r))
}

// UnmarshalJSON reads what MarshalJSON writes.
func (r *Relay) UnmarshalJSON(data []byte) error {
	return r.UnmarshalYAML(func(into any) error { return json.Unmarshal(data, into) })
}

// MarshalJSON writes one with no options as true, which is what the fingerprints of stored runs were made from.
func (r *Relay) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal((*relayOptions)(r))
	if string(data) == "{}" {
		return []byte("true"), nil
	}
	return data, err
}

// HasFront reports whether a program stands between the agent and the server.
func (s *Server) HasFront() bool { return s.RelayFlags("") != nil || len(s.Via) > 0 }

// Bare returns the server without anything in front of it.
func (s *Server) Bare() *Server {
	bare := &Server{Entry: s.Entry}
	bare.IncludeTools = nil
	bare.ExcludeTools = nil
	return bare
}

// RelayFlags returns those of the relay that stands in front of the server, or nil if none does.
// A relay is also what leaves out the tools that an entry excludes, whatever the agent.
func (s *Server) RelayFlags(work string) (flags []string) {
	filter := s.Entry
	switch {
	case s.Relay != nil:
		flags = s.Relay.flags(work)
		if s.Relay.Tools != nil {
			filter.IncludeTools = s.Relay.Tools
		}
	case len(s.IncludeTools)+len(s.ExcludeTools) > 0:
		flags = []string{"--filter-only"}
	}

	for _, tool := range filter.IncludeTools {
		flags = append(flags, "--tool="+tool)
		if !s.Offers(tool) {
			flags = append(flags, "--exclude-tool="+tool)
		}
	}
	for _, tool := range s.ExcludeTools {
		flags = append(flags, "--exclude-tool="+tool)
	}
	return flags
}

func (r *Relay) flags(work string) []string {
	flags := []string{"--dir", filepath.Join(work, r.Dir)}
	if r.Limit != 0 {
		flags = append(flags, "--limit", strconv.Itoa(r.Limit))
	}
	if r.Max != 0 {
		flags = append(flags, "--max", strconv.Itoa(r.Max))
	}
	return flags
}

// checkServers also brings each entry into one form, and gives it a name that can be part of a tool's.
func (e *Experiment) checkServers(a *Arm) error {
	written := a.MCP
	a.MCP = nil
	for _, name := range slices.Sorted(maps.Keys(written)) {
		s := written[name]
		key := a.Key("mcp", name)
		if s == nil {
			s = new(Server)
		}
		s.Absorb(s.Synonyms)
		s.Synonyms = mcpconfig.Synonyms{}
		if s.Relay != nil && s.Relay.off {
			s.Relay = nil
		}

		plain := offer.ServerName(name)
		err := s.Check()
		switch {
		case s.Disabled:
			continue
		case err != nil:
			return e.At(key, "%v", err)
		case plain == "" || a.MCP[plain] != nil:
			return e.At(key, "in the names of tools this server would be %q, which is empty or taken; rename it", plain)
		case s.Relay != nil && (s.Relay.Limit < 0 || s.Relay.Max < 0):
			return e.At(append(key, "relay"), "limit and max must be above 0")
		case s.Relay != nil && s.Relay.Dir != "" && !filepath.IsLocal(s.Relay.Dir):
			return e.At(append(key, "relay", "dir"), "name a folder in the work folder, like data")
		case s.CLI != "" && (a.Shell == nil || !slices.Contains(a.Shell.Allow, s.CLI)):
			return e.At(append(key, "cli"), "the arm's shell must allow this command; add to the arm: shell: {allow: [%s]}", s.CLI)
		case s.CLI != "" && slices.Contains(a.Commands(), s.CLI):
			return e.At(append(key, "cli"), "another server has the command %s; rename one", s.CLI)
		}

		if a.MCP == nil {
			a.MCP = map[string]*Server{}
		}
		a.MCP[plain] = s
	}
	return nil
}
