package github

import (
	"net/http/httptest"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestEnterprisePath(t *testing.T) {
	for _, c := range []struct{ host, path, want string }{
		{"api.github.com", "/user", "/api/v3/user"},
		{"api.github.com", "/graphql", "/api/graphql"},
		{"raw.githubusercontent.com", "/o/r/main/f", "/raw/o/r/main/f"},
		{"github.com", "/o/r.git/info/refs", "/o/r.git/info/refs"},
		{"127.0.0.1:80", "/api/v3/user", "/api/v3/user"},
		{"127.0.0.1:80", "/raw/o/r/main/f", "/raw/o/r/main/f"},
	} {
		Equal(t, c.host+c.path, enterprisePath(c.host, c.path), c.want)
	}
}

func TestWhatCountsAsAWrite(t *testing.T) {
	for _, c := range []struct {
		method, target, body string
		want                 bool
	}{
		{"GET", "/api/v3/user", "", false},
		{"HEAD", "/api/v3/user", "", false},
		{"PATCH", "/api/v3/user", "", true},
		{"POST", "/api/v3/markdown", "", false},
		{"POST", "/api/graphql", `{"query":"{a}"}`, false},
		{"POST", "/api/graphql", `{"query":"query A {a} mutation B {b}"}`, true},
		{"POST", "/o/r.git/git-upload-pack", "", false},
		{"GET", "/o/r.git/info/refs?service=git-receive-pack", "", true},
	} {
		request := httptest.NewRequest(c.method, c.target, nil)
		Equal(t, c.method+" "+c.target+" "+c.body, writes(request, []byte(c.body)), c.want)
	}
}
