package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

const samplePack = "name: p\nversion: 1\nplatform: sample\n"

func lookup(values string) map[string]string {
	return map[string]string{"pack.yaml": samplePack + "vars: {key: {secret: true, default: pass-phrase-123}, pin: {secret: true, default: \"4711\"}}",
		"lookups.json": `{"id": "l", "name": "L", "values": ` + values + `}`}
}

// isBookkeeping reports whether a request to the sample is about the ledger or the lease.
func isBookkeeping(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/records") }

func TestValuesArriveUnchanged(t *testing.T) {
	t.Parallel()
	const values = `[9007199254740993,1e400,1.50,-0,"<a&b>é😀","$${var.x} $$${var.pin}",{"":[],"a.b":null}]`
	for _, transport := range []string{"rest", "mcp"} {
		s, memory := sample(t, nil)
		i := newInstall(t, s, lookup(strings.Replace(values, "1e400,", map[string]string{"rest": "1e400,"}[transport], 1)), "transport: "+transport)
		i.apply(0, "deploy")
		got := string(value.Encode(memory.Dump()["lookups"][0]["values"]))
		Contains(t, got, `[9007199254740993,`, `1.50,-0,"<a&b>é😀","${var.x} $4711",{"":[],"a.b":null}]`)
		i.expect(i.plan("discover"), "0/0/0/1/0")
		i.edit("lookups.json", "993", "992")
		i.expect(i.plan("discover"), "0/1/0/0/0")
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	s, _ := sample(t, nil)
	i := newInstall(t, s, lookup(`["${var.pin}"]`))
	hash := i.plan("discover").json("plan").Str
	deploy := "packctl deploy" + i.args + " --plan "
	Contains(t, i.exits(3, deploy+hash+" --var pin=1").stderr, "the variables")
	Contains(t, i.exits(3, deploy+"0123456789abcdef").stderr, "no report of it")
	Contains(t, i.exits(3, "packctl uninstall"+i.args+" --plan "+hash).stderr, "the command")
	Contains(t, i.exits(2, "packctl deploy"+i.args).stderr, "plan")
	Contains(t, i.exits(2, deploy+hash+" --decide lookup/l=adopt").stderr, `did you mean "lookups"`)
	i.write(map[string]string{"live.yaml": "url: " + s.url + "/\ntoken_env: TOKEN"})
	live := install{i.user, " pack --target live.yaml"}
	Contains(t, i.exits(2, "packctl discover"+live.args).stderr, "live.yaml:2", "not set")
	i.env = append(i.env, "TOKEN="+s.token)
	Contains(t, i.exits(3, "packctl deploy"+live.args+" --allow-production --plan "+hash).stderr, "the target file")
	Contains(t, live.apply(3, "deploy").stderr, "--allow-production")
	Equal(t, "writes", s.writes.Load(), 0)

	t.Log("the hash needs no report, and is the same from another home and for another token")
	other := newInstall(t, s, lookup(`["${var.pin}"]`))
	other.run(deploy + hash)
	journals, _ := filepath.Glob(other.home + "/.cache/packctl/journals/*")
	Contains(t, ReadFile(t, journals[0]), `"event":"sending"`, `"event":"done"`, "lookups/l")
	for _, path := range []string{journals[0], other.plan("discover").json("report").Str} {
		info, err := os.Stat(path)
		Must(t, err)
		Equal(t, "the mode of "+path, info.Mode().Perm(), 0o600)
	}
}

func TestSecretsStayIn(t *testing.T) {
	t.Parallel()
	s, memory := sample(t, nil)
	i := newInstall(t, s, lookup(`["${var.key}", "${var.pin}"]`))
	said := i.apply(0, "deploy").all()
	memory.Load(tenancy.Objects{"lookups": {value.Path{"values"}.Set(memory.Dump()["lookups"][0], []any{"older-phrase-456", "0815"})}})
	said += i.plan("discover").all() + i.run("packctl show lookups/l").all()
	Contains(t, said, "values.0: target (secret), pack (secret)")

	s.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet || isBookkeeping(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(400)
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "\x1b[2Jno: %s %s", r.Header.Get("Authorization"), body)
	})
	said += i.apply(1, "deploy", "*=overwrite").all()
	Contains(t, said, "400: ", "Bearer __REDACTED__")

	var visits atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer elsewhere.Close()
	s.watch(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere.URL+"?t="+s.token, http.StatusTemporaryRedirect)
	})
	for _, transport := range []string{"rest", "mcp"} {
		i.write(map[string]string{"target.yaml": s.target("transport: " + transport)})
		o := i.exits(1, "packctl discover"+i.args)
		Contains(t, o.stderr, "does not follow")
		said += o.all()
	}
	Equal(t, "requests that followed the redirect", visits.Load(), 0)

	for _, broken := range []string{"token: *%s", "token: [%s", "%s: x", "token_env: %s", "token: x\ntimeout: %s", "token:%s\nproduction: false"} {
		i.write(map[string]string{"target.yaml": "url: " + s.url + "\n" + fmt.Sprintf(broken, s.token)})
		said += i.exits(2, "packctl discover"+i.args).all()
	}
	Lacks(t, said+i.cache(), s.token, "pass-phrase", "older-phrase", `"4711`, `"0815`, "\x1b")
}

func TestAWriteThatMayStillBeRunningIsNotSentAgain(t *testing.T) {
	s, _ := sample(t, nil)
	i := newInstall(t, s, lookup("[]"), "timeout: 1s", "settle: 100ms")
	var sent atomic.Int64
	s.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet || isBookkeeping(r) {
			next.ServeHTTP(w, r)
		} else {
			_, _ = io.ReadAll(r.Body)
			sent.Add(1)
			<-r.Context().Done()
		}
	})
	Contains(t, i.apply(1, "deploy").json("error").Str, "no reply in 1s", "may still be at it")
	Equal(t, "writes", sent.Load(), 1)
}

func TestTheSummaryStaysSmall(t *testing.T) {
	t.Parallel()
	before, pack := tenancy.Objects{}, map[string]string{"pack.yaml": samplePack + "description: " + strings.Repeat("é", 5000)}
	for kind := range strings.FieldsSeq("lookups fields forms workspaces insights views dashboards flows scheduled_rules") {
		var objects []any
		for n := range 300 {
			object := value.Object{"id": fmt.Sprint(n, strings.Repeat("長", 150)), "name": fmt.Sprint(n, strings.Repeat("\x1b名", 150)), "enabled": true}
			if objects = append(objects, object); n%3 > 0 {
				before[kind] = append(before[kind], value.Path{"enabled"}.Set(object, n%3 == 1))
			}
		}
		pack[kind+".json"] = string(value.Encode(objects))
	}
	s, _ := sample(t, before)
	i := newInstall(t, s, pack)
	i.expect(i.plan("discover"), "900/0/0/0/1800")
	for _, flags := range []string{"", " --decide *=adopt", " --decide fields=adopt --decide forms=skip --decide views=reuse"} {
		text := i.run("packctl discover" + i.args + flags).stdout
		if Lacks(t, text, "\x1b"); len(text) > 2048 || !planHash.MatchString(text) {
			t.Errorf("%d bytes:\n%s", len(text), text)
		}
	}
	if page := i.run("packctl show views --page 3").stdout; len(page) > 4096 || !strings.Contains(page, "page 3 of") {
		t.Errorf("%d bytes:\n%s", len(page), page)
	}
}

func TestMCPAsTheTransport(t *testing.T) {
	t.Parallel()
	build := tenancy.Recipes["small"].Build(1)
	s, memory := sample(t, build.Before)
	rewriting := func(oldAndNew ...string) {
		s.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			recorded := httptest.NewRecorder()
			next.ServeHTTP(recorded, r)
			w.Header().Set("Content-Type", recorded.Header().Get("Content-Type"))
			w.WriteHeader(recorded.Code)
			_, _ = strings.NewReplacer(oldAndNew...).WriteString(w, recorded.Body.String())
		})
	}
	i := newInstall(t, s, build.Files(), "transport: mcp")
	before := value.Encode(memory.Dump())

	rewriting(`"page":{"type":"integer"}`, `"page_no":{"type":"integer"}`, `"create_view"`, `"add_view"`)
	Contains(t, i.exits(1, "packctl discover"+i.args).stderr, `tool "list_fields" has no argument "page"`, `no tool "create_view"`)
	rewriting(`"page_size":{"type":"integer"}`, `"page_size":{"type":"string"}`)
	Contains(t, i.apply(3, "deploy", "*=reuse").stderr, `tool "create_view" would refuse it`, "page_size")
	Equal(t, "the tenancy is untouched", bytes.Equal(value.Encode(memory.Dump()), before), true)

	t.Log("an error inside a successful reply")
	rewriting(`{\"data\":{`, `{\"error\":\"the quota is used up\",\"data\":{`)
	Contains(t, i.apply(1, "deploy", "*=reuse").json("error").Str, "the quota is used up")

	t.Log("over stdio, with the token in the server's environment")
	rewriting()
	i.write(map[string]string{"target.yaml": s.target("transport: mcp",
		`mcp: {command: toolfit, args: [relay, --limit, "99999999", --header, "Authorization: Bearer ${T}", "`+s.url+`/mcp"], env: {T: "{token}"}}`)})
	i.apply(0, "deploy", "*=reuse")
	i.expect(i.plan("discover", "*=reuse"), "0/0/0/31/0")
	Contains(t, i.apply(3, "uninstall").stderr, "no way to delete fields (10)")
}
