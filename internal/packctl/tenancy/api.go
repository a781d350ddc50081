package tenancy

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"toolfit/internal/packctl/value"
)

const maxBody = 16 << 20

// A verb is what a request does. The names of the MCP tools start with it.
type verb string

const (
	verbList   verb = "list"
	verbGet    verb = "get"
	verbCreate verb = "create"
	verbUpdate verb = "update"
	verbDelete verb = "delete"
)

// A request is what both APIs come down to.
type request struct {
	kind kind
	verb verb
	id   string
	page int
	body any

	ifMatch string // the revision that the object must have, in quotes; "" for any
}

// do carries out a request. The reply means nothing if there is an error.
func (t *Tenancy) do(r request) (reply value.Object, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	revision := t.objects[r.kind.name][r.id]["revision"]
	if r.ifMatch != "" && revision != nil && r.ifMatch != strconv.Quote(value.Text(revision)) {
		return nil, faultf(http.StatusPreconditionFailed, "%s is at revision %v", r.id, revision)
	}

	var data any
	switch r.verb {
	case verbList:
		return t.list(r.kind, r.page), nil
	case verbGet:
		data, err = t.get(r.kind, r.id)
	case verbCreate:
		if items, isBatch := r.body.([]any); isBatch {
			data, err = t.createAll(r.kind, items)
		} else {
			data, err = t.create(r.kind, r.body)
		}
	case verbUpdate:
		data, err = t.update(r.kind, r.id, r.body)
	case verbDelete:
		err = t.remove(r.kind, r.id)
		data = value.Object{"id": r.id, "deleted": true}
	}
	return value.Object{"data": data}, err
}

// Handler serves REST under /api and MCP at /mcp.
func (t *Tenancy) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, k := range kinds {
		all := "/api/" + k.name
		one := all + "/{id}"
		mux.Handle("GET "+all, t.endpoint(k, verbList))
		mux.Handle("POST "+all, t.endpoint(k, verbCreate))
		mux.Handle("GET "+one, t.endpoint(k, verbGet))
		mux.Handle("PATCH "+one, t.endpoint(k, verbUpdate))
		mux.Handle("DELETE "+one, t.endpoint(k, verbDelete))
	}
	mux.Handle("/mcp", t.mcpHandler())

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+t.Token {
			answer(w, nil, faultf(http.StatusUnauthorized, "the token is missing or wrong"))
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// endpoint serves one route of the REST API. A body or a page that cannot be read counts as none.
func (t *Tenancy) endpoint(k kind, v verb) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		body, _ := value.Parse(data)
		page, _ := strconv.Atoi(r.FormValue("page"))

		reply, err := t.do(request{kind: k, verb: v, id: r.PathValue("id"), page: page, body: body, ifMatch: r.Header.Get("If-Match")})
		answer(w, reply, err)
	}
}

func answer(w http.ResponseWriter, reply value.Object, err error) {
	w.Header().Set("Content-Type", "application/json")
	if f, failed := errors.AsType[fault](err); failed {
		w.WriteHeader(f.status)
		reply = value.Object{"error": f.Error()}
	}
	_, _ = w.Write(value.Encode(reply))
}
