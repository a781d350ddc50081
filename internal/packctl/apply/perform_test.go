package apply

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"toolfit/internal/packctl/plan/plantest"
	"toolfit/internal/packctl/shelf"
	"toolfit/internal/packctl/target"
	. "toolfit/internal/support/testkit"
)

// A flakyServer answers the first create with a status, and takes all later ones.
type flakyServer struct {
	status     int
	takesFirst bool // in spite of the status

	mu      sync.Mutex
	methods []string
	stored  []byte
}

func (s *flakyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.methods = append(s.methods, r.Method)
	first := len(s.methods) == 1

	if r.Method == http.MethodGet {
		fmt.Fprintf(w, "[%s]", s.stored)
		return
	}
	if s.takesFirst || !first {
		s.stored, _ = io.ReadAll(r.Body)
	}
	if first {
		w.WriteHeader(s.status)
	}
}

func TestAWriteIsNeverSentAgainIfTheTargetMayHaveIt(t *testing.T) {
	for _, c := range []struct {
		name     string
		status   int
		taken    bool
		requests string // without repeats
		writes   int
		err      string
	}{
		{name: "a refusal is final", status: 400, requests: "POST", writes: 1, err: "could not create tables/t"},
		{name: "what was turned away is sent again", status: 429, requests: "POST", writes: 2},
		{name: "a lost write is looked for, and then sent again", status: 502, requests: "POST GET POST", writes: 2},
		{name: "unless it is found", status: 502, taken: true, requests: "POST GET", writes: 1},
		{name: "a pending write is only looked for", status: 504, requests: "POST GET", writes: 1, err: "may still be at it"},
		{name: "and is done if it is found", status: 504, taken: true, requests: "POST GET", writes: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			flaky := &flakyServer{status: c.status, takesFirst: c.taken}
			server := httptest.NewServer(flaky)
			defer server.Close()

			result, err := createTable(t, server.URL)
			if c.err == "" {
				Must(t, err)
			} else {
				Fails(t, err, c.err)
			}
			Equal(t, "the requests", strings.Join(slices.Compact(flaky.methods), " "), c.requests)
			Equal(t, "the writes", result.Requests, c.writes)
			Equal(t, "whether the step is done", len(result.Done) == 1, c.err == "")
			Equal(t, "whether the step has failed", len(result.Failed) == 1, c.err != "")
		})
	}
}

func createTable(t *testing.T, url string) (Result, error) {
	p := plantest.Setup{Pack: "tables/t"}.Plan(t)
	dir := Folder(t, map[string]string{"target.yaml": "url: " + url + "\nsettle: 1ms"})

	file, err := target.Load(filepath.Join(dir, "target.yaml"))
	Must(t, err)
	client, err := target.NewClient(file, p.Pack.Platform, nil)
	Must(t, err)
	defer client.Close()
	journal, err := OpenJournal(filepath.Join(dir, "journal.jsonl"), p.Hash)
	Must(t, err)
	defer journal.Close()

	texts, err := shelf.Read(t.Context(), client)
	Must(t, err)
	return Run(t.Context(), p, Means{Client: client, Shelf: texts, Journal: journal})
}
