// Package github is the world in which each trial has a repository of its own,
// on a local hub or on a real GitHub. Either way an arm reaches only the auth
// proxy, with tokens that are made for the trial and are valid nowhere else.
//
//	gh (socket), git and curl (HTTPS_PROXY), MCP servers (URL) --> auth proxy --> hub, or the real host
//	setup and check ------------------------------------------------------------^
package github

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"toolfit/internal/harness/world"
	"toolfit/internal/harness/world/github/hub"
	"toolfit/internal/support/loopback"
)

// The logins that a local hub has.
const (
	localOwner      = "example-org"
	controllerLogin = "toolfit-controller"
	agentLogin      = "toolfit-agent"
)

// repoPrefix starts the name of every repository that we make.
const repoPrefix = "toolfit-"

// certificateFile is the file in the world's folder that an arm's programs trust.
const certificateFile = "ca.pem"

// Local starts a world with a hub of its own. Dir is a folder to make for the arm's programs.
func Local(ctx context.Context, dir string, seed uint64) (*world.World, error) {
	tokens := map[hub.Role]string{
		hub.Read:  rand.Text(),
		hub.Write: rand.Text(),
		hub.Admin: rand.Text(),
	}
	h := hub.New(localOwner)
	h.Grant(tokens[hub.Admin], controllerLogin, hub.Admin)
	h.Grant(tokens[hub.Write], agentLogin, hub.Write)
	h.Grant(tokens[hub.Read], agentLogin, hub.Read)
	b := backend{Handler: h, tokens: tokens}

	name := fmt.Sprintf("%s%08x", repoPrefix, uint32(seed))
	w, err := openWorld(b, dir, localOwner, name)
	if err != nil {
		return w, err
	}

	settings := map[string]any{"name": name, "private": true, "auto_init": true}
	_, err = b.call(ctx, http.MethodPost, "/orgs/"+localOwner+"/repos", settings)
	return w, err
}

// openWorld returns a world for a repository, which need not exist yet.
// It returns the world after an error too, for the caller to close.
func openWorld(b backend, dir, owner, name string) (*world.World, error) {
	readToken := newTrialToken()
	writeToken := newTrialToken()
	w := &world.World{
		Dir: dir,
		Header: http.Header{
			"Authorization": {"Bearer " + b.tokens[hub.Admin]},
			"Accept":        {"application/vnd.github+json"},
		},
		Secrets: []string{readToken, writeToken},
		Private: []string{b.tokens[hub.Admin], b.tokens[hub.Write], b.tokens[hub.Read]},
	}

	if err := os.Mkdir(dir, 0o700); err != nil {
		return w, err
	}
	proxyURL, err := serveAuthProxy(w, b, map[string]hub.Role{readToken: hub.Read, writeToken: hub.Write})
	if err != nil {
		return w, err
	}
	backendURL, err := w.Listen(b)
	if err != nil {
		return w, err
	}

	port := loopback.Port(proxyURL)
	w.URL = backendURL + restPrefix
	w.Ports = []int{port}
	w.Env = armEnv(proxyURL)
	w.Vars = map[string]string{
		"url":         proxyURL,
		"port":        strconv.Itoa(port),
		"owner":       owner,
		"name":        name,
		"repo":        owner + "/" + name,
		"patience":    "0",
		"read_token":  readToken,
		"write_token": writeToken,
	}
	return w, nil
}

// newTrialToken looks like a fine-grained token, since MCP servers treat classic ones differently.
func newTrialToken() string { return "github_pat_" + rand.Text() }

// serveAuthProxy serves one proxy in three ways until the world closes: over
// TLS for git and curl, on a socket for gh, and at the URL that it returns.
func serveAuthProxy(w *world.World, b backend, roles map[string]hub.Role) (string, error) {
	tlsListener, certificate, err := listenTLS()
	if err != nil {
		return "", err
	}
	proxy := &authProxy{
		backend:    b,
		log:        &w.Log,
		roles:      roles,
		tlsAddress: tlsListener.Addr().String(),
	}
	w.Serve(tlsListener, proxy)
	if err := os.WriteFile(filepath.Join(w.Dir, certificateFile), certificate, 0o600); err != nil {
		return "", err
	}

	socket, err := net.Listen("unix", filepath.Join(w.Dir, "socket"))
	if err != nil {
		return "", err
	}
	w.Serve(socket, proxy)

	return w.Listen(proxy)
}

// armEnv makes whatever heads for github.com end at the auth proxy, with or without a sandbox.
func armEnv(proxyURL string) map[string]string {
	const (
		certificate = "${world.dir}/" + certificateFile
		notProxied  = "127.0.0.1,localhost"
	)
	return map[string]string{
		"GH_NO_UPDATE_NOTIFIER": "1",
		"GH_TELEMETRY":          "false",
		"GH_PROMPT_DISABLED":    "1",
		"GIT_TERMINAL_PROMPT":   "0",
		"GIT_CONFIG_NOSYSTEM":   "1",
		"GIT_SSH_COMMAND":       "false",

		"GIT_SSL_CAINFO": certificate,
		"CURL_CA_BUNDLE": certificate,
		"SSL_CERT_FILE":  certificate,

		"HTTPS_PROXY": proxyURL,
		"https_proxy": proxyURL,
		"NO_PROXY":    notProxied,
		"no_proxy":    notProxied,
	}
}
