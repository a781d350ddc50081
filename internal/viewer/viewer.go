// Package viewer serves runs and logs to the user's browser. It only reads, and only
// under the paths that it was given. No part of a URL is ever taken for a path: a URL
// names a run or a log by an id, and a trial by its key, and both are looked up.
package viewer

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"toolfit/internal/model/price"
	"toolfit/internal/support/usererror"
)

// policy lets a page use our one script and our images, and ask no other host.
const policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// A Server is a viewer that is listening.
type Server struct {
	listener net.Listener
	port     int
	token    string
	routes   *http.ServeMux

	shelf *shelf
	logs  *profiles
}

// Listen checks the paths, and takes a port of the loopback address. The port 0 is any free one.
func Listen(paths []string, port uint16, prices *price.Table) (*Server, error) {
	s := &Server{token: strings.ToLower(rand.Text()), routes: http.NewServeMux(), logs: &profiles{prices: prices}}

	var err error
	if s.shelf, err = newShelf(paths); err != nil {
		return nil, err
	}
	if err := s.checkNamedFiles(); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err != nil {
		return nil, usererror.Errorf("%v; choose another --port, or leave it out", err)
	}
	s.port = s.listener.Addr().(*net.TCPAddr).Port

	for path, handle := range map[string]handler{
		"/{$}": s.home, "/run": s.report, "/trials": s.trials, "/trial": s.trial, "/pair": s.pair, "/compare": s.compare,
		"/logs": s.overview, "/log": s.log, "/text": s.text, "/image": s.image, "/viewer.js": serveScript, "/": notFound,
	} {
		s.routes.Handle("GET "+path, s.answer(handle))
	}
	return s, nil
}

// URL returns the address of the first page, which holds the token.
func (s *Server) URL() string { return fmt.Sprintf("http://127.0.0.1:%d/%s/", s.port, s.token) }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}
	stop := context.AfterFunc(ctx, func() { server.Close() })
	defer stop()

	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// ServeHTTP refuses another host's name, since a web site can point its own at this machine.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")

	ownHost := r.Host == fmt.Sprint("127.0.0.1:", s.port) || r.Host == fmt.Sprint("localhost:", s.port)
	token, _, hasPage := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !ownHost || subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "Open the URL that toolfit view has printed.", http.StatusForbidden)
	case !hasPage:
		http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
	default:
		http.StripPrefix("/"+s.token, s.routes).ServeHTTP(w, r)
	}
}
