package relay

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/mcphttp"
)

// headers returns those of every request.
func (s *httpServer) headers() http.Header {
	s.lock.Lock()
	defer s.lock.Unlock()

	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	if s.session != "" {
		header.Set(mcphttp.SessionHeader, s.session)
	}
	if s.version != "" {
		header.Set(mcphttp.VersionHeader, s.version)
	}
	return header
}

// postHeaders returns those for a message. The current revision wants parts of the message there too.
func (s *httpServer) postHeaders(m clientMessage) http.Header {
	header := s.headers()
	header.Set("Content-Type", "application/json")
	if revision(m.params) == "" {
		return header
	}

	header.Set(mcphttp.VersionHeader, revision(m.params))
	header.Set("Mcp-Method", m.method)
	name := cmp.Or(m.params.Get("name").Str, m.params.Get("uri").Str, m.params.Get("taskId").Str)
	if name != "" {
		header.Set("Mcp-Name", headerValue(name))
	}
	if m.method == methodCall {
		setArgumentHeaders(header, s.catalog.schema(m.tool()), m.params.Get("arguments"))
	}
	return header
}

// setArgumentHeaders copies each plain argument whose schema names a header.
func setArgumentHeaders(header http.Header, schema, given gjson.Result) {
	name := schema.Get("x-mcp-header").Str
	if name != "" && given.Type != gjson.Null && given.Type != gjson.JSON {
		header.Set("Mcp-Param-"+name, headerValue(given.String()))
	}
	for key, property := range schema.Get("properties").ForEach {
		setArgumentHeaders(header, property, given.Get(gjson.Escape(key.Str)))
	}
}

// headerValue puts a text in base64 if a header would not carry it as it is.
func headerValue(text string) string {
	const prefix = "=?base64?"

	isPadded := text != strings.Trim(text, " \t")
	isUnprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if isPadded || isUnprintable || strings.HasPrefix(text, prefix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}
