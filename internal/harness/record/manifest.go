package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/modelserver"
	"toolfit/internal/model/price"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/phrase"
)

// A Manifest holds all that could change a run's results.
type Manifest struct {
	Format  int       `json:"format"`
	Toolfit string    `json:"toolfit"`
	Created time.Time `json:"created,omitzero"`

	Experiment       string `json:"experiment"`
	World            string `json:"world"`
	WorldFingerprint string `json:"world_fingerprint,omitempty"`
	Agent            Agent  `json:"agent"`
	Model            string `json:"model"`
	Scripted         bool   `json:"scripted"`
	// PricedAs is the model that the agent was told of. In a scripted run it is not Model.
	PricedAs  string       `json:"priced_as"`
	Price     *price.Price `json:"price"`
	PriceDate string       `json:"price_date"`
	// PriceFingerprint covers the whole price. A run that was stored without it is held to the four main rates.
	PriceFingerprint string `json:"price_fingerprint,omitempty"`

	Provider  string `json:"provider,omitempty"` // the host that served the model
	Seed      uint64 `json:"seed"`
	Solution  string `json:"solution,omitempty"`
	TokenCap  int64  `json:"token_cap"`
	Isolation string `json:"isolation"`

	// A run may have been stored without these.
	MemoryCapMB int64 `json:"memory_cap_mb,omitempty"`
	ProcessCap  int64 `json:"process_cap,omitempty"`
	DiskCapMB   int64 `json:"disk_cap_mb,omitempty"`

	// These are for a real model, and a run may have been stored without them.
	Server     *modelserver.Facts `json:"server,omitempty"` // nil for a hosted provider
	Window     int64              `json:"window,omitempty"`
	Sampling   wire.Sampling      `json:"sampling,omitzero"`
	RequestCap int                `json:"request_cap,omitempty"`
	RepeatCap  int                `json:"repeat_cap,omitempty"`

	Arms  []*Arm  `json:"arms"`
	Tasks []*Task `json:"tasks"`
	// Planned counts the trials that the latest start meant the folder to hold.
	Planned int    `json:"planned"`
	Shard   string `json:"shard,omitempty"`
	// Budget and Source are those of the latest start. Source is the experiment as the user named it.
	Budget float64 `json:"budget_usd,omitempty"`
	Source string  `json:"source,omitempty"`
	Rule   Rule    `json:"rule,omitzero"`
	// LeftOut is the same in the manifests of all drivers that started together.
	LeftOut []LeftOut `json:"left_out,omitempty"`
}

// Agent names the program that ran the loop.
type Agent struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Protocol string `json:"protocol"`
	Recipe   string `json:"recipe"` // its fingerprint
}

// An Arm is a surface as it was found.
type Arm struct {
	Name string `json:"name"`
	// Skipped says why an optional arm did not run, and Problem why another could not.
	Skipped string `json:"skipped,omitempty"`
	Problem string `json:"problem,omitempty"`

	Fingerprint string            `json:"fingerprint,omitempty"` // of its settings
	ToolSearch  bool              `json:"tool_search"`
	Enforced    bool              `json:"enforced"`
	Programs    map[string]string `json:"programs,omitempty"` // versions
	Skills      map[string]string `json:"skills,omitempty"`   // fingerprints
	Files       map[string]string `json:"files,omitempty"`    // fingerprints of the experiment's files that it runs
	// Code has a fingerprint of each program and script of the user's, with the sources around it. A run may have been stored without it.
	Code map[string]string `json:"code,omitempty"`
	// Servers are keyed by name. Where tasks' variables give one server several
	// catalogs, those of the later ones are keyed "name for task".
	Servers map[string]*Server `json:"servers,omitempty"`
	Context Context            `json:"context"`
}

// A Server is an MCP server's account of itself.
type Server struct {
	Name        string          `json:"name"`
	Version     string          `json:"version"`
	Protocol    string          `json:"protocol"`
	Fingerprint string          `json:"fingerprint"`
	Tools       map[string]Tool `json:"tools"`
	// Command is set if the model reaches the server through a command of that name.
	Command string `json:"command,omitempty"`
}

// A Tool is one entry of a catalog.
type Tool struct {
	Fingerprint string `json:"fingerprint"`
	Tokens      int64  `json:"tokens"`
}

// Context is the estimated size, in tokens, of what an arm puts into every request.
type Context struct {
	System  int64    `json:"system"`
	Schemas int64    `json:"schemas"`
	Skills  int64    `json:"skills"` // once they are loaded
	Offered []string `json:"offered"`
}

// Fixed is the size of what the first request holds besides the task.
func (c Context) Fixed() int64 { return c.System + c.Schemas }

// A Task is one that the run holds.
type Task struct {
	Name        string  `json:"name"`
	Fingerprint string  `json:"fingerprint"`
	Seconds     float64 `json:"timeout_seconds"`
	// Judges names the models that grade it.
	Judges []string `json:"judges,omitempty"`
}

// Arm returns the arm of that name, or nil.
func (m *Manifest) Arm(name string) *Arm {
	if i := slices.IndexFunc(m.Arms, func(a *Arm) bool { return a.Name == name }); i >= 0 {
		return m.Arms[i]
	}
	return nil
}

// Task returns the task of that name, or nil.
func (m *Manifest) Task(name string) *Task {
	if i := slices.IndexFunc(m.Tasks, func(t *Task) bool { return t.Name == name }); i >= 0 {
		return m.Tasks[i]
	}
	return nil
}

// IsWhole reports whether a manifest that was read has nothing null where a reader would trip.
func (m *Manifest) IsWhole() bool {
	lacksPart := func(a *Arm) bool { return a == nil || slices.Contains(slices.Collect(maps.Values(a.Servers)), nil) }
	if m == nil || m.Price != nil && (m.Price.Input == nil || m.Price.Output == nil) {
		return false
	}
	return !slices.Contains(m.Tasks, nil) && !slices.ContainsFunc(m.Arms, lacksPart)
}

// Ran reports whether the arm was found in working order.
func (a *Arm) Ran() bool { return a != nil && a.Skipped == "" && a.Problem == "" }

// Absorb adds the arms and tasks that only another manifest of the same run has.
func (m *Manifest) Absorb(other *Manifest) {
	for _, arm := range other.Arms {
		own := m.Arm(arm.Name)
		switch {
		case own == nil:
			m.Arms = append(m.Arms, arm)
		case !own.Ran():
			*own = *arm
		}
	}

	for _, task := range other.Tasks {
		if m.Task(task.Name) == nil {
			m.Tasks = append(m.Tasks, task)
		}
	}
}

// DescribeModel says in a sentence what a local server has told of its model.
func (m *Manifest) DescribeModel() string {
	const shortDigest = 12 // as Ollama shows it
	var facts []string
	if digest := strings.TrimPrefix(m.Server.Digest, "sha256:"); digest != "" {
		facts = append(facts, "digest "+digest[:min(len(digest), shortDigest)])
	}
	if m.Server.Quantisation != "" {
		facts = append(facts, "quantisation "+m.Server.Quantisation)
	}
	if m.Window > 0 {
		facts = append(facts, "a window of "+phrase.Count(m.Window, "token"))
	}

	sampling := m.Sampling
	if own, ok := m.Server.Defaults["temperature"]; ok && sampling.Temperature == nil {
		sampling.Temperature = &own
	}
	if text := sampling.String(); text != "" {
		facts = append(facts, text)
	}

	server := strings.TrimSpace(fmt.Sprint(m.Server.Kind, " ", m.Server.Version))
	return fmt.Sprintf("%s runs locally on %s: %s.", m.Model, server, strings.Join(facts, ", "))
}
