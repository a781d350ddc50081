package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxBody bounds a request, which is held in memory.
const maxBody = 32 << 20

// A call is one request. It holds the hub's lock for as long as it lasts.
type call struct {
	*Hub
	grant
	w    http.ResponseWriter
	r    *http.Request
	body gjson.Result

	// What the path names. The rest are nil.
	repo    *repo
	issue   *issue
	comment *comment
	label   *label
	run     *run
}

// Token returns the credential of a request, however it is sent.
func Token(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// ServeHTTP serves the paths of an Enterprise host: /api/v3/, /api/graphql, /raw/ and git's.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))

	h.mu.Lock()
	defer h.mu.Unlock()

	c := &call{Hub: h, grant: h.tokens[Token(r)], w: w, r: r, body: gjson.ParseBytes(body)}
	mustBeJSON := len(body) > 0 && strings.HasPrefix(r.URL.Path, "/api/")
	switch {
	case c.viewer == nil:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		c.writeError(refuse(http.StatusUnauthorized, "Bad credentials"))
	case err != nil:
		c.writeError(refuse(http.StatusRequestEntityTooLarge, "The request is too large"))
	case mustBeJSON && !json.Valid(body):
		c.writeError(refuse(http.StatusBadRequest, "Problems parsing JSON"))
	default:
		router().ServeHTTP(callWriter{ResponseWriter: w, call: c}, r)
	}
}

// needs refuses a token that has less than a role.
func (c *call) needs(role Role) error {
	if c.role < role {
		return refuse(http.StatusForbidden, NotAccessible)
	}
	return nil
}

// unsupported notes a gap of the hub's in the reply's header, and returns the error that says so.
func (c *call) unsupported(format string, args ...any) error {
	what := fmt.Sprintf(format, args...)
	c.w.Header().Add(Unsupported, strconv.QuoteToASCII(what))
	return refuse(http.StatusNotImplemented, "toolfit's local GitHub does not support this: %s", what)
}

// param returns a parameter of the URL's query.
func (c *call) param(name string) string { return c.r.URL.Query().Get(name) }

// paramAllows reports whether a filter in the URL is absent or has one of these values.
func (c *call) paramAllows(name string, values ...string) bool {
	want := c.param(name)
	for _, value := range values {
		if strings.EqualFold(value, want) {
			return true
		}
	}
	return want == ""
}

func (c *call) accepts(format string) bool { return strings.Contains(c.r.Header.Get("Accept"), format) }

// A document is a reply that is not JSON.
type document struct {
	contentType string
	data        []byte
}

func plainText(data []byte) document { return document{contentType: "text/plain", data: data} }

func utf8Text(data []byte) document {
	return document{contentType: "text/plain; charset=utf-8", data: data}
}

// withStatus is a reply with another status than its method's usual one.
type withStatus struct {
	status int
	value  any
}

// write sends what a handler returned. The status is for JSON: nil is always a 204, and a document a 200.
func (c *call) write(status int, value any) {
	switch value := value.(type) {
	case nil:
		c.w.WriteHeader(http.StatusNoContent)
	case withStatus:
		c.write(value.status, value.value)
	case document:
		c.w.Header().Set("Content-Type", value.contentType)
		_, _ = c.w.Write(value.data)
	default:
		c.w.Header().Set("Content-Type", "application/json; charset=utf-8")
		c.w.WriteHeader(status)
		encoder := json.NewEncoder(c.w)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value)
	}
}

func (c *call) writeError(err error) {
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		r = &refusal{status: http.StatusInternalServerError, message: err.Error()}
	}
	c.write(r.status, r.view())
}
