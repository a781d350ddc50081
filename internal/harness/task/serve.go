package task

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strings"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// maxBody is the largest request that a task's site takes.
const maxBody = 8 << 20

// A page is a reply of the task's serve function.
type page struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

var notFound = page{Status: http.StatusNotFound, Body: "Not found"}

// ServeHTTP answers with the task's serve function, one request at a time.
func (s *Session) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}

	p, err := s.page(r, string(body))
	if err != nil {
		http.Error(w, "the site failed", http.StatusInternalServerError) // the cause may hold an answer
		return
	}

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	for name, value := range p.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = io.WriteString(w, p.Body)
}

// page keeps the first failure for Check to return, unless the client had gone away.
func (s *Session) page(r *http.Request, body string) (page, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	isSetUp := s.fields != nil
	if !s.task.Serves() || !isSetUp {
		return notFound, nil
	}

	p, err := s.callServe(r, body)
	if err != nil && r.Context().Err() == nil && s.serveErr == nil {
		s.serveErr = err
	}
	return p, err
}

func (s *Session) callServe(r *http.Request, body string) (page, error) {
	returned, err := script.Call(r.Context(), s.task.serve(), s.ctxArgument(), requestArgument(r, body))
	if err != nil {
		return page{}, err
	}

	switch returned := returned.(type) {
	case starlark.NoneType:
		return notFound, nil
	case starlark.String:
		return page{Body: string(returned)}, nil
	}

	var p page
	if err := script.Decode("the reply", returned, &p); err != nil {
		return page{}, s.task.Errorf("serve", "%v", err)
	}
	return p, nil
}

// requestArgument is what serve gets as request.
func requestArgument(r *http.Request, body string) starlark.Value {
	form, _ := url.ParseQuery(body) // the body need not be a form
	cookies := url.Values{}
	for _, c := range r.Cookies() {
		cookies.Add(c.Name, c.Value)
	}

	unchanged := func(name string) string { return name }
	return script.Struct("request", starlark.StringDict{
		"method":  starlark.String(r.Method),
		"path":    starlark.String(r.URL.Path),
		"query":   firstValues(r.URL.Query(), unchanged),
		"headers": firstValues(r.Header, strings.ToLower),
		"cookies": firstValues(cookies, unchanged),
		"body":    starlark.String(body),
		"form":    firstValues(form, unchanged),
		"json":    script.FromJSON(body),
	})
}
