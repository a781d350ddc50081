package packctl_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

var withLedger = map[string]string{"pack/platform.yaml": strings.Replace(mockPlatform, "    stamp: {in: note}\n", "", 1) + mockLedger}

// bothWays runs a test with stamps on the objects, and with a ledger.
func bothWays(t *testing.T, test func(m *mock)) {
	t.Run("stamps", func(t *testing.T) { withMock(t, nil, test) })
	t.Run("ledger", func(t *testing.T) { withMock(t, withLedger, test) })
}

// atFirstWrite has something happen in place of the first write of an item.
func (m *mock) atFirstWrite(happen func(w http.ResponseWriter, serve func(http.ResponseWriter))) {
	var happened atomic.Bool
	m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		writesItem := r.Method != http.MethodGet && strings.HasPrefix(r.URL.Path, "/items")
		if !writesItem || happened.Swap(true) {
			serve(w)
			return
		}
		happen(w, serve)
	}
}

func TestAWriteThatLandsLateIsNotSentAgain(t *testing.T) {
	bothWays(t, func(m *mock) {
		m.atFirstWrite(func(w http.ResponseWriter, serve func(http.ResponseWriter)) {
			time.AfterFunc(3*time.Second, func() { serve(httptest.NewRecorder()) })
			w.WriteHeader(http.StatusBadGateway)
		})
		m.deploy()
		Equal(m.t, "the items", len(m.objects["items"]), 3)
	})
}

func TestAnEditDuringADeployIsNotWrittenOver(t *testing.T) {
	for name, change := range map[string][]string{"an update": {`"size": 1`, `"size": 2`}, "a delete": {`"name": "`, `"name": "new-`}} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(m *mock) {
				m.deploy()
				m.edit("items.json", change...)
				m.job.Decide = []string{"*=delete"}
				m.atFirstWrite(func(w http.ResponseWriter, serve func(http.ResponseWriter)) {
					m.item("c")["size"] = "theirs"
					serve(w)
				})

				Contains(m.t, m.apply().Run.Error, "items/c: it was edited on the target after the plan was made, in size")
				Equal(m.t, "the size", m.item("c")["size"], "theirs")
			})
		})
	}
}

func TestAConditionalWriteNamesWhatWasSeen(t *testing.T) {
	for name, keys := range map[string][]string{
		"a version": {"version: revision", `{If-Match: '"{version}"'}`},
		"an ETag":   {`get: {http: "GET /items/{id}"}` + "\n    ignore: revision", `{If-Match: "{etag}"}`},
	} {
		platform := strings.Replace(mockPlatform, `update: {http: "PATCH /items/{id}"}`, keys[0]+"\n    update: {http: \"PATCH /items/{id}\", headers: "+keys[1]+"}", 1)
		t.Run(name, func(t *testing.T) {
			withMock(t, map[string]string{"pack/platform.yaml": platform, "pack/items.json": `{"name": "a", "size": 1}`}, func(m *mock) {
				m.onWrite = func(o value.Object) { o["revision"] = 7 }
				m.deploy()
				m.edit("items.json", "1", "2")

				m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
					if r.Method == http.MethodGet {
						w.Header().Set("ETag", `"7"`)
						serve(w)
						return
					}
					Equal(t, "the condition", r.Header.Get("If-Match"), `"7"`)
					w.WriteHeader(http.StatusPreconditionFailed) // someone was quicker
				}
				Contains(t, m.apply().Run.Error, "edited on the target after the plan was made")
			})
		})
	}
}

func TestWhatTheServerFillsInIsPartOfTheRecord(t *testing.T) {
	bothWays(t, func(m *mock) {
		revision := 0
		m.onWrite = func(o value.Object) {
			revision++
			o["revision"] = revision
			o["changed"] = time.Now().Format(time.RFC3339)
			if o["state"] == nil {
				o["state"] = "on"
			}
		}
		m.deploy()
		m.expect("0/0/0/3/0")

		m.t.Log("the pack may set such a field unasked")
		m.edit("items.json", `"a", "size": 1`, `"a", "state": "half"`)
		m.expect("0/1/0/2/0")
		m.deploy()

		m.t.Log("an edit to one is drift, which can be put back")
		m.item("b")["state"] = "off"
		m.expect("0/0/0/2/1")
		m.job.Decide = []string{"items/b=overwrite"}
		m.deploy()
		Equal(m.t, "the state", m.item("b")["state"], "on")
		m.expect("0/0/0/3/0")
	})
}

func TestAFieldWithNoRoomGetsAShortStamp(t *testing.T) {
	const room = 100
	wide := map[string]string{"pack/items.json": `{"name": "a", "size": 1, "colour": 1, "weight": 1, "height": 1}`}

	check := func(m *mock) {
		m.deploy()
		m.expect("0/0/0/1/0")
		m.item("a")["colour"] = "theirs"
		m.edit("items.json", `"size": 1`, `"size": 2`)
		m.expect("0/1/0/0/0")
	}

	t.Run("if the server refuses a long one", func(t *testing.T) {
		withMock(t, wide, func(m *mock) {
			m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
				data, _ := io.ReadAll(r.Body)
				if body, _ := value.Parse(data); len(value.Text(value.Path{"note"}.Get(body))) > room {
					w.WriteHeader(http.StatusUnprocessableEntity)
					return
				}
				serve(w)
			}
			check(m)
		})
	})
	t.Run("or cuts it off", func(t *testing.T) {
		withMock(t, wide, func(m *mock) {
			m.onWrite = func(o value.Object) { o["note"] = fmt.Sprintf("%.*s", room, o["note"]) }
			check(m)
		})
	})
}

func TestTheCauseAtTheEndOfALongErrorIsKept(t *testing.T) {
	withMock(t, nil, func(m *mock) {
		m.atFirstWrite(func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
			w.WriteHeader(http.StatusInternalServerError)
			fmt.Fprint(w, "insert into items ", strings.Repeat("(a column), ", 2000), "- violates the constraint sizes")
		})
		report := m.apply()
		for _, text := range []string{report.Summary(""), report.JSON()} {
			Contains(t, text, "could not create items/a", "violates the constraint sizes")
		}
	})
}

func TestTheLease(t *testing.T) {
	elsewhere := func(m *mock) (*review.Report, error) {
		job := m.job
		job.Store = review.Store(m.t.TempDir())
		planned, err := job.Discover(m.t.Context())
		Must(m.t, err)
		return job.Apply(m.t.Context(), planned.Plan, false)
	}

	t.Run("keeps a second writer out, however long the first takes", func(t *testing.T) {
		withMock(t, withLedger, func(m *mock) {
			m.atFirstWrite(func(w http.ResponseWriter, serve func(http.ResponseWriter)) {
				time.Sleep(100 * time.Second)
				_, err := elsewhere(m)
				Fails(t, err, "refused, and nothing was written", "@", "since 2000-01-01 00:00:00 UTC, to deploy p 1.0.0")
				serve(w)
			})
			m.deploy()
			Equal(t, "the texts, which are the ledger alone", len(m.objects["texts"]), 1)
		})
	})

	t.Run("of a dead run runs out, and at once on its own machine", func(t *testing.T) {
		for _, sameMachine := range []bool{true, false} {
			withMock(t, withLedger, func(m *mock) {
				ctx, kill := context.WithCancel(m.t.Context())
				m.atFirstWrite(func(w http.ResponseWriter, serve func(http.ResponseWriter)) {
					time.AfterFunc(2*time.Second, func() { serve(httptest.NewRecorder()) })
					kill()
					w.WriteHeader(http.StatusGatewayTimeout)
				})
				_, err := m.job.Apply(ctx, m.discover().Plan, false)
				Must(t, err)

				if !sameMachine {
					_, err = elsewhere(m)
					Fails(t, err, "its lease runs out at 00:01:00")
					time.Sleep(time.Minute)
					m.job.Store = review.Store(t.TempDir())
				}
				time.Sleep(3 * time.Second)
				m.deploy()
				Equal(t, "the items", len(m.objects["items"]), 3)
				Equal(t, "the texts", len(m.objects["texts"]), 1)
			})
		}
	})

	t.Run("that cannot be renewed ends the writing", func(t *testing.T) {
		withMock(t, withLedger, func(m *mock) {
			m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
				if r.Method == http.MethodPost && r.URL.Path == "/items" {
					time.Sleep(40 * time.Second)
				}
				if r.Method == http.MethodPatch {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				serve(w)
			}
			Contains(t, m.apply().Run.Error, "could not be renewed")
			Equal(t, "the writes", len(m.writes), 2)
		})
	})
}
