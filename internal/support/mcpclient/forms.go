package mcpclient

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// answerForms deals with a server that asks the user to fill in a form. We do not offer that, since
// nobody is there, and servers that are offered it ask for confirmations which they otherwise skip.
// One that asks all the same gets its own defaults if every field has one, and is otherwise declined.
func answerForms(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		form, isForm := request.GetParams().(*mcp.ElicitParams)
		if !isForm || form == nil {
			return next(ctx, method, request)
		}

		schema, _ := json.Marshal(form.RequestedSchema)
		fields := gjson.GetBytes(schema, "properties").Map()
		defaults := map[string]any{}
		for name, field := range fields {
			if value := field.Get("default"); value.Exists() {
				defaults[name] = json.RawMessage(value.Raw)
			}
		}

		if len(fields) == 0 || len(defaults) < len(fields) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		}
		return &mcp.ElicitResult{Action: "accept", Content: defaults}, nil
	}
}
