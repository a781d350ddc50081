package github

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/world"
)

const (
	webHost = "github.com"
	apiHost = "api.github.com"
	rawHost = "raw.githubusercontent.com"
)

// proxiedHosts are those that the auth proxy answers for.
var proxiedHosts = []string{webHost, apiHost, rawHost}

const (
	clockSkew       = time.Hour      // by which a client's clock may be behind
	certificateLife = 48 * time.Hour // far longer than a trial
)

// listenTLS opens a port that answers for GitHub's hosts. It also returns the
// port's new certificate as PEM, which only one trial will trust.
func listenTLS() (net.Listener, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "toolfit trial"},
		DNSNames:              proxiedHosts,
		IsCA:                  true,
		BasicConstraintsValid: true,
		NotBefore:             time.Now().Add(-clockSkew),
		NotAfter:              time.Now().Add(certificateLife),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}

	identity := tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{identity}})
	if err != nil {
		return nil, nil, err
	}
	return listener, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), nil
}

// connect answers a CONNECT with a tunnel to the proxy's own TLS port. It never
// dials the host that was asked for. Git ignores gh's socket, and comes this
// way through HTTPS_PROXY.
func (p *authProxy) connect(w http.ResponseWriter, r *http.Request) {
	if !slices.Contains(proxiedHosts, strings.TrimSuffix(r.Host, ":443")) {
		p.log.Add(world.Event{Method: r.Method, Path: r.Host, Status: http.StatusForbidden})
		http.Error(w, "a trial reaches no host but its own GitHub", http.StatusForbidden)
		return
	}

	server, err := net.Dial("tcp", p.tlsAddress)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()

	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()

	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, buffered)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}
