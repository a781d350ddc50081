package github

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/hub"
)

// Where an Enterprise host serves what github.com has on hosts of their own.
const (
	restPrefix  = "/api/v3"
	graphQLPath = "/api/graphql"
	rawPrefix   = "/raw"
)

// A backend serves the paths of an Enterprise host, and has a token for each role.
type backend struct {
	http.Handler
	tokens map[hub.Role]string
}

// A statusError is a reply with a status of 400 or more.
type statusError struct {
	status int
	text   string
}

func (e *statusError) Error() string { return e.text }

// call makes a REST request with the controller's token.
func (b backend) call(ctx context.Context, method, path string, body any) (gjson.Result, error) {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	request := httptest.NewRequestWithContext(ctx, method, restPrefix+path, bytes.NewReader(data))
	request.Header.Set("Authorization", "Bearer "+b.tokens[hub.Admin])

	reply := httptest.NewRecorder()
	b.ServeHTTP(reply, request)

	result := gjson.Parse(reply.Body.String())
	if reply.Code >= http.StatusBadRequest {
		return result, &statusError{
			status: reply.Code,
			text:   fmt.Sprintf("GitHub answered %s %s with %d: %s", method, path, reply.Code, result.Get("message")),
		}
	}
	return result, nil
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
