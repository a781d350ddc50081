package relay

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/suggest"
)

const queryDescription = `Read part of a large result that was saved to a file: by jq, by a regular expression, or by lines. ` +
	`Other tools take _disk, so that you need not type data. ` +
	`{"args":{"NAME":SOURCE}} fills an argument from a file (a.b for a nested one, * for all). ` +
	`{"each":SOURCE,"as":"NAME"} repeats the call for each item of a list (JSON, JSON Lines or CSV); ` +
	`without "as" an item is the arguments, and "start":N skips N. ` +
	`SOURCE is "PATH" or "PATH | JQ", under %s; a PATH with * is a list of files.`

const querySchema = `{"type":"object","properties":{"path":{"type":"string"},"jq":{"type":"string"},"pattern":{"type":"string"},` +
	`"lines":{"type":"string","description":"Like 10-40"},` +
	`"offset":{"type":"integer","description":"Go on from this byte of the answer"}},"required":["path"]}`

type toolDefinition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations json.RawMessage `json:"annotations"`
}

// list returns a page of the catalog as the client gets it.
func (r *relay) list(result gjson.Result) string {
	r.catalog.learn(result.Get("tools"))

	var tools []string
	for _, tool := range result.Get("tools").ForEach {
		if r.offers(tool.Get("name").Str) {
			tools = append(tools, r.widen(tool))
		}
	}

	isLastPage := result.Get("nextCursor").Str == ""
	if isLastPage && !r.FilterOnly {
		tools = append(tools, encode(toolDefinition{
			Name:        r.catalog.queryName(),
			Description: fmt.Sprintf(queryDescription, r.disk.dir),
			InputSchema: json.RawMessage(querySchema),
			Annotations: json.RawMessage(`{"readOnlyHint":true,"openWorldHint":false}`),
		}))
		r.warnOfUnknownTools()
	}
	return setMember(result.Raw, "tools", jsonArray(tools))
}

func (r *relay) warnOfUnknownTools() {
	for _, name := range r.Tools {
		if !r.catalog.schema(name).Exists() {
			fmt.Fprintf(r.Log, "toolfit relay: --tool %s: the server has no such tool; %s\n",
				name, suggest.Clause(name, r.catalog.names()))
		}
	}
}

// widen lets a tool's arguments come from disk, and its structured result go there.
func (r *relay) widen(tool gjson.Result) string {
	widened := tool.Raw
	if r.FilterOnly || !json.Valid([]byte(widened)) { // it is also invalid if it is nested past all reason
		return widened
	}

	input := tool.Get("inputSchema")
	if takesArguments(input) && !r.catalog.hasOwnDiskArgument(tool.Get("name").Str) {
		widened = setMember(widened, "inputSchema", widenInput(input, r.catalog.queryName()))
	}

	output := tool.Get("outputSchema")
	if output.IsObject() {
		widened = setMember(widened, "outputSchema", widenOutput(output))
	}
	return widened
}

func takesArguments(schema gjson.Result) bool {
	additional := schema.Get("additionalProperties")
	takesAny := additional.Bool() || additional.IsObject()
	takesNamed := len(schema.Get("properties").Map()) > 0 || schema.Get(`\$ref`).Exists()
	return schema.IsObject() && (takesAny || takesNamed)
}

// widenInput adds _disk, and takes out "required": a client that checks it would
// refuse a call whose argument is in a file. The server still checks.
func widenInput(schema gjson.Result, queryName string) string {
	var required []string
	for _, name := range schema.Get("required").ForEach {
		required = append(required, name.Str)
	}
	description := "See " + queryName
	if required != nil {
		description += ". Required, given or from disk: " + strings.Join(required, ", ")
	}

	property := setMember(`{"type":"object"}`, "description", encode(description))
	return setPath(deleteMember(schema.Raw, "required"), []string{"properties", diskArgument}, property)
}

// widenOutput also allows the object that stands for a saved result.
func widenOutput(schema gjson.Result) string {
	const savedSchema = `{"type":"object","required":["` + savedMember + `"]}`

	own := deleteMember(schema.Raw, "$schema")
	if !schema.Get(`\$id`).Exists() { // with an id, its references hold wherever it stands
		own = moveRefs(gjson.Parse(own))
	}

	widened := setMember("{}", "anyOf", jsonArray([]string{own, savedSchema}))
	if schema.Get("type").Str == "object" {
		widened = setMember(widened, "type", `"object"`)
	}
	return setMember(widened, "$schema", schema.Get(`\$schema`).Raw)
}

// moveRefs returns a schema whose references to its own parts still hold once it is the first of an anyOf.
func moveRefs(schema gjson.Result) string {
	if schema.Type != gjson.JSON {
		return schema.Raw
	}

	var parts []string
	for name, member := range schema.ForEach {
		part := moveRefs(member)
		isLocal := member.Str == "#" || strings.HasPrefix(member.Str, "#/")
		if name.Str == "$ref" && isLocal {
			part = encode("#/anyOf/0" + strings.TrimPrefix(member.Str, "#"))
		}
		if schema.IsObject() {
			part = name.Raw + ":" + part
		}
		parts = append(parts, part)
	}

	if schema.IsObject() {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return jsonArray(parts)
}
