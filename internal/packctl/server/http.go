package server

import (
	"crypto/subtle"
	"net"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/support/usererror"
)

// Listen takes PORT or HOST:PORT, where the host must be loopback.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}

	if !net.ParseIP(host).IsLoopback() {
		return nil, usererror.Errorf("%s is not loopback; "+
			"give a port, and put a proxy with TLS in front if others must reach it", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// Handler serves those who bring the token.
func Handler(s *mcp.Server, token string) http.Handler {
	inner := mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return s },
		&mcp.StreamableHTTPOptions{Stateless: true})
	wanted := []byte("Bearer " + token)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := []byte(r.Header.Get("Authorization"))
		if subtle.ConstantTimeCompare(given, wanted) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	})
}
