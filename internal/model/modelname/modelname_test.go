package modelname

import (
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"claude-sonnet-4-6", "anthropic/claude-4.6-sonnet", true},
		{"claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", true},
		{"claude-sonnet-4-5[1m]", "claude-sonnet-4-5@20250929", true},
		{"claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", true},
		{"GPT-5.5", "openai/gpt-5.5-2026-04-23", true},
		{"smollm2", "smollm2:latest", true},
		{"claude-sonnet-4-5", "claude-sonnet-5-4", false},
		{"claude-sonnet-5", "claude-sonnet-5-5", false},
		{"claude-opus-4-8", "claude-sonnet-4-8", false},
		{"gpt-5.4", "gpt-5.4-mini", false},
		{"qwen3:8b", "qwen3:4b", false},
	} {
		Equal(t, c.a+" and "+c.b, Same(c.a, c.b), c.same)
	}
}
