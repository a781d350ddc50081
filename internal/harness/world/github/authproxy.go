package github

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"toolfit/internal/harness/world"
	"toolfit/internal/harness/world/github/graphql"
	"toolfit/internal/harness/world/github/hub"
	"toolfit/internal/support/lazyregexp"
)

// maxBody bounds a request, which is held in memory.
const maxBody = 32 << 20

// An authProxy takes an arm's requests. It swaps the trial's tokens for the
// backend's, refuses a write with the one that may only read, and logs it all.
type authProxy struct {
	backend    backend
	log        *world.Log
	roles      map[string]hub.Role // by the trial's tokens
	tlsAddress string              // where this same proxy is served over TLS
}

func (p *authProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		p.connect(w, r)
		return
	}

	event := world.Event{Method: r.Method, Path: r.URL.RequestURI()}
	reply := &world.Status{ResponseWriter: w, Code: http.StatusOK}
	defer func() {
		event.Status = reply.Code
		event.Unsupported, _ = strconv.Unquote(w.Header().Get(hub.Unsupported))
		p.log.Add(event)
	}()

	escapedPath := r.URL.EscapedPath()
	r.URL.Path = enterprisePath(r.Host, r.URL.Path)
	r.URL.RawPath = enterprisePath(r.Host, escapedPath)
	r.URL.Opaque = "" // joined to the backend's address, it could name another host

	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	role, known := p.roles[hub.Token(r)]
	switch {
	case err != nil:
		writeJSON(reply, http.StatusRequestEntityTooLarge, map[string]any{"message": err.Error()})
	case !known:
		reply.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		writeJSON(reply, http.StatusUnauthorized, map[string]any{"message": "Bad credentials", "status": "401"})
	case role == hub.Read && writes(r, body):
		event.Refused = true
		forbid(reply, r)
	case deletesRepo(r):
		// A real token may have been given more than it should.
		forbid(reply, r)
	default:
		r.Body = io.NopCloser(bytes.NewReader(body))
		setToken(r, p.backend.tokens[role])
		p.backend.ServeHTTP(reply, r)
	}
}

// enterprisePath returns where an Enterprise host has what a request asks of github.com.
func enterprisePath(host, path string) string {
	switch {
	case host == rawHost:
		return rawPrefix + path
	case host == webHost, strings.HasPrefix(path, "/api/"), strings.HasPrefix(path, rawPrefix+"/"):
		return path
	case path == "/graphql":
		return graphQLPath
	}
	return restPrefix + path
}

// writes reports whether a request, with an Enterprise path, would change something.
func writes(r *http.Request, body []byte) bool {
	if r.URL.Path == graphQLPath {
		var request struct{ Query string }
		_ = json.Unmarshal(body, &request)
		return graphql.Mutates(request.Query)
	}

	// These two are posted, and only read.
	if strings.HasSuffix(r.URL.Path, "/git-upload-pack") || r.URL.Path == restPrefix+"/markdown" {
		return false
	}

	safeMethod := r.Method == http.MethodGet || r.Method == http.MethodHead
	startsPush := r.URL.Query().Get("service") == "git-receive-pack"
	return !safeMethod || startsPush
}

// repoPath matches a repository itself, by name or by id.
var repoPath = lazyregexp.New(`(?i)^/api/v3/(repos/[^/]+|repositories)/[^/]+$`)

func deletesRepo(r *http.Request) bool {
	return r.Method == http.MethodDelete && repoPath.MatchString(path.Clean(r.URL.Path))
}

// forbid answers as GitHub does when a token lacks a permission.
func forbid(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == graphQLPath {
		refusal := &graphql.Error{Type: "FORBIDDEN", Message: hub.NotAccessible}
		writeJSON(w, http.StatusOK, graphql.Reply{Errors: []*graphql.Error{refusal}})
		return
	}
	writeJSON(w, http.StatusForbidden, map[string]any{"message": hub.NotAccessible, "status": "403"})
}

// setToken replaces a request's credential. Git's stays a basic one.
func setToken(r *http.Request, token string) {
	if strings.HasPrefix(r.Header.Get("Authorization"), "Basic ") {
		r.SetBasicAuth("x-access-token", token)
		return
	}
	r.Header.Set("Authorization", "Bearer "+token)
}
