package mcpcli

import (
	"encoding/json"
	"strings"
	"testing"

	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

const noteSchema = `{"type":"object","required":["noteTitle"],"$defs":{"Tag":{"type":"object","required":["name"],
	"properties":{"name":{"type":"string"},"parent":{"$ref":"#/$defs/Tag"}}}},"properties":{
	"noteTitle":{"type":"string"},"pinned":{"type":"boolean"},"size":{"anyOf":[{"type":"integer"},{"type":"null"}]},
	"tags":{"type":"array","items":{"$ref":"#/$defs/Tag"}},"colour":{"type":"string","enum":["red","blue"]},"help":{"type":"string"}}}`

func TestCommandLines(t *testing.T) {
	tools := Tools{"add_note": json.RawMessage(noteSchema), "addNote": nil, "add-note-2": nil}
	for arguments, want := range map[string]string{
		`{"noteTitle":"Lisbon"}`:     `--note-title Lisbon`,
		`{"noteTitle":"it's $HOME"}`: `--note-title 'it'\''s $HOME'`,
		`{"noteTitle":"-rf"}`:        `--note-title=-rf`,
		`{"noteTitle":""}`:           `--note-title ''`,
		`{"pinned":true,"size":3}`:   `--pinned --size 3`,
		`{"tags":[{"name":"a"}]}`:    `--tags '[{"name":"a"}]'`,
		`{"pinned":false}`:           `--stdin <<< '{"pinned":false}'`,
		`{"size":null}`:              `--stdin <<< '{"size":null}'`,
		`{"noteTitle":3}`:            `--stdin <<< '{"noteTitle":3}'`,
		`{"help":"x"}`:               `--stdin <<< '{"help":"x"}'`,
		`{"other":1}`:                `--stdin <<< '{"other":1}'`,
	} {
		Equal(t, arguments, tools.CommandLine("notes", "add_note", json.RawMessage(arguments)), "notes add-note-3 "+want)
	}
	Equal(t, "the first of the same name", tools.CommandLine("notes", "addNote", nil), "notes add-note")
}

func TestTheSkillShowsTheShapesThatHelpLeavesOut(t *testing.T) {
	skill := Skill("notes", "Ask first.", []transcript.Tool{
		{Name: "add_note", Description: "Keep a note.\nIt lasts. Really.", Schema: json.RawMessage(noteSchema)},
	})
	Contains(t, skill, "name: notes\n", "to: add note.", "\nAsk first.\n",
		"- `notes add-note --note-title STRING [--pinned] [--size INTEGER] [--tags '[{\"name\": string, \"parent\"?: ...}]'] "+
			"[--colour 'red|blue']` Keep a note.\n")
}

func TestOnlyHarmlessOptionsMayStandBeforeATool(t *testing.T) {
	for line, want := range map[string]string{
		"add-note --env x --mcp y":   "",
		"--list --verbose":           "",
		"--head 3 list-notes":        "",
		"--search=x":                 "",
		"--mcp-stdio sh":             "--mcp-stdio",
		"--mcp-s=sh":                 "--mcp-s",
		"--list --mcp-stdio sh":      "--mcp-stdio",
		"--search x --spec URL":      "--spec",
		"--search --session-start x": "--session-start",
	} {
		Equal(t, line, refusedOption(strings.Fields(line)), want)
	}
}
