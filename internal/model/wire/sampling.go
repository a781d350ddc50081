package wire

import (
	"fmt"
	"strings"

	"github.com/tidwall/sjson"
)

// Sampling holds the settings that the gateway writes into every request, so
// that they are the same with any agent and protocol. What is not set is left
// to the agent and the provider.
type Sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	Effort      string   `json:"effort,omitempty"`
	OutputLimit int64    `json:"output_limit,omitempty"` // the most tokens of one reply
}

func (s Sampling) String() string {
	var parts []string
	if s.Temperature != nil {
		parts = append(parts, fmt.Sprintf("temperature %g", *s.Temperature))
	}
	if s.TopP != nil {
		parts = append(parts, fmt.Sprintf("top_p %g", *s.TopP))
	}
	if s.Effort != "" {
		parts = append(parts, "effort "+s.Effort)
	}
	if s.OutputLimit > 0 {
		parts = append(parts, fmt.Sprintf("at most %d tokens a reply", s.OutputLimit))
	}
	return strings.Join(parts, ", ")
}

// Amend returns a request's body with the sampling settings, and with a stream
// asked for its usage where it must be. All other bytes stay as they were.
func (p Provider) Amend(body []byte, stream bool, sampling Sampling) ([]byte, error) {
	type field struct {
		path  string
		value any
	}
	var fields []field
	if sampling.Temperature != nil {
		fields = append(fields, field{"temperature", *sampling.Temperature})
	}
	if sampling.TopP != nil {
		fields = append(fields, field{"top_p", *sampling.TopP})
	}
	if sampling.Effort != "" {
		fields = append(fields, field{p.EffortField, sampling.Effort})
	}
	if sampling.OutputLimit > 0 {
		fields = append(fields, field{p.OutputLimitField, sampling.OutputLimit})
	}
	if stream && p.StreamUsageField != "" {
		fields = append(fields, field{p.StreamUsageField, true})
	}

	for _, f := range fields {
		var err error
		if body, err = sjson.SetBytes(body, f.path, f.value); err != nil {
			return nil, fmt.Errorf("set %s in the agent's request: %w", f.path, err)
		}
	}
	return body, nil
}

// MaxTemperature is the most that any of the model APIs takes.
const MaxTemperature = 2

// IsTemperature reports whether some model API takes the value. None takes NaN.
func IsTemperature(value float64) bool { return value >= 0 && value <= MaxTemperature }

// Efforts are those that any of the model APIs takes.
var Efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
