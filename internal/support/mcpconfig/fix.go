package mcpconfig

import (
	"path/filepath"
	"strings"
)

// A Fix is a change to how a server is offered, which profile may advise.
type Fix struct {
	Relay    bool
	Limit    int // for the relay, in bytes; 0 for its own
	Tools    []string
	OnDemand bool
}

// IsZero reports whether it changes nothing.
func (f Fix) IsZero() bool { return !f.Relay && f.Tools == nil && !f.OnDemand }

// IsRelayed reports whether toolfit's relay already stands in front of the server.
func (e *Entry) IsRelayed() bool {
	return strings.TrimSuffix(filepath.Base(e.Command), ".exe") == "toolfit" && len(e.Args) > 0 && e.Args[0] == "relay"
}
