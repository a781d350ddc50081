package relay

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
)

// What the relay adds to a catalog: one tool, and one argument of every other.
const (
	QueryTool    = "relay_query"
	diskArgument = "_disk"
	savedMember  = "_saved" // stands in structured content for what went to disk
)

// A catalog remembers the input schemas of the server's tools.
type catalog struct {
	mu         sync.Mutex
	schemas    map[string]string
	structured map[string]bool // whether a tool has an output schema
	readOnly   map[string]bool
	suffix     string // sets our tool apart from one of the server's
}

func (c *catalog) learn(tools gjson.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.schemas == nil {
		c.schemas = map[string]string{}
		c.structured = map[string]bool{}
		c.readOnly = map[string]bool{}
	}
	for _, tool := range tools.ForEach {
		name := tool.Get("name").Str
		c.schemas[name] = tool.Get("inputSchema").Raw
		c.structured[name] = tool.Get("outputSchema").IsObject()
		c.readOnly[name] = tool.Get("annotations.readOnlyHint").Bool()
	}

	for c.schemas[QueryTool+c.suffix] != "" {
		c.suffix += "_"
	}
}

func (c *catalog) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schemas = nil
}

func (c *catalog) schema(tool string) gjson.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	return gjson.Parse(c.schemas[tool])
}

func (c *catalog) isStructured(tool string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.structured[tool]
}

func (c *catalog) isReadOnly(tool string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.readOnly[tool]
}

func (c *catalog) names() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.schemas))
}

func (c *catalog) queryName() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return QueryTool + c.suffix
}

// hasOwnDiskArgument reports whether the server itself has an argument named as ours is.
func (c *catalog) hasOwnDiskArgument(tool string) bool {
	return c.schema(tool).Get("properties." + diskArgument).Exists()
}

func (r *relay) filters() bool { return len(r.Tools) > 0 || len(r.Excluded) > 0 }

func (r *relay) offers(tool string) bool {
	return (len(r.Tools) == 0 || slices.Contains(r.Tools, tool)) && !slices.Contains(r.Excluded, tool)
}

// schemaOf asks the server, if the client has kept a catalog from an earlier session.
func (r *relay) schemaOf(ctx context.Context, call clientMessage) gjson.Result {
	tool := call.tool()
	params := setMember("{}", "_meta", metaFor(call))
	seenCursors := map[string]bool{}
	for !r.catalog.schema(tool).Exists() {
		reply, _ := r.ask(ctx, methodList, params)
		r.catalog.learn(reply.Get("result.tools"))

		cursor := reply.Get("result.nextCursor")
		if cursor.Str == "" || seenCursors[cursor.Str] {
			break
		}
		seenCursors[cursor.Str] = true
		params = setMember(params, "cursor", cursor.Raw)
	}
	return r.catalog.schema(tool)
}

// metaFor returns a call's _meta for requests that we make on its behalf, or "". Progress is ours to report.
func metaFor(call clientMessage) string {
	meta := call.params.Get("_meta")
	if !meta.IsObject() {
		return ""
	}
	return deleteMember(meta.Raw, "progressToken")
}
