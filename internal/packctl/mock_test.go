package packctl_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

// mockPlatform describes a mock. It has no ledger, so stamps stand in the notes.
const mockPlatform = `format: 2
name: mock
kinds:
  items:
    id: id
    ids: server
    match: name
    stamp: {in: note}
    list: {http: GET /items}
    create: {http: POST /items}
    update: {http: "PATCH /items/{id}"}
    delete: {http: "DELETE /items/{id}"}
`

// mockLedger gives it one.
const mockLedger = `
ledger:
  name: name
  text: text
  kind:
    id: id
    ids: server
    match: name
    list: {http: GET /texts}
    create: {http: POST /texts}
    update: {http: "PATCH /texts/{id}"}
    delete: {http: "DELETE /texts/{id}"}
`

// A mock is a plain REST API that takes any object below any path, with a pack and a target for it.
type mock struct {
	t   *testing.T
	job packctl.Job

	// meddle may answer a request in the mock's place, or have serve do so.
	meddle func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter))
	// onWrite is the server's own doing to an object that is created or updated.
	onWrite func(object value.Object)

	mu      sync.Mutex
	objects map[string][]value.Object
	lastID  int
	writes  []string
}

// withMock runs a test in which no time passes. The files are laid over a pack of three items.
func withMock(t *testing.T, files map[string]string, test func(m *mock)) {
	synctest.Test(t, func(t *testing.T) {
		dir := Folder(t, map[string]string{
			"target.yaml":        "url: http://localhost\nproduction: false",
			"pack/pack.yaml":     "name: p\nversion: 1.0.0\nplatform: platform.yaml",
			"pack/platform.yaml": mockPlatform,
			"pack/items.json":    `[{"name": "a", "size": 1}, {"name": "b", "size": 1}, {"name": "c", "size": 1}]`,
		})
		WriteFiles(t, dir, files)

		m := &mock{t: t, objects: map[string][]value.Object{}}
		m.job = packctl.Job{Pack: filepath.Join(dir, "pack"), Target: filepath.Join(dir, "target.yaml"), Store: review.Store(dir), Network: m}
		test(m)
	})
}

func (m *mock) RoundTrip(r *http.Request) (*http.Response, error) {
	var data []byte
	if r.Body != nil {
		data, _ = io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(data)))
	}
	serve := func(w http.ResponseWriter) { m.serve(w, r, data) }

	reply := httptest.NewRecorder()
	if m.meddle != nil {
		m.meddle(reply, r, serve)
	} else {
		serve(reply)
	}
	return reply.Result(), nil
}

func (m *mock) serve(w http.ResponseWriter, r *http.Request, data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()

	kind, id, _ := strings.Cut(r.URL.Path[1:], "/")
	i := slices.IndexFunc(m.objects[kind], func(o value.Object) bool { return value.Text(o["id"]) == id })
	parsed, _ := value.Parse(data)
	fields, _ := parsed.(value.Object)
	if r.Method != http.MethodGet && kind != "texts" {
		m.writes = append(m.writes, r.Method+" "+r.URL.Path)
	}

	var result any
	switch {
	case id == "" && r.Method == http.MethodGet:
		result = append([]value.Object{}, m.objects[kind]...)
	case id == "":
		m.lastID++
		fields["id"] = m.lastID
		m.objects[kind] = append(m.objects[kind], fields)
		result = m.written(fields)
	case i < 0:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		result = m.objects[kind][i]
	case r.Method == http.MethodDelete:
		m.objects[kind] = slices.Delete(m.objects[kind], i, i+1)
	default:
		maps.Copy(m.objects[kind][i], fields)
		result = m.written(m.objects[kind][i])
	}
	_, _ = w.Write(value.Encode(result))
}

func (m *mock) written(object value.Object) value.Object {
	if m.onWrite != nil {
		m.onWrite(object)
	}
	return object
}

// item returns the first item with a name, for a customer to edit.
func (m *mock) item(name string) value.Object {
	i := slices.IndexFunc(m.objects["items"], func(o value.Object) bool { return o["name"] == any(name) })
	if i < 0 {
		m.t.Fatalf("there is no item %s in %v", name, m.objects)
	}
	return m.objects["items"][i]
}

// edit replaces texts in one of the pack's files.
func (m *mock) edit(file string, oldAndNew ...string) {
	WriteFiles(m.t, m.job.Pack, map[string]string{file: strings.NewReplacer(oldAndNew...).Replace(ReadFile(m.t, m.job.Pack, file))})
}

func (m *mock) discover() *review.Report {
	m.t.Helper()
	report, err := m.job.Discover(m.t.Context())
	Must(m.t, err)
	return report
}

// apply plans and carries the plan out, whatever comes of it.
func (m *mock) apply() *review.Report {
	m.t.Helper()
	report, err := m.job.Apply(m.t.Context(), m.discover().Plan, false)
	Must(m.t, err)
	return report
}

func (m *mock) deploy() {
	m.t.Helper()
	if report := m.apply(); !report.Succeeded() {
		m.t.Fatal(report.Summary(""))
	}
}

// expect fails unless a plan has these counts of create/update/delete/unchanged/decide.
func (m *mock) expect(counts string) {
	m.t.Helper()
	r := m.discover()
	got := fmt.Sprintf("%d/%d/%d/%d/%d", r.Count(plan.Create), r.Count(plan.Update), r.Count(plan.Delete), r.Count(plan.Unchanged), r.Count(plan.Open))
	if got != counts {
		m.t.Fatalf("the counts are %s, want %s\n%s", got, counts, r.Summary(""))
	}
}
