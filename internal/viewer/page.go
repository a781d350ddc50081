package viewer

import (
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"toolfit/internal/model/conversation"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/page"
)

//go:embed templates viewer.js viewer.css
var assets embed.FS

var templates = sync.OnceValue(func() *template.Template {
	style, _ := assets.ReadFile("viewer.css")
	texts := []string{conversation.Templates, `{{define "viewer.css"}}<style>` + string(style) + `</style>{{end}}`}

	names, _ := fs.Glob(assets, "templates/*.html")
	for _, name := range names {
		text, _ := assets.ReadFile(name)
		texts = append(texts, string(text))
	}
	return page.New(texts...)
})

// A handler returns an error before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

// missing is the error of a URL that names nothing.
type missing string

func (m missing) Error() string { return string(m) }

func notFound(http.ResponseWriter, *http.Request) error { return missing("There is no such page.") }

// A link is a label with its address.
type link struct{ Label, URL string }

// A frame is what stands around every page.
type frame struct {
	Title  string
	Crumbs []link // the way here, after the first page
	// Version is set on a page that follows its run. It changes whenever the page would.
	Version string
	Wide    bool

	Home string
	Body template.HTML
}

// address returns that of a page, relative to any other. It takes names and values in turn, and leaves out the empty ones.
func address(path string, query ...string) string {
	var pairs []string
	for i := 0; i < len(query); i += 2 {
		if query[i+1] != "" {
			pairs = append(pairs, query[i]+"="+strings.ReplaceAll(url.QueryEscape(query[i+1]), "%2F", "/"))
		}
	}
	return strings.TrimSuffix(path+"?"+strings.Join(pairs, "&"), "?")
}

// unchanged answers a page's script that has the version already.
func unchanged(w http.ResponseWriter, r *http.Request, version string) bool {
	same := r.Header.Get("If-None-Match") == tag(version)
	if same {
		w.WriteHeader(http.StatusNotModified)
	}
	return same
}

func tag(version string) string { return `"` + fingerprint.Of(version) + `"` }

// render writes one of the templates in its frame.
func (s *Server) render(w http.ResponseWriter, f frame, name string, data any) (err error) {
	if f.Body, err = page.Part(templates(), name, data); err != nil {
		return err
	}
	f.Home = "/" + s.token + "/"
	if f.Version != "" {
		f.Version = tag(f.Version)
	}

	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = templates().Execute(w, f) // only the browser's leaving can fail it
	return nil
}

// answer turns a handler's error into a page.
func (s *Server) answer(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := handle(w, r)
		if err == nil {
			return
		}

		title := "This cannot be shown"
		status := http.StatusUnprocessableEntity
		if _, isMissing := errors.AsType[missing](err); isMissing {
			title = "Not found"
			status = http.StatusNotFound
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_ = s.render(w, frame{Title: title}, "problem", struct{ Title, Text string }{title, err.Error()})
	})
}

func serveScript(w http.ResponseWriter, r *http.Request) error {
	http.ServeFileFS(w, r, assets, "viewer.js")
	return nil
}
