package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world"
	"toolfit/internal/harness/world/github/hub"
	. "toolfit/internal/support/testkit"
)

// farHub stands for a real GitHub. Interfere, if set, may answer in its place.
type farHub struct {
	backend
	url       string
	interfere atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newFarHub(t *testing.T) *farHub {
	h := hub.New("org")
	far := &farHub{backend: backend{h, map[hub.Role]string{}}}
	for role, name := range tokenVars {
		far.tokens[role] = "dummy-" + name
		h.Grant(far.tokens[role], "someone", role)
		t.Setenv(name, far.tokens[role])
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := far.interfere.Load(); f == nil || !(*f)(w, r) {
			h.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	far.url = server.URL
	return far
}

func (far *farHub) open(t *testing.T, leases string) (*Live, []string) {
	l, err := NewLive(far.url, "org")
	Must(t, err)
	swept, err := l.Open(t.Context(), leases)
	Must(t, err)
	t.Cleanup(l.Close)
	return l, swept
}

func (far *farHub) names(t *testing.T) string {
	list, err := far.call(t.Context(), http.MethodGet, "/orgs/org/repos", nil)
	Must(t, err)
	return list.Get("#.name").Raw
}

func worldDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "w")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "w")
}

func TestOnlyWhatADeadRunMarkedIsSwept(t *testing.T) {
	far := newFarHub(t)
	leases := t.TempDir()
	crashed, _ := far.open(t, leases)
	running, _ := far.open(t, leases)
	left, err := crashed.Start(t.Context(), worldDir(t), 0)
	Must(t, err)
	busy, err := running.Start(t.Context(), worldDir(t), 0)
	Must(t, err)
	mark := markPrefix + crashed.lease.runID
	for _, repo := range []map[string]any{
		{"name": "toolfit-unmarked", "private": true},
		{"name": "toolfit-public", "homepage": mark},
		{"name": "renamed", "private": true, "homepage": mark},
		{"name": "toolfit-elsewhere", "private": true, "homepage": markPrefix + strings.Repeat("a", 26)},
	} {
		_, err := far.call(t.Context(), http.MethodPost, "/orgs/org/repos", repo)
		Must(t, err)
	}
	crashed.Close()

	next, swept := far.open(t, leases)
	Equal(t, "what was swept", fmt.Sprint(swept), "["+left.Vars["name"]+"]")
	Must(t, busy.Close(t.Context()))
	Must(t, left.Close(t.Context()))
	Equal(t, "what is left", far.names(t), `["toolfit-unmarked","toolfit-public","renamed","toolfit-elsewhere"]`)

	old := fmt.Sprintf(`{"full_name":"org/toolfit-x","private":true,"homepage":"%s%s","created_at":%q}`,
		markPrefix, strings.Repeat("a", 26), time.Now().Add(-25*time.Hour).Format(time.RFC3339))
	Equal(t, "another machine's is left over after a day", next.leftOver(gjson.Parse(old)), true)
	Equal(t, "a fork of it is left over", next.leftOver(gjson.Parse(`{"fork":true,`+old[1:])), false)
}

func TestARepositoryWhoseMarkIsGoneStays(t *testing.T) {
	far := newFarHub(t)
	l, _ := far.open(t, t.TempDir())
	w, err := l.Start(t.Context(), worldDir(t), 0)
	Must(t, err)
	_, err = far.call(t.Context(), http.MethodPatch, "/repos/"+w.Vars["repo"], map[string]any{"homepage": ""})
	Must(t, err)
	Fails(t, w.Close(t.Context()), "left alone")
	Contains(t, far.names(t), w.Vars["name"])
}

func TestARepositoryIsDeletedWhenItsMakingSeemedToFail(t *testing.T) {
	far := newFarHub(t)
	l, _ := far.open(t, t.TempDir())
	far.interfere.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			far.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		}
		return r.Method == http.MethodPost
	}))
	w, err := l.Start(t.Context(), worldDir(t), 0)
	Fails(t, err, "502")
	Contains(t, far.names(t), repoPrefix)
	Must(t, w.Close(t.Context()))
	Equal(t, "what is left", far.names(t), "[]")
}

func TestARepositoryThatIsStillBeingMadeIsWaitedFor(t *testing.T) {
	far := newFarHub(t)
	l, _ := far.open(t, t.TempDir())
	refuseFirst := func(method string, statuses ...int) {
		var seen atomic.Int32
		far.interfere.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method != method || int(seen.Load()) == len(statuses) {
				return false
			}
			status := statuses[seen.Add(1)-1]
			message := ""
			if status == http.StatusForbidden {
				message = "Repository cannot be deleted until it is done being created on disk."
			}
			writeJSON(w, status, map[string]any{"message": message})
			return true
		}))
	}
	refuseFirst(http.MethodGet, 404, 404, 409)
	w, err := l.Start(t.Context(), worldDir(t), 0)
	Must(t, err)
	_, err = l.backend(func(error) {}).call(t.Context(), http.MethodGet, "/repos/"+w.Vars["repo"]+"/readme", nil)
	Must(t, err)

	refuseFirst(http.MethodDelete, 403, 409)
	Must(t, w.Close(t.Context()))
	Equal(t, "what is left", far.names(t), "[]")
}

// throughProxy sends a request to a live auth proxy whose token for writing can administer too.
func (far *farHub) throughProxy(t *testing.T, method, target string) int {
	l, _ := far.open(t, t.TempDir())
	proxy := &authProxy{backend: l.backend(func(error) {}), log: new(world.Log), roles: map[string]hub.Role{"agent": hub.Admin}}
	request := httptest.NewRequest(method, target, nil)
	reply := httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer agent")
	proxy.ServeHTTP(reply, request)
	return reply.Code
}

func TestAnArmDeletesNoRepositoryWhateverItsToken(t *testing.T) {
	far := newFarHub(t)
	_, err := far.call(t.Context(), http.MethodPost, "/orgs/org/repos", map[string]any{"name": "precious"})
	Must(t, err)
	for _, target := range []string{"/repos/org/precious", "/api/v3/repos/org/precious/", "/repositories/1003"} {
		Equal(t, target, far.throughProxy(t, http.MethodDelete, target), http.StatusForbidden)
	}
	Equal(t, "deleting a label", far.throughProxy(t, http.MethodDelete, "/repos/org/precious/labels/bug"), http.StatusNoContent)
	Equal(t, "what is left", far.names(t), `["precious"]`)
}

func TestARealTokenGoesToNoOtherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another host was sent %q", hub.Token(r))
	}))
	defer other.Close()
	newFarHub(t).throughProxy(t, http.MethodGet, "http:@"+other.Listener.Addr().String()+"/")
}

func TestWhatCountsAsALimit(t *testing.T) {
	for _, c := range []struct {
		path, remaining string
		status          int
		body            string
		limited         bool
	}{
		{"/graphql", "0", 200, `{"errors":[{"message":"API rate limit already exceeded for user ID 1."}]}`, true},
		{"/graphql", "9", 200, `{"errors":[{"message":"You have exceeded a secondary rate limit."}]}`, true},
		{"/graphql", "9", 200, `{"data":{"createIssue":null},"errors":[{"message":"was submitted too quickly"}]}`, true},
		{"/repos/o/r/issues", "9", 422, `{"message":"Validation Failed","errors":[{"message":"was submitted too quickly"}]}`, true},
		{"/repos/o/r/issues", "9", 403, `{"message":"` + hub.NotAccessible + `"}`, false},
		{"/repos/o/r/git/commits", "0", 201, `{"message":"Heed the secondary rate limit"}`, false},
	} {
		response := &http.Response{StatusCode: c.status, Header: http.Header{"X-Ratelimit-Remaining": {c.remaining}},
			Body: io.NopCloser(strings.NewReader(c.body)), Request: httptest.NewRequest(http.MethodPost, c.path, nil)}
		_, limited := rateLimitWait(response)
		Equal(t, c.body, limited, c.limited)
	}
}

func TestRateLimits(t *testing.T) {
	far := newFarHub(t)
	l, _ := far.open(t, t.TempDir())
	var refusals atomic.Int32
	limit := func(times int32, header, value string) {
		refusals.Store(0)
		far.interfere.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
			if refusals.Add(1) > times {
				return false
			}
			w.Header().Set("X-Ratelimit-Remaining", "0")
			w.Header().Set(header, value)
			http.Error(w, `{"message":"API rate limit exceeded"}`, http.StatusForbidden)
			return true
		}))
	}
	limit(2, "Retry-After", "0")
	w, err := l.Start(t.Context(), worldDir(t), 0)
	Must(t, err)
	Must(t, w.Health())

	// A limit that would outlast the trial makes it an error, and is not tried again.
	limit(1, "X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
	response, err := w.Client().Get(w.URL + "/user")
	Must(t, err)
	defer response.Body.Close()
	Fails(t, w.Health(), "rate limit holds for another")
	Equal(t, "requests", refusals.Load(), 1)
	Must(t, w.Close(t.Context()))

	paced := &remote{writeGap: time.Hour}
	Equal(t, "the waits of two writes", fmt.Sprint(paced.reserveWrite(), paced.reserveWrite().Round(time.Minute)), "0s 1h0m0s")
}

func TestWhichFailuresAreTriedAgain(t *testing.T) {
	for _, c := range []struct {
		method   string
		status   int
		requests int32
		failure  string
	}{
		{http.MethodGet, http.StatusServiceUnavailable, maxAttempts, "GitHub answered 503"},
		{http.MethodPost, http.StatusServiceUnavailable, 1, "GitHub answered 503"},
		{http.MethodPost, http.StatusTooManyRequests, maxAttempts, "rate limit holds for another 0s"},
		{http.MethodGet, http.StatusUnauthorized, 1, "refused a token"},
		{http.MethodGet, http.StatusNotImplemented, 1, "with 501"},
	} {
		far := newFarHub(t)
		l, _ := far.open(t, t.TempDir())
		var requests atomic.Int32
		far.interfere.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
			requests.Add(1)
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(c.status)
			return true
		}))

		_, err := l.backend(func(error) {}).call(t.Context(), c.method, "/user", nil)
		Fails(t, err, c.failure)
		Equal(t, fmt.Sprint("requests after ", c.method, " ", c.status), requests.Load(), c.requests)
	}
}

func TestAWaitEndsWithTheContextsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	_, err := repeat(ctx, func() (int, error) {
		cancel(errors.New("the trial is over"))
		return 0, tryAgainAfter(time.Hour)
	})
	Fails(t, err, "the trial is over")
}

func TestWhatALeaseTellsOfARun(t *testing.T) {
	dir := t.TempDir()
	ours, err := takeLease(dir)
	Must(t, err)
	defer ours.release()
	other, err := takeLease(dir)
	Must(t, err)

	Equal(t, "our own run", ours.stateOf(ours.runID), runAlive)
	Equal(t, "another run", ours.stateOf(other.runID), runAlive)
	other.release()
	Equal(t, "that run afterwards", ours.stateOf(other.runID), runEnded)
	for range 2 { // looking must not leave a lease behind
		Equal(t, "another machine's run", ours.stateOf("elsewhere"), runUnknown)
	}
}

func TestLiveSettings(t *testing.T) {
	newFarHub(t)
	l, err := NewLive("github.com", "org")
	Must(t, err)
	for path, want := range map[string]string{
		"/api/v3/user?a=1":   "https://api.github.com/user?a=1",
		"/api/graphql":       "https://api.github.com/graphql",
		"/raw/o/r/main/f":    "https://raw.githubusercontent.com/o/r/main/f",
		"/o/r.git/info/refs": "https://github.com/o/r.git/info/refs",
	} {
		Equal(t, path, l.remote.locate(httptest.NewRequest(http.MethodGet, path, nil)), want)
	}
	_, err = NewLive("http://github.example.com", "org")
	Fails(t, err, "plain http")
	t.Setenv(tokenVars[hub.Write], os.Getenv(tokenVars[hub.Admin]))
	_, err = NewLive("github.com", "org")
	Fails(t, err, "controller's token")
}
