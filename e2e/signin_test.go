package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	. "toolfit/internal/support/testkit"
)

// An authority is an MCP server and its authorisation server. It is as strict as hosted ones are:
// it checks PKCE and the resource, and takes each code and each refresh token only once.
type authority struct {
	url string

	mu                 sync.Mutex
	challenge          string
	code               string
	access, refresh    string
	signIns, refreshes int
	denies             bool
}

func newAuthority(t testing.TB) *authority {
	a := new(authority)
	mux := http.NewServeMux()
	a.url = serve(t, mux)

	tools := mcp.NewStreamableHTTPHandler(wordServer(func(*mcp.CallToolRequest) {}), nil)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if a.accepts(r) {
			tools.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+a.url+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	mux.HandleFunc("/resource", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, map[string]any{"resource": a.url + "/mcp", "authorization_servers": []string{a.url}})
	})
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, map[string]any{
			"issuer": a.url, "authorization_endpoint": a.url + "/authorize", "token_endpoint": a.url + "/token",
			"registration_endpoint": a.url + "/register", "code_challenge_methods_supported": []string{"S256"},
		})
	})
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusCreated, map[string]any{"client_id": "registered", "token_endpoint_auth_method": "none"})
	})
	mux.HandleFunc("/authorize", a.authorize)
	mux.HandleFunc("/token", a.token)
	return a
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (a *authority) accepts(r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.access != "" && r.Header.Get("Authorization") == "Bearer "+a.access
}

func (a *authority) authorize(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.signIns++
	a.challenge = r.FormValue("code_challenge")
	a.code = rand.Text()

	back := url.Values{"state": {r.FormValue("state")}, "code": {a.code}}
	if a.denies {
		back.Set("error", "access_denied")
	}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (a *authority) token(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	hasCode := a.code != "" && r.FormValue("code") == a.code && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge
	hasRefresh := a.refresh != "" && r.FormValue("refresh_token") == a.refresh
	if !hasCode && !hasRefresh || r.FormValue("resource") != a.url+"/mcp" {
		answer(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}

	if hasRefresh {
		a.refreshes++
	}
	a.code = ""
	a.access = "dummy-access-" + rand.Text()
	a.refresh = "dummy-refresh-" + rand.Text()
	answer(w, http.StatusOK, map[string]any{"token_type": "Bearer", "access_token": a.access, "refresh_token": a.refresh, "expires_in": 3600})
}

func (a *authority) change(how func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	how()
}

func (a *authority) expire() { a.change(func() { a.access = "" }) }

func (a *authority) counts() (text string) {
	a.change(func() { text = fmt.Sprintf("%d sign-ins, %d refreshes", a.signIns, a.refreshes) })
	return text
}

// userWithBrowser has one who is signed in to every site.
func userWithBrowser(t testing.TB) *user {
	return newUser(t, "BROWSER="+Need(t, "curl")+" --silent --location --output /dev/null")
}

func TestSigningInOnceServesEveryCommand(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	address := a.url + "/mcp"
	u := userWithBrowser(t)
	u.write(map[string]string{".mcp.json": fmt.Sprintf(`{"mcpServers": {"words": {"type": "http", "url": %q}}}`, address)})
	u.write(usesTheWord(address))
	inspect := func() output { return u.run("toolfit inspect .mcp.json --format json") }

	Contains(t, inspect().stdout, "needs_sign_in", "toolfit login "+address)
	Contains(t, u.exits(1, "toolfit check x --arm mcp").all(), "toolfit login "+address)
	Equal(t, "before", a.counts(), "0 sign-ins, 0 refreshes")

	login := u.run("toolfit login " + address)
	file := regexp.MustCompile(`(?s)/.*\.json`).FindString(login.stdout)
	info, err := os.Stat(file)
	Must(t, err)
	Equal(t, "the file's mode", info.Mode().Perm(), 0o600)
	Contains(t, ReadFile(t, file), `"format": 1`, "dummy-refresh-")

	t.Log("commands that find the token worn at the same time share one refresh")
	a.expire()
	var together sync.WaitGroup
	for range 4 {
		together.Go(func() {
			o := inspect()
			Equal(t, "the status", o.json("servers.0.status").Str, "listed")
			Lacks(t, o.all(), "dummy-")
		})
	}
	together.Wait()
	Equal(t, "after inspect", a.counts(), "1 sign-ins, 1 refreshes")

	relayed := u.connect("2025-11-25", nil, "toolfit relay -- "+address)
	a.expire()
	expectCall(t, relayed, true, "word", "{}", "hello")
	Must(t, relayed.Close())

	a.expire()
	Equal(t, "clean trials", u.run("toolfit run x --trials 1 --out run --format json").json("cells.#.clean|@ugly").Raw, "[1,1]")
	Equal(t, "after the relay and the run", a.counts(), "1 sign-ins, 3 refreshes")
	Lacks(t, login.all()+u.stored("run"), "dummy-")

	u.run("toolfit login --forget " + address)
	Contains(t, inspect().stdout, "needs_sign_in")
}

func TestTheRelaySignsInWhenItMust(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	relayed := userWithBrowser(t).connect("2025-11-25", nil, "toolfit relay -- "+a.url+"/mcp")
	expectCall(t, relayed, true, "word", "{}", "hello")

	a.expire()
	a.change(func() { a.refresh = "" })
	expectCall(t, relayed, true, "word", "{}", "hello")
	Equal(t, "with a revoked grant", a.counts(), "2 sign-ins, 0 refreshes")
}

func TestASignInThatIsDenied(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.change(func() { a.denies = true })
	u := userWithBrowser(t)

	Contains(t, u.exits(1, "toolfit login "+a.url+"/mcp").stderr, "access_denied")
	Equal(t, "the pages that were opened", a.counts(), "1 sign-ins, 0 refreshes")
	Equal(t, "what is stored", len(filesIn(t, u.home)), 0)
}
