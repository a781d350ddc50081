package transcript

import (
	"slices"
	"strings"
)

// Usage counts tokens by the price that they are billed at. Input never
// includes cached tokens, whatever the provider's own habit.
type Usage struct {
	Input      int64 `json:"input"`
	CacheWrite int64 `json:"cache_write"`
	CacheRead  int64 `json:"cache_read"`
	Output     int64 `json:"output"`
	// CacheWriteHour is the part of CacheWrite that is kept for an hour.
	CacheWriteHour int64 `json:"cache_write_1h,omitempty"`
}

// Context is all that the model read.
func (u Usage) Context() int64 { return u.Input + u.CacheWrite + u.CacheRead }

// Total is all that the model read and wrote.
func (u Usage) Total() int64 { return u.Context() + u.Output }

// Add adds v to u.
func (u *Usage) Add(v Usage) {
	u.Input += v.Input
	u.CacheWrite += v.CacheWrite
	u.CacheRead += v.CacheRead
	u.Output += v.Output
	u.CacheWriteHour += v.CacheWriteHour
}

// Metrics is one request's Usage as ATIF counts it: cached tokens inside the prompt's.
type Metrics struct {
	Prompt     int64      `json:"prompt_tokens"`
	Completion int64      `json:"completion_tokens"`
	Cached     int64      `json:"cached_tokens"`
	Extra      CacheExtra `json:"extra,omitzero"`
}

// CacheExtra holds cache writes, under the names that Anthropic gives them.
type CacheExtra struct {
	Write     int64 `json:"cache_creation_input_tokens,omitempty"`
	WriteHour int64 `json:"ephemeral_1h_input_tokens,omitempty"`
}

// Final is the sum of a transcript's Metrics.
type Final struct {
	Prompt     int64      `json:"total_prompt_tokens"`
	Completion int64      `json:"total_completion_tokens"`
	Cached     int64      `json:"total_cached_tokens"`
	Extra      CacheExtra `json:"extra,omitzero"`
}

// Metrics converts u for storing.
func (u Usage) Metrics() Metrics {
	return Metrics{
		Prompt:     u.Context(),
		Completion: u.Output,
		Cached:     u.CacheRead,
		Extra:      CacheExtra{Write: u.CacheWrite, WriteHour: u.CacheWriteHour},
	}
}

// Usage converts m back.
func (m Metrics) Usage() Usage {
	return Usage{
		Input:          m.Prompt - m.Cached - m.Extra.Write,
		CacheWrite:     m.Extra.Write,
		CacheRead:      m.Cached,
		Output:         m.Completion,
		CacheWriteHour: m.Extra.WriteHour,
	}
}

// Terms are all that decides a reply's bill besides its Usage. The zero value is the standard price.
type Terms struct {
	Tier   string           `json:"tier,omitempty"`   // a speed or service tier
	Region string           `json:"region,omitempty"` // that the request was kept inside
	Uses   map[string]int64 `json:"uses,omitempty"`   // of the provider's own tools, by name
	Nested []Nested         `json:"nested,omitempty"`
	// Unread names what the provider has told of and we cannot count.
	Unread []string `json:"unread,omitempty"`
}

// Nested is what another model used inside a reply. The reply's own Usage leaves it out.
type Nested struct {
	Model string `json:"model"`
	Usage Usage  `json:"usage"`
}

// standardTiers are the providers' names for no special tier.
var standardTiers = []string{"", "auto", "default", "standard", "on_demand"}

// SetTier takes a provider's name for a speed or service tier.
func (t *Terms) SetTier(name string) {
	if !slices.Contains(standardTiers, name) {
		t.Tier = strings.Clone(name)
	}
}

// SetUses notes how often one of the provider's own tools was used.
func (t *Terms) SetUses(tool string, count int64) {
	if count == 0 {
		return
	}
	if t.Uses == nil {
		t.Uses = map[string]int64{}
	}
	t.Uses[tool] = count
}
