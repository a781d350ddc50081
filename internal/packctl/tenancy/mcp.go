package tenancy

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/packctl/value"
)

// mcpHandler makes its server at the first request, since many tenancies are only ever reached by REST.
func (t *Tenancy) mcpHandler() http.Handler {
	server := sync.OnceValue(t.mcpServer)
	return mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return server() },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

// mcpServer is as most are: a tool for each endpoint, one object a call, the API's
// whole reply as the result, and one endpoint that nobody got round to.
func (t *Tenancy) mcpServer() *mcp.Server {
	s := mcp.NewServer(
		&mcp.Implementation{Name: "tenancy", Version: "1"},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{}})

	for _, k := range kinds {
		for _, spec := range toolsOf(k) {
			s.AddTool(spec.tool(), t.toolHandler(k, spec.verb))
		}
	}
	return s
}

// A toolSpec describes a tool, whose name is VERB_NOUN.
type toolSpec struct {
	verb        verb
	noun        string
	description string
	args        value.Object // the schema of each
	required    []string
}

func toolsOf(k kind) []toolSpec {
	singular := strings.TrimSuffix(k.name, "s")
	id := value.Object{"type": "string"}

	tools := []toolSpec{
		{
			verb:        verbList,
			noun:        k.name,
			description: fmt.Sprintf("List the %s, %d to a page.", k.name, PageSize),
			args:        value.Object{"page": value.Object{"type": "integer"}},
		},
		{
			verb:        verbGet,
			noun:        singular,
			description: "Get one " + singular + ".",
			args:        value.Object{"id": id},
			required:    []string{"id"},
		},
		{
			verb:        verbCreate,
			noun:        singular,
			description: "Create one " + singular + ". It needs an id and a name, and what it refers to must exist.",
			args:        value.Object{"data": objectSchema(k)},
			required:    []string{"data"},
		},
		{
			verb:        verbUpdate,
			noun:        singular,
			description: "Change the given fields of one " + singular + ".",
			args:        value.Object{"id": id, "data": value.Object{"type": "object"}},
			required:    []string{"id", "data"},
		},
	}
	if k.name == "fields" {
		return tools // deleting a field is the endpoint without a tool
	}

	return append(tools, toolSpec{
		verb:        verbDelete,
		noun:        singular,
		description: "Delete one " + singular + ".",
		args:        value.Object{"id": id},
		required:    []string{"id"},
	})
}

func (s toolSpec) tool() *mcp.Tool {
	schema := value.Object{"type": "object", "properties": s.args}
	if s.required != nil {
		schema["required"] = s.required
	}

	return &mcp.Tool{
		Name:        string(s.verb) + "_" + s.noun,
		Description: s.description,
		InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: s.verb == verbList || s.verb == verbGet},
	}
}

// objectSchema returns the JSON Schema of a kind's objects.
func objectSchema(k kind) value.Object {
	types := maps.Clone(commonFields)
	maps.Copy(types, k.fields)

	properties := value.Object{}
	for field, jsonType := range types {
		properties[field] = value.Object{"type": jsonType}
	}

	for _, r := range k.refs {
		field, _, nested := strings.Cut(r.at, ".")
		if nested {
			properties[field] = value.Object{"type": types[field], "description": r.at + " holds ids of " + r.to}
		} else {
			properties[field] = value.Object{"type": []string{"string", "null"}, "description": "An id among the " + r.to}
		}
	}
	return value.Object{"type": "object", "properties": properties}
}

func (t *Tenancy) toolHandler(k kind, v verb) mcp.ToolHandler {
	return func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		parsed, _ := value.Parse(call.Params.Arguments)
		args, _ := parsed.(value.Object)
		page, _ := strconv.Atoi(value.Text(args["page"]))
		body, _ := args["data"].(value.Object)

		reply, err := t.do(request{kind: k, verb: v, id: value.Text(args["id"]), page: page, body: body})
		if err != nil {
			reply = value.Object{"error": err.Error()}
		}
		return &mcp.CallToolResult{
			Content: []mcp.Content{&mcp.TextContent{Text: string(value.Encode(reply))}},
			IsError: err != nil,
		}, nil
	}
}
