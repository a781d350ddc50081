package gateway

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"toolfit/internal/model/anthropic"
	"toolfit/internal/model/responses"
	"toolfit/internal/model/wire"
	. "toolfit/internal/support/testkit"
)

const (
	asking  = "{ \"tools\": [{\"name\":\"t\"}], \"unknown\": 1.0e0, \"s\": \"\\u003c\" }\n"
	started = ": comment\r\n\r\nevent: message_start\r\ndata: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":7}}}  \r\n\r\n"
)

func before(t *testing.T, protocol wire.Protocol, provider http.HandlerFunc, changes ...func(*Config)) *Gateway {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	endpoint := Endpoint{BaseURL: server.URL + protocol.Provider().Mount, Key: "dummy"}
	config := Config{Protocol: protocol, Upstream: &Upstream{Endpoint: endpoint}, Stop: func(error) {}}
	for _, change := range changes {
		change(&config)
	}

	g, err := Start(config)
	Must(t, err)
	t.Cleanup(func() { g.Close(0) })
	return g
}

// post sends no User-Agent. Headers are pairs of a name and a value.
func post(t *testing.T, g *Gateway, path, body string, headers ...string) *http.Response {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.URL+path, strings.NewReader(body))
	Must(t, err)
	request.Header = http.Header{"User-Agent": {""}, "X-Api-Key": {g.Key}}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func text(t *testing.T, r io.Reader) string {
	data, err := io.ReadAll(r)
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

func TestTrafficPassesUnchanged(t *testing.T) {
	const query = "?beta=true&b=%2f+&a"
	for path, protocol := range map[string]wire.Protocol{
		"/v1/messages": anthropic.Protocol{}, "/v1/messages/count_tokens": anthropic.Protocol{},
		"/v1/responses": responses.Protocol{}, "/v1/responses/input_tokens": responses.Protocol{},
	} {
		for status, body := range map[int]string{200: started, 400: strings.Repeat("no", 1<<20)} {
			g := before(t, protocol, func(w http.ResponseWriter, r *http.Request) {
				want := http.Header{"Beta": {"a,b", "c"}, "Accept-Encoding": {"gzip"}, "Content-Length": {fmt.Sprint(len(asking))}}
				protocol.Authorize(want, "dummy")
				Equal(t, "the headers", fmt.Sprint(r.Header), fmt.Sprint(want))
				Equal(t, "the request", r.RequestURI+text(t, r.Body), path+query+asking)
				w.Header()["Request-Id"] = []string{"1", "2"}
				w.Header().Set("Content-Type", "text/event-stream")
				w.WriteHeader(status)
				fmt.Fprint(w, body)
			})
			response := post(t, g, path+query, asking, "Beta", "a,b", "Beta", "c")
			Equal(t, path+"'s status", response.StatusCode, status)
			Equal(t, "its header", fmt.Sprint(response.Header["Request-Id"]), "[1 2]")
			Equal(t, "its body is the same", text(t, response.Body) == body, true)
		}
	}
}

func TestAStreamKeepsItsPaceAndItsBreak(t *testing.T) {
	next := make(chan bool, 2)
	g := before(t, anthropic.Protocol{}, func(w http.ResponseWriter, r *http.Request) {
		text(t, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, piece := range []string{"", started} {
			fmt.Fprint(w, piece)
			w.(http.Flusher).Flush()
			select {
			case <-next:
			case <-r.Context().Done():
			}
		}
		panic(http.ErrAbortHandler)
	})
	response := post(t, g, "/v1/messages", asking)
	next <- true
	Equal(t, "the first event", text(t, io.LimitReader(response.Body, int64(len(started)))), started)
	next <- true
	_, err := io.ReadAll(response.Body)
	Fails(t, err, "unexpected EOF")
	traffic := g.Close(0)
	Fails(t, traffic.Fault, "ended early")
	Equal(t, "the tokens", traffic.Transcript.Final.Prompt, 7)
}

func TestCompressedTrafficIsRead(t *testing.T) {
	pack := func(plain string) string {
		var b bytes.Buffer
		z := gzip.NewWriter(&b)
		fmt.Fprint(z, plain)
		z.Close()
		return b.String()
	}
	g := before(t, anthropic.Protocol{}, func(w http.ResponseWriter, r *http.Request) {
		Equal(t, "the request", r.Header.Get("Content-Encoding")+text(t, r.Body), "gzip"+pack(asking))
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(w, pack(started))
	})
	Equal(t, "the reply", text(t, post(t, g, "/v1/messages", pack(asking), "Content-Encoding", "gzip", "Accept-Encoding", "br").Body), started)
	Contains(t, text(t, post(t, g, "/v1/messages", "?", "Content-Encoding", "zstd").Body), "its launch recipe must turn that off")
	Contains(t, text(t, post(t, g, "/v1/messages", "?", "Content-Encoding", "gzip").Body), "cannot be read")
	seen := g.Close(0).Transcript
	Equal(t, "tools and tokens", fmt.Sprint(len(seen.Agent.Tools), seen.Final.Prompt), "1 7")
}
