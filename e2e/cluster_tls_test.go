package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"toolfit/internal/harness/cluster/clustertest"
	. "toolfit/internal/support/testkit"
)

// The development server has neither TLS nor keys, so a proxy in front of it asks for both, as Temporal Cloud does.
func TestTemporalBehindTLSAndAKey(t *testing.T) {
	t.Parallel()
	const apiKey = "dummy-temporal-key-90c2"
	server := clustertest.Start(t, clustertest.InMemory)

	plainHTTP2 := new(http.Protocols)
	plainHTTP2.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	proxy.Transport = &http.Transport{Protocols: plainHTTP2}
	proxy.ErrorLog = log.New(io.Discard, "", 0) // each long poll that ends would be an error
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(front.Close)

	u := newUser(t)
	u.write(lottery)
	u.write(map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))})
	u.env = append(u.env, "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+u.path("ca.pem"), "TOOLFIT_STORE=file://"+u.path("store"))
	at := " --temporal " + front.Listener.Addr().String()
	Contains(t, u.exits(1, "toolfit-cluster status"+at).stderr, "TEMPORAL_API_KEY")

	u.env = append(u.env, "TEMPORAL_API_KEY="+apiKey)
	worker := u.start("toolfit-cluster worker" + at)
	said := u.run("toolfit-cluster run x --out run" + at)
	Equal(t, "the trials", len(u.records("run")), 2)
	Lacks(t, said.all()+worker.said.String()+u.stored("store")+u.stored("run"), apiKey)
}
