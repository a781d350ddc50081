package mcphost

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/support/loopback"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/mcphttp"
	"toolfit/internal/support/signin"
)

// openHTTP puts a proxy in front of a server. The proxy adds the server's headers and the user's
// sign-in. It leads to the server's one address, and to nothing else on its host.
func (h *Host) openHTTP(name string, server *experiment.Server) error {
	target, err := url.Parse(server.URL)
	if err != nil || !strings.HasPrefix(target.Scheme, "http") {
		return errors.New("its url must start with http:// or https://")
	}
	remote := server.Remote()
	isSSE := server.IsSSE() || server.Type == "" && mcphttp.SpeaksSSE(h.ctx, remote.Client(), server.URL)

	entryPath := "/" + rand.Text()
	rewrite := func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host})
		if r.In.URL.Path == entryPath {
			r.Out.URL.Path = target.Path
			r.Out.URL.RawPath = target.RawPath
			r.Out.URL.RawQuery = target.RawQuery
		}
		r.Out.URL.User = target.User
	}
	proxy := loopback.Proxy(rewrite, func(err error) {
		h.fail(fmt.Errorf("the MCP server %s could not be reached: %w", name, err))
	})
	proxy.Transport = remote.Proxying()
	answerError := proxy.ErrorHandler
	proxy.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		if errors.Is(err, signin.ErrNeeded) {
			h.fail(fmt.Errorf("the MCP server %s: %w. If it uses OAuth, run: %s. If it takes a key, add that under headers",
				name, err, server.LoginCommand()))
		}
		answerError(w, r, err)
	}

	address, err := h.listen(func(w http.ResponseWriter, r *http.Request) {
		// Only the older SSE transport names a second address as it goes.
		if r.URL.Path == entryPath || isSSE && r.Method == http.MethodPost {
			proxy.ServeHTTP(w, r)
		} else {
			http.NotFound(w, r)
		}
	})
	if err != nil {
		return err
	}

	entry := mcpconfig.Entry{Type: "http", URL: address + entryPath}
	if isSSE {
		entry.Type = "sse"
	}
	h.Entries[name] = entry
	h.Ports = append(h.Ports, loopback.Port(address))
	return nil
}

// listen serves a handler on a new port until the host closes, and returns its URL.
func (h *Host) listen(handler http.HandlerFunc) (string, error) {
	listener, err := loopback.Listen()
	if err != nil {
		return "", err
	}

	server := loopback.Serve(listener, handler)
	h.running.Go(func() {
		<-h.ctx.Done()
		server.Close()
	})
	return "http://" + listener.Addr().String(), nil
}
