package experiment

import (
	"encoding/json"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func loadServer(t *testing.T, more string) (*Server, error) {
	e, err := load(t, "format: 1\narms:\n  a:\n    mcp:\n      s: {command: run, "+more+"}\n", goodTask)
	if err != nil {
		return nil, err
	}
	return e.Order[0].MCP["s"], nil
}

func TestTheRelayInFrontOfAServer(t *testing.T) {
	for written, want := range map[string]string{
		"relay: false": "",
		"relay: true":  "--dir /work",
		"relay: {dir: data, limit: 500, max: 8, tools: [a, b]}": "--dir /work/data --limit 500 --max 8 --tool=a --tool=b",
		"relay: {tools: [a, b]}, includeTools: [a]":             "--dir /work --tool=a --tool=b --exclude-tool=b",
		"disabled_tools: [a]":                                   "--filter-only --exclude-tool=a",
	} {
		s, err := loadServer(t, written)
		Must(t, err)
		Equal(t, written, strings.Join(s.RelayFlags("/work"), " "), want)
	}

	for written, want := range map[string]string{"relay: {dir: ../up}": "in the work folder", "relay: {limt: 5}": `"limit"`} {
		_, err := loadServer(t, written)
		Fails(t, err, "experiment.yaml:5", want)
	}
}

// A stored run resumes only if its arm has the same fingerprint, which is made from this JSON.
func TestAnEntryOfFormat1KeepsItsJSON(t *testing.T) {
	s, err := loadServer(t, "relay: true, env: {A: b}, args: [x], type: stdio, autoApprove: []")
	Must(t, err)
	data, err := json.Marshal(s)
	Must(t, err)
	Equal(t, "the entry", string(data), `{"type":"stdio","command":"run","args":["x"],"env":{"A":"b"},"relay":true}`)
}
