package packctl_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

const (
	plainTarget = "url: http://localhost\nproduction: false\n"
	bearer      = "headers: {Authorization: \"Bearer {token}\"}\n"
)

func TestBasicAuthentication(t *testing.T) {
	files := map[string]string{"target.yaml": plainTarget + "user: ann\npassword: 'p:ä ss'", "pack/platform.yaml": mockPlatform + bearer}
	withMock(t, files, func(m *mock) {
		m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			user, password, _ := r.BasicAuth()
			Equal(m.t, "who asks", user+" "+password, "ann p:ä ss")
			serve(w)
		}
		m.deploy()
		m.expect("0/0/0/3/0")
	})
}

func TestATokenThatExpiresDuringADeployIsRenewed(t *testing.T) {
	const oauth = "oauth: {url: /token, client_id: app, client_secret: client-secret-123, scope: all}"
	for name, life := range map[string]string{"as it was announced": `, "expires_in": 60`, "without warning": ""} {
		files := map[string]string{"target.yaml": plainTarget + oauth, "pack/platform.yaml": mockPlatform + bearer}
		withMock(t, files, func(m *mock) {
			expires := map[string]time.Time{}
			refused := 0
			m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
				switch {
				case r.URL.Path == "/token":
					_, secret, _ := r.BasicAuth()
					Equal(m.t, "the grant", r.FormValue("grant_type")+" "+r.FormValue("scope")+" "+secret, "client_credentials all client-secret-123")
					token := fmt.Sprint("access-token-", len(expires))
					expires["Bearer "+token] = time.Now().Add(time.Minute)
					w.Header().Set("Content-Type", "application/json")
					fmt.Fprintf(w, `{"access_token": %q%s}`, token, life)
				case time.Now().After(expires[r.Header.Get("Authorization")]):
					refused++
					w.WriteHeader(http.StatusUnauthorized)
				default:
					time.Sleep(40 * time.Second)
					serve(w)
				}
			}

			m.deploy()
			Equal(m.t, name+": the items", len(m.objects["items"]), 3)
			Equal(m.t, name+": it was renewed", len(expires) > 2, true)
			Equal(m.t, name+": a request was refused first", refused > 0, life == "")
		})
	}
}

func TestATokenFromACommand(t *testing.T) {
	files := map[string]string{
		"target.yaml":        plainTarget + "token_command: [sh, -c, 'printf x >> count; echo token-of-command-$(cat count)']",
		"pack/platform.yaml": mockPlatform + bearer,
	}
	withMock(t, files, func(m *mock) {
		m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			if r.Method != http.MethodGet && r.Header.Get("Authorization") != "Bearer token-of-command-xxx" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			serve(w)
		}
		m.deploy()
		Equal(m.t, "the runs: discover's, deploy's, and one after the refusal", ReadFile(m.t, filepath.Dir(m.job.Target), "count"), "xxx")
	})
}

func TestAFormBody(t *testing.T) {
	platform := strings.Replace(mockPlatform, "POST /items}", "POST /items, form: true}", 1)
	files := map[string]string{"pack/platform.yaml": platform, "pack/items.json": `{"name": "a&b=c", "size": 1}`}
	withMock(t, files, func(m *mock) {
		m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			if r.Method == http.MethodGet {
				serve(w)
				return
			}
			Equal(m.t, "the size", r.PostFormValue("size"), "1")
			m.serve(w, r, value.Encode(value.Object{"name": r.PostFormValue("name"), "size": 1, "note": r.PostFormValue("note")}))
		}
		m.deploy()
		m.expect("0/0/0/1/0")
	})
}

func TestAJobIsWaitedFor(t *testing.T) {
	const job = `job: {done: .state == "done", failed: .problem}`
	for _, row := range []struct{ job, end, wantError string }{
		{job, `{"state": "done"}`, ""},
		{job, `{"problem": "no room"}`, "its job failed: no room"},
		{job, `{"state": "running"}`, "has not ended"},
		{"", "", ""},
	} {
		withMock(t, map[string]string{"pack/platform.yaml": mockPlatform + row.job}, func(m *mock) {
			var due time.Time
			m.meddle = func(w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
				switch {
				case r.URL.Path == "/jobs/1" && !time.Now().After(due):
					fmt.Fprint(w, `{"state": "running"}`)
				case r.URL.Path == "/jobs/1":
					fmt.Fprint(w, row.end)
				case r.Method == http.MethodGet:
					serve(w)
				default:
					due = time.Now().Add(2 * time.Second)
					if row.wantError == "" {
						time.AfterFunc(2*time.Second, func() { serve(httptest.NewRecorder()) })
					}
					w.Header().Set("Location", "/jobs/1")
					w.WriteHeader(http.StatusAccepted)
				}
			}

			report := m.apply()
			Contains(m.t, report.Trouble(), row.wantError)
			Equal(m.t, "success, with "+report.Trouble(), report.Succeeded(), row.wantError == "")
			Equal(m.t, "there are three items", len(m.objects["items"]) == 3, row.wantError == "")
		})
	}
}

func TestPacksOnPacks(t *testing.T) {
	withMock(t, withLedger, func(m *mock) {
		base := m.job
		addOn := m.job
		addOn.Pack = Folder(m.t, map[string]string{
			"pack.yaml":     "name: add-on\nversion: 1.0.0\nplatform: platform.yaml\nneeds: {p: ^1.1}",
			"platform.yaml": withLedger["pack/platform.yaml"],
			"items.json":    `{"name": "extra"}`,
		})
		blocks := func() string { return strings.Join(m.discover().Blocks, " ") }

		m.job = addOn
		Contains(m.t, blocks(), "needs the pack p at ^1.1, which the target lacks")
		m.job = base
		m.deploy()
		m.job = addOn
		Contains(m.t, blocks(), "the target has 1.0.0")

		m.job = base
		m.edit("pack.yaml", "1.0.0", "1.2.0")
		m.deploy()
		m.job = addOn
		m.deploy()

		base.Uninstall = true
		addOn.Uninstall = true
		m.job = base
		Contains(m.t, blocks(), "must be uninstalled first: add-on")
		m.job = addOn
		m.deploy()
		m.job = base
		m.deploy()
		Equal(m.t, "what is left", len(m.objects["items"])+len(m.objects["texts"]), 0)
	})
}
