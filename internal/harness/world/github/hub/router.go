package hub

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	restPrefix  = "/api/v3"
	repoPattern = "/repos/{owner}/{repo}"
)

// A handler returns a value to send as JSON, or a document, a withStatus, or nil for no content.
type handler func(*call) (any, error)

// A route is a pattern of net/http's, in which R stands for a repository's
// path. {issue}, {pull}, {comment}, {label} and {run} are looked up before the
// handler runs. A GET needs the role Read, and all else at least Write.
type route struct {
	pattern string
	handle  handler
}

// A callWriter takes a call through the router, which all hubs share.
type callWriter struct {
	http.ResponseWriter
	call *call
}

var router = sync.OnceValue(newRouter)

func newRouter() *http.ServeMux {
	mux := http.NewServeMux()
	restRoutes := slices.Concat(userRoutes, repoRoutes, labelRoutes, contentRoutes, refRoutes, objectRoutes,
		commitRoutes, issueRoutes, pullRoutes, actionRoutes, searchRoutes)
	for _, r := range restRoutes {
		method, path, _ := strings.Cut(r.pattern, " ")
		if rest, ok := strings.CutPrefix(path, "R"); ok {
			path = repoPattern + rest
		}

		pattern := method + " " + restPrefix + path
		switch method {
		case http.MethodGet:
			mux.Handle(pattern, endpoint(Read, http.StatusOK, r.handle))
		case http.MethodPost:
			mux.Handle(pattern, endpoint(Write, http.StatusCreated, r.handle))
		default:
			mux.Handle(pattern, endpoint(Write, http.StatusOK, r.handle))
		}
	}

	mux.Handle("POST /api/graphql", endpoint(Read, http.StatusOK, serveGraphQL))
	mux.Handle("GET /raw/{owner}/{repo}/{path...}", endpoint(Read, http.StatusOK, getRawFile))
	// This one looks the repository up, so that one which is not there is a plain 404.
	mux.Handle(restPrefix+repoPattern+"/", endpoint(Read, http.StatusOK, unknownPath))
	mux.Handle("/", endpoint(Read, http.StatusOK, serveGit))
	return mux
}

// endpoint serves a handler to tokens that have a role, with the status that its success usually has.
func endpoint(role Role, status int, handle handler) http.HandlerFunc {
	handle = requiring(role, handle)
	return func(w http.ResponseWriter, r *http.Request) {
		c := w.(callWriter).call
		c.r = r
		if err := c.lookUp(); err != nil {
			c.writeError(err)
			return
		}

		value, err := handle(c)
		if err != nil {
			c.writeError(err)
			return
		}
		c.write(status, value)
	}
}

// requiring keeps a handler from tokens that have less than a role.
func requiring(role Role, handle handler) handler {
	return func(c *call) (any, error) {
		if err := c.needs(role); err != nil {
			return nil, err
		}
		return handle(c)
	}
}

// fixed answers for a feature that nothing here can add to, so that it is truly empty.
func fixed(value any) handler {
	return func(*call) (any, error) { return value, nil }
}

// refusing always fails, as GitHub would in the only state that the hub can be in.
func refusing(err error) handler {
	return func(*call) (any, error) { return nil, err }
}

func unknownPath(c *call) (any, error) {
	path := strings.TrimPrefix(c.r.URL.Path, restPrefix)
	if c.repo != nil {
		path = repoPattern + path[len("/repos/"+c.repo.fullName()):]
	}
	return nil, c.unsupported("%s %s", c.r.Method, path)
}

// lookUp finds what the path names.
func (c *call) lookUp() error {
	if !c.pathHas("repo") {
		return nil
	}
	c.repo = c.findRepo(c.r.PathValue("owner"), c.r.PathValue("repo"))
	if c.repo == nil {
		return errNotFound
	}

	found := true
	switch {
	case c.pathHas("issue"):
		c.issue = c.repo.numbered(c.pathNumber("issue"))
		found = c.issue != nil
	case c.pathHas("pull"):
		c.issue = c.repo.numbered(c.pathNumber("pull"))
		found = c.issue != nil && c.issue.isPull()
	case c.pathHas("comment"):
		c.comment, found = c.pathNode("comment").(*comment)
		found = found && c.comment.issue.repo == c.repo
	case c.pathHas("run"):
		c.run, found = c.pathNode("run").(*run)
		found = found && c.run.workflow.repo == c.repo
	}
	if !found {
		return errNotFound
	}

	if c.pathHas("label") {
		c.label = c.repo.findLabel(c.r.PathValue("label"))
		if c.label == nil {
			return errNotFound
		}
	}
	return nil
}

func (c *call) pathHas(wildcard string) bool { return c.r.PathValue(wildcard) != "" }

func (c *call) pathNumber(wildcard string) int {
	n, _ := strconv.Atoi(c.r.PathValue(wildcard))
	return n
}

// pathNode returns the thing whose id the path has, or nil.
func (c *call) pathNode(wildcard string) any { return c.nodes[nodeID(c.pathNumber(wildcard))] }
