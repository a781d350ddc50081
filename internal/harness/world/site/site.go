// Package site is the world that is a web site.
package site

import (
	"net/http"

	"toolfit/internal/harness/world"
	"toolfit/internal/support/loopback"
)

// Start serves pages that come from a handler, and logs each request.
func Start(pages http.Handler) (*world.World, error) {
	w := new(world.World)
	url, err := w.Listen(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		status := &world.Status{ResponseWriter: out, Code: http.StatusOK}
		pages.ServeHTTP(status, r)
		w.Log.Add(world.Event{Method: r.Method, Path: r.URL.RequestURI(), Status: status.Code})
	}))

	w.URL = url
	w.Vars = map[string]string{"url": url}
	w.Ports = []int{loopback.Port(url)}
	return w, err
}
