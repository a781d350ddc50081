package hub

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

// A client talks to a hub with one repository, for which R stands in a path.
type client struct {
	t     *testing.T
	hub   *Hub
	token string
	seen  func(method, path string, reply *httptest.ResponseRecorder)
}

func newClient(t *testing.T) *client {
	c := &client{t: t, hub: New("org"), token: "admin"}
	c.hub.Grant("admin", "controller", Admin)
	c.hub.Grant("write", "agent", Write)
	c.hub.Grant("read", "agent", Read)
	c.do(201, "POST /orgs/org/repos", `{"name":"r","private":true,"auto_init":true}`)
	return c
}

func (c client) as(token string) *client {
	c.token = token
	return &c
}

func (c *client) send(line, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	if rest, ok := strings.CutPrefix(path, "R"); ok {
		path = "/repos/org/r" + rest
	}
	target := strings.Replace("/api/v3"+path, "/v3/graphql", "/graphql", 1)
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	reply := httptest.NewRecorder()
	request.Header.Set("Authorization", "token "+c.token)
	c.hub.ServeHTTP(reply, request)
	if c.seen != nil {
		c.seen(method, strings.TrimPrefix(request.URL.Path, "/api/v3"), reply)
	}
	return reply
}

func (c *client) do(status int, line string, body ...any) gjson.Result {
	c.t.Helper()
	text := ""
	if body != nil {
		text = fmt.Sprintf(body[0].(string), body[1:]...)
	}
	reply := c.send(line, text)
	if reply.Code != status {
		c.t.Fatalf("%s: %d, want %d: %s", line, reply.Code, status, reply.Body)
	}
	return gjson.Parse(reply.Body.String())
}

func (c *client) put(status int, branch, path, text, sha string) gjson.Result {
	c.t.Helper()
	return c.do(status, "PUT R/contents/"+path, `{"message":"Change it","branch":%q,"content":%q,"sha":%q}`,
		branch, base64.StdEncoding.EncodeToString([]byte(text)), sha)
}

func (c *client) graph(query string) gjson.Result {
	c.t.Helper()
	return c.do(200, "POST /graphql", `{"query":%q}`, query)
}

func TestRefusals(t *testing.T) {
	c := newClient(t)
	sha := c.put(201, "main", "a.txt", "one", "").Get("content.sha").Str
	c.put(422, "main", "a.txt", "two", "")
	c.put(200, "main", "a.txt", "two", sha)
	c.put(409, "main", "a.txt", "three", sha)
	c.put(404, "nowhere", "b.txt", "one", "")
	c.put(422, "main", "a.txt/b", "one", "")
	Equal(t, "the detail", c.do(422, "POST R/issues", `{"body":"x"}`).Get("errors.0.[field,code]").Raw, `["title","missing_field"]`)
	c.do(422, "POST R/labels", `{"name":"BUG"}`)
	c.do(422, "POST R/pulls", `{"title":"x","head":"main","base":"main"}`)
	c.do(422, "POST R/git/refs", `{"ref":"refs/heads/main","sha":%q}`, c.do(200, "GET R/commits/HEAD").Get("sha").Str)
	c.do(422, "PATCH R/git/refs/heads/main", `{"sha":%q}`, c.do(200, "GET R/commits").Get("1.sha").Str)
	c.do(400, "POST R/issues", `{"title":`)
	c.do(404, "GET R/issues/1")
	c.do(404, "GET /repos/org/other/anything")
	c.as("wrong").do(401, "GET R")
	c.as("read").do(403, "POST R/issues", `{"title":"x"}`)
	c.as("write").do(403, "DELETE R")
	id := c.do(200, "GET R").Get("node_id").Str
	Equal(t, "a reader's mutation",
		c.as("read").graph(`mutation{createIssue(input:{repositoryId:"`+id+`",title:"x"}){issue{id}}}`).Get("errors.0.type").Str, "FORBIDDEN")
	Equal(t, "issues", c.do(200, "GET R/issues").Raw, "[]\n")
}

func TestGapsAreNamed(t *testing.T) {
	c := newClient(t)
	for line, want := range map[[2]string]string{
		{"GET R/hooks"}: "GET /repos/{owner}/{repo}/hooks",
		{"GET /search/issues?q=is:issue+reactions:5"}:                         "reactions:",
		{"POST /graphql", `{"query":"{viewer{gists(first:1){totalCount}}}"}`}: "gists",
	} {
		c.do(201, "POST R/issues", `{"title":"x"}`)
		reply := c.send(line[0], line[1])
		Contains(t, reply.Header().Get(Unsupported), want)
		Contains(t, reply.Body.String(), "local GitHub does not support")
	}
	Equal(t, "the header of a plain 404", c.send("GET R/issues/99", "").Header().Get(Unsupported), "")
}

func TestPagingAndLag(t *testing.T) {
	c := newClient(t)
	for i := range 105 {
		c.do(201, "POST R/issues", `{"title":"Issue %d"}`, i)
	}
	Equal(t, "the usual page", c.do(200, "GET R/issues").Get("[#,0.number]").Raw, "[30,105]")
	Contains(t, c.send("GET R/issues?per_page=500", "").Header().Get("Link"),
		`<https://api.github.com/repos/org/r/issues?page=2&per_page=500>; rel="next"`)
	Equal(t, "the last page", c.do(200, "GET R/issues?per_page=500&page=2").Get("#.number").Raw, "[5,4,3,2,1]")
	Equal(t, "past it", c.do(200, "GET R/issues?page=9").Get("#").Int(), 0)

	query := `{repository(owner:"org",name:"r"){issues(%s){totalCount nodes{number} pageInfo{hasNextPage endCursor}}}}`
	first := c.graph(fmt.Sprintf(query, "first:100")).Get("data.repository.issues")
	rest := c.graph(fmt.Sprintf(query, `first:100,after:"`+first.Get("pageInfo.endCursor").Str+`"`)).Get("data.repository.issues")
	Equal(t, "the second page", rest.Get("[totalCount,nodes.#.number,pageInfo.hasNextPage]").Raw, "[105,[101,102,103,104,105],false]")
	Equal(t, "too large a page", c.graph(fmt.Sprintf(query, "first:101")).Get("errors.0.type").Str, "EXCESSIVE_PAGINATION")

	c.hub.Lag = time.Hour
	Equal(t, "a lagging list", c.do(200, "GET R/issues").Get("#").Int(), 0)
	c.do(200, "GET R/issues/105")
}

func TestSelectionsInGeneral(t *testing.T) {
	c := newClient(t)
	c.do(201, "POST R/issues", `{"title":"First <one>","labels":["bug"]}`)
	reply := c.do(200, "POST /graphql", `{"operationName":"B","variables":{"n":1,"no":false},"query":%q}`, `
		query A { viewer { login } }
		query B($n: Int!, $no: Boolean!, $name: String = "r") { repository(owner: "org", name: $name) {
			one: issueOrPullRequest(number: $n) { __typename ...I ... on PullRequest { isDraft }
				... on Labelable { labels(first: 1) { totalCount } } }
			none: issue(number: 2) { id }
			name @include(if: $no) }
			__type(name: "IssueState") { kind enumValues { name } } }
		fragment I on Issue { title labels(first: 1) { edges { node { name } } } }`)
	Equal(t, "the data", reply.Get("data").Raw, `{"repository":{"one":{"__typename":"Issue","title":"First <one>",`+
		`"labels":{"edges":[{"node":{"name":"bug"}}],"totalCount":1}},"none":null},`+
		`"__type":{"kind":"ENUM","enumValues":[{"name":"OPEN"},{"name":"CLOSED"}]}}`)
	Equal(t, "the error", reply.Get("errors.0.[type,path]").Raw, `["NOT_FOUND",["repository","none"]]`)
}

func TestSearch(t *testing.T) {
	c := newClient(t)
	c.do(201, "POST R/issues", `{"title":"Slow export","body":"see CODE-12","labels":["good first issue"]}`)
	c.do(201, "POST R/issues", `{"title":"Export fails","labels":["bug"]}`)
	c.as("write").do(201, "POST R/issues", `{"title":"Other"}`)
	c.do(201, "POST R/issues/3/comments", `{"body":"about export"}`)
	c.do(200, "PATCH R/issues/2", `{"state":"closed"}`)
	for q, want := range map[string]string{
		"export": "[3,2,1]", "export in:title sort:created-asc": "[1,2]", "expo": "[]", `"slow export"`: "[1]", "code-12 is:open": "[1]",
		`label:"good first issue"`: "[1]", "-label:bug": "[3,1]", "no:label": "[3]", "author:agent": "[3]", "comments:>0": "[3]",
		"( slow OR fails ) repo:org/r state:closed": "[2]",
		"NOT slow type:issue":                       "[3,2]", "repo:org/x repo:org/r other": "[3]", "is:pr": "[]",
		"NOT repo:org/x other": "[3]", "NOT repo:org/r": "[]",
	} {
		found := c.do(http.StatusOK, "GET /search/issues?q=is:issue+"+strings.NewReplacer(" ", "+", `"`, "%22", ">", "%3E").Replace(q))
		Equal(t, q, found.Get("items.#.number").Raw, want)
	}
	Contains(t, c.do(422, "GET /search/issues?q=export+repo:org/r").Raw, "must include 'is:issue'")
	for _, search := range []string{"issues?q=is:pr+repo:org/x", "repositories?q=org:nobody", "code?q=a+user:nobody+repo:org/x"} {
		Contains(t, c.do(422, "GET /search/"+search).Raw, "cannot be searched")
	}
}
