package inspect

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/model/offer"
	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
)

type usage = transcript.Usage

// Format is the version of a report in JSON, which --against reads.
const Format = 1

// A Report is all that was found.
type Report struct {
	Format int `json:"format"`
	// Estimated is always set: the counts are a local tokenizer's, and not a provider's.
	Estimated bool      `json:"estimated"`
	Session   Session   `json:"session"`
	Files     []string  `json:"files"`
	Totals    []*Total  `json:"totals"`
	Servers   []*Server `json:"servers"`
	Skills    []*Skill  `json:"skills"`
	Findings  []Finding `json:"findings"`

	Instructions []InstructionFile `json:"instructions,omitempty"`
	Changes      *Changes          `json:"changes,omitempty"`
}

// A Cost is what something adds to every request, and so to a session.
type Cost struct {
	Tokens  int64   `json:"tokens"`
	Share   float64 `json:"window_share"`
	Dollars float64 `json:"dollars"`
	// These are for a client that sends only the names of tools until the model asks for one.
	OnDemandTokens  int64   `json:"on_demand_tokens"`
	OnDemandDollars float64 `json:"on_demand_dollars"`
}

// A Total is what one client sends. Those of different clients never meet in a request.
type Total struct {
	Client string `json:"client"` // "" for all that was named by its path
	Cost
	Servers int `json:"servers"`
	Skills  int `json:"skills"`
	// Unmeasured names the servers that are left out, since they did not start.
	Unmeasured []string `json:"unmeasured,omitempty"`
}

// A Status says whether a server's tools are known.
type Status string

// The statuses.
const (
	Listed      Status = "listed"
	Failed      Status = "failed"
	NeedsSignIn Status = "needs_sign_in"
	NotApproved Status = "not_approved"
)

// A Server is one entry, which several clients may have.
type Server struct {
	Name string `json:"name"`
	Cost
	Status  Status   `json:"status" redact:"keep"`
	Clients []string `json:"clients,omitempty"`
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
	Command string   `json:"command"`

	// Packages has the version that each of a launcher's was resolved to.
	Packages map[string]string `json:"packages,omitempty"`
	Version  string            `json:"version,omitempty"`
	Protocol string            `json:"protocol,omitempty"`

	InstructionTokens int64   `json:"instruction_tokens"`
	Tools             []*Tool `json:"tools"`

	failure failure
}

// A Tool is one of a server's.
type Tool struct {
	Name string `json:"name"`
	Cost
	Description  string               `json:"description"`
	InputSchema  json.RawMessage      `json:"input_schema"`
	OutputSchema json.RawMessage      `json:"output_schema,omitempty"`
	Hints        *mcp.ToolAnnotations `json:"hints,omitempty"`
}

// A Skill is always loaded on demand: its name and description are in every request, and its body only once it is used.
type Skill struct {
	Name string `json:"name"`
	Cost
	// These are for a session that has the body too, from its start.
	LoadedTokens  int64   `json:"loaded_tokens"`
	LoadedDollars float64 `json:"loaded_dollars"`

	Clients     []string `json:"clients,omitempty"`
	Dir         string   `json:"dir"`
	Description string   `json:"description"`

	flaws    []flaw
	unusable bool
}

func newReport(found *inventory, listings []listing, skills []*Skill, session Session) *Report {
	r := &Report{Format: Format, Estimated: true, Session: session, Files: found.files, Servers: []*Server{}, Skills: skills}
	r.Instructions = countInstructions(found.instructions)
	for i, entry := range found.servers {
		r.Servers = append(r.Servers, newServer(entry, listings[i], session))
	}

	slices.SortStableFunc(r.Servers, func(a, b *Server) int { return cmp.Compare(b.Tokens, a.Tokens) })
	slices.SortStableFunc(r.Skills, func(a, b *Skill) int { return cmp.Compare(b.Tokens, a.Tokens) })
	for _, client := range found.clients {
		if total := r.total(client); total.Servers+total.Skills > 0 {
			r.Totals = append(r.Totals, total)
		}
	}
	return r
}

func newServer(entry *configured, l listing, session Session) *Server {
	s := &Server{
		Name:     entry.Name,
		Status:   l.status,
		Clients:  entry.clients,
		File:     entry.File,
		Line:     entry.Line,
		Command:  l.strike(entry.Describe()),
		Packages: l.packages,
		Version:  l.version,
		Protocol: l.protocol,
		Tools:    []*Tool{},
		failure:  l.failure,
	}
	if l.status == NotApproved {
		s.Command = entry.Describe()
	}

	name := offer.ServerName(entry.Name)
	s.InstructionTokens = tokens.Count(offer.Instructions(name, l.instructions))
	atOnce := s.InstructionTokens
	onDemand := s.InstructionTokens
	taken := map[string]bool{}
	for _, tool := range l.tools {
		own := transcript.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.InputSchema}
		offered := offer.ServerTool(name, own, func(name string) bool { return taken[name] })
		taken[offered.Name] = true

		tool.Cost = session.cost(tokens.Count(offered.Text()), tokens.Count(offer.NameSeparator+offered.Name))
		atOnce += tool.Tokens
		onDemand += tool.OnDemandTokens
		l.strike.Within(tool)
		s.Tools = append(s.Tools, tool)
	}

	s.Cost = session.cost(atOnce, onDemand)
	slices.SortStableFunc(s.Tools, func(a, b *Tool) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return s
}

// serves reports whether a client has something. What was named by its path has no clients, and goes with the total that has none.
func serves(clients []string, client string) bool {
	return slices.Contains(clients, client) || client == "" && clients == nil
}

// together reports whether two things can be in one request.
func together(a, b []string) bool {
	return a == nil && b == nil || slices.ContainsFunc(a, func(client string) bool { return serves(b, client) })
}

func (r *Report) total(client string) *Total {
	t := &Total{Client: client}
	var atOnce, onDemand int64
	for _, s := range r.Servers {
		if !serves(s.Clients, client) {
			continue
		}

		t.Servers++
		atOnce += s.Tokens
		onDemand += s.OnDemandTokens
		if s.Status != Listed {
			t.Unmeasured = append(t.Unmeasured, s.Name)
		}
	}

	for _, s := range r.Skills {
		if serves(s.Clients, client) {
			t.Skills++
			atOnce += s.Tokens
			onDemand += s.OnDemandTokens
		}
	}
	t.Cost = r.Session.cost(atOnce, onDemand)
	return t
}
