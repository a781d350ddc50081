package packctl_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

const pageSize = 2

func pageOf(items []value.Object, start int) []value.Object {
	start = min(max(start, 0), len(items))
	return append([]value.Object{}, items[start:min(start+pageSize, len(items))]...)
}

func withList(list string) map[string]string {
	return map[string]string{"pack/platform.yaml": strings.Replace(mockPlatform, "{http: GET /items}", list, 1)}
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}

func TestEveryWayOfPagingFindsAll(t *testing.T) {
	fromZero := func(_ http.ResponseWriter, r *http.Request, all []value.Object) any {
		return pageOf(all, number(r, "page")*pageSize)
	}

	for _, c := range []struct {
		name, list string
		answer     func(w http.ResponseWriter, r *http.Request, all []value.Object) any
	}{{
		name: "by the header Link",
		list: "{http: GET /items}",
		answer: func(w http.ResponseWriter, r *http.Request, all []value.Object) any {
			if next := number(r, "after") + pageSize; next < len(all) {
				w.Header().Set("Link", fmt.Sprintf(`</items>; title="a, b"; rel=first, <http://inside:81/items?after=%d>; rel="next last"`, next))
			}
			return pageOf(all, number(r, "after"))
		},
	}, {
		name: "until a 404",
		list: `{http: "GET /items?page={page}"}`,
		answer: func(w http.ResponseWriter, r *http.Request, all []value.Object) any {
			page := pageOf(all, (number(r, "page")-1)*pageSize)
			if number(r, "page") != 1 && (len(page) == 0 || number(r, "page") < 1) {
				w.WriteHeader(http.StatusNotFound)
			}
			return page
		},
	}, {
		name:   "from 0, as the file says",
		list:   `{http: "GET /items?page={page}", first_page: 0}`,
		answer: fromZero,
	}, {
		name:   "from 0, although the file does not say",
		list:   `{http: "GET /items?page={page}"}`,
		answer: fromZero,
	}, {
		name: "by a total, where a page past the end is an error",
		list: `{http: "GET /items?from={offset}", total: '$current["x-total"]'}`,
		answer: func(w http.ResponseWriter, r *http.Request, all []value.Object) any {
			w.Header().Set("X-Total", fmt.Sprint(len(all)))
			if from := number(r, "from"); from > 0 && from >= len(all) {
				w.WriteHeader(http.StatusBadRequest)
			}
			return pageOf(all, number(r, "from"))
		},
	}, {
		name: "by POST, with the offset in the body",
		list: `{http: POST /search, send: '{skip: .offset}'}`,
		answer: func(_ http.ResponseWriter, r *http.Request, all []value.Object) any {
			data, _ := io.ReadAll(r.Body)
			body, _ := value.Parse(data)
			skip, _ := strconv.Atoi(value.Text(body.(value.Object)["skip"]))
			return pageOf(all, skip)
		},
	}} {
		t.Run(c.name, func(t *testing.T) {
			withMock(t, withList(c.list), func(m *mock) {
				m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
					Equal(t, "the host", r.URL.Host, "localhost")
					if r.Method == http.MethodGet || r.URL.Path == "/search" {
						_, _ = w.Write(value.Encode(c.answer(w, r, m.objects["items"])))
					} else {
						serve(w)
					}
				}
				m.deploy()
				m.expect("0/0/0/3/0")
			})
		})
	}
}

func TestASecondPageThatIsWronglyEmpty(t *testing.T) {
	hideSecondPage := func(m *mock, hidden *bool) {
		m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			if r.Method != http.MethodGet || r.URL.Path != "/items" {
				*hidden = *hidden && r.Method == http.MethodGet
				serve(w)
				return
			}

			all := m.objects["items"]
			page := pageOf(all, number(r, "from"))
			if *hidden && number(r, "from") > 0 {
				page = page[:0]
			}
			_, _ = w.Write(value.Encode(value.Object{"items": page, "total": len(all)}))
		}
	}
	const list = `{http: "GET /items?from={offset}", reply: .items`

	t.Run("is an error where there is a total", func(t *testing.T) {
		withMock(t, withList(list+", total: .total}"), func(m *mock) {
			var hidden bool
			hideSecondPage(m, &hidden)
			m.deploy()

			hidden = true
			_, err := m.job.Discover(m.t.Context())
			Fails(t, err, "it counts 3, and they end after 2")
		})
	})

	t.Run("is a question where there is a ledger", func(t *testing.T) {
		files := withList(list + "}")
		files["pack/platform.yaml"] += mockLedger
		withMock(t, files, func(m *mock) {
			var hidden bool
			hideSecondPage(m, &hidden)
			m.deploy()

			hidden = true
			m.expect("0/0/0/2/1")
		})
	})

	t.Run("and else the reading back names the duplicate", func(t *testing.T) {
		withMock(t, withList(list+"}"), func(m *mock) {
			var hidden bool
			hideSecondPage(m, &hidden)
			m.deploy()

			hidden = true
			report := m.apply()
			Equal(t, "the success", report.Succeeded(), false)
			Contains(t, report.Summary(""), "items/c: the target has it more than once, with the ids 3, 4")
		})
	})
}

func TestAVariableInAHeaderIsFilled(t *testing.T) {
	withMock(t, map[string]string{"pack/platform.yaml": mockPlatform + "vars: [org]\nheaders: {X-Org: \"org-{var.org}\"}"}, func(m *mock) {
		m.job.Vars = map[string]string{"org": "7"}
		m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			Equal(t, "the header", r.Header.Get("X-Org"), "org-7")
			serve(w)
		}
		m.deploy()
	})
}

func TestAStrangerWithAnEmptyPartInItsIDIsNoObstacle(t *testing.T) {
	platform := strings.NewReplacer("id: id", "id: [area, name]", "ids: server", "ids: name", "    match: name\n", "", "{id}", "{name}").Replace(mockPlatform)
	withMock(t, map[string]string{"pack/platform.yaml": platform, "pack/items.json": `{"area": "x", "name": "a"}`}, func(m *mock) {
		m.objects["items"] = []value.Object{{"area": "x", "name": ""}, {"area": nil, "name": "b"}, {"area": "", "name": ""}}
		m.expect("1/0/0/0/0")
	})
}
