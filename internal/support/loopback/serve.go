package loopback

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
)

// quiet keeps net/http from printing of connections that a killed program has dropped.
var quiet = log.New(io.Discard, "", 0)

// Serve serves a handler until the server that it returns is closed.
func Serve(listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{Handler: handler, ErrorLog: quiet}
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	return server
}

// Proxy returns a reverse proxy that streams. It calls down if nothing answers at the far side.
func Proxy(rewrite func(*httputil.ProxyRequest), down func(error)) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Rewrite:       rewrite,
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			op, ok := errors.AsType[*net.OpError](err)
			if ok && op.Op == "dial" && r.Context().Err() == nil {
				down(err)
			}
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
}
