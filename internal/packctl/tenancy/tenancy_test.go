package tenancy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
	. "toolfit/internal/support/testkit"
)

// send makes a request, given as "METHOD PATH BODY".
func send(memory *tenancy.Tenancy, token, request string) *httptest.ResponseRecorder {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	r := httptest.NewRequest(method, "/api"+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+token)

	reply := httptest.NewRecorder()
	memory.Handler().ServeHTTP(reply, r)
	return reply
}

// allIDs returns the ids of all objects, by the names of their kinds.
func allIDs(memory *tenancy.Tenancy) string {
	all := memory.Dump()
	var ids []string
	for _, kind := range value.SortedKeys(all) {
		for _, object := range all[kind] {
			ids = append(ids, value.Text(object["id"]))
		}
	}
	return strings.Join(ids, " ")
}

func withWorkspace() *tenancy.Tenancy {
	memory := tenancy.New("token")
	memory.Load(tenancy.Objects{
		"dashboards": {{"id": "d", "name": "D", "workspace": "w"}},
		"fields":     {{"id": "f", "name": "F"}},
		"views":      {{"id": "v", "name": "V", "workspace": "w", "columns": []any{"f"}}},
		"workspaces": {{"id": "w", "name": "W", "home": "d"}},
	})
	return memory
}

func TestWrites(t *testing.T) {
	const unchanged = "d f v w"
	for _, c := range []struct {
		name    string
		request string
		status  int
		reply   string
		ids     string
	}{
		{"a create gets defaults", `POST /fields {"id":"g","name":"G"}`, 200, `"enabled":true`, "d f g v w"},
		{"a name is needed", `POST /fields {"id":"g"}`, 400, "needs an id and a name", unchanged},
		{"ids are unique", `POST /fields {"id":"f","name":"G"}`, 409, "is taken", unchanged},
		{"names are unique", `POST /fields {"id":"g","name":"F"}`, 409, "is taken by f", unchanged},
		{"references are checked", `POST /fields {"id":"g","name":"G","lookup":"x"}`, 422, "among the lookups", unchanged},
		{"a batch is all or nothing", `POST /fields [{"id":"g","name":"G"},{}]`, 400, "needs an id", unchanged},
		{"an object may keep its name", `PATCH /fields/f {"name":"F"}`, 200, `"revision":2`, unchanged},
		{"an id cannot change", `PATCH /fields/f {"id":"g"}`, 400, "no other id", unchanged},
		{"the server's fields cannot be set", `PATCH /fields/f {"revision":9}`, 400, "have no field", unchanged},
		{"a reference blocks a delete", "DELETE /fields/f", 409, "still used by views", unchanged},
		{"a delete cascades", "DELETE /workspaces/w", 200, `"deleted":true`, "f"},
		{"an unknown id", "DELETE /fields/x", 404, "fields has no", unchanged},
	} {
		t.Run(c.name, func(t *testing.T) {
			memory := withWorkspace()
			reply := send(memory, "token", c.request)
			Equal(t, "the status", reply.Code, c.status)
			Contains(t, reply.Body.String(), c.reply)
			Equal(t, "the objects", allIDs(memory), c.ids)
		})
	}
}

func TestDeletingADashboardUnsetsTheHome(t *testing.T) {
	memory := withWorkspace()
	send(memory, "token", "DELETE /dashboards/d")
	Contains(t, send(memory, "token", "GET /workspaces/w").Body.String(), `"home":null`)
}

func TestAWrongTokenIsRefused(t *testing.T) {
	Equal(t, "the status", send(withWorkspace(), "other", "GET /fields").Code, http.StatusUnauthorized)
}

func TestPages(t *testing.T) {
	memory := tenancy.New("token")
	for i := range tenancy.PageSize + 1 {
		memory.Load(tenancy.Objects{"fields": {{"id": fmt.Sprint(i), "name": fmt.Sprint(i)}}})
	}

	for page, want := range map[string]int{
		"":                    tenancy.PageSize,
		"-1":                  tenancy.PageSize,
		"2":                   1,
		"3":                   0,
		"9223372036854775807": 0,
	} {
		reply := send(memory, "token", "GET /fields?page="+page).Body.String()
		Equal(t, "the count on page "+page, strings.Count(reply, `"id":`), want)
		Contains(t, reply, `"data":[`, `"pages":2`)
	}
}

// Runs of the install experiment can be compared only while this holds.
func TestASeedAlwaysGivesTheSameBuild(t *testing.T) {
	for _, c := range []struct {
		recipe string
		seed   uint64
		want   string
	}{
		{"small", 1, "597917a230b7c87f"},
		{"small", 7, "569b37ebb3c71ba0"},
		{"reporting", 1, "94617b515bace1f7"},
		{"credit-risk", 7, "5bfc2f587beaa4dc"},
	} {
		build := tenancy.Recipes[c.recipe].Build(c.seed)
		Equal(t, "the fingerprint of "+c.recipe, fingerprint.Of([]any{build, build.Files()}), c.want)
	}
}
