package gateway

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/subtle"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/window"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
)

// maxRequest is twice what the providers take.
const maxRequest = 64 << 20

// An exchange is one request on its way through the gateway.
type exchange struct {
	number   int // from 1, in the order of arrival
	http     *http.Request
	body     []byte // as it is sent on
	request  *wire.Request
	measured *window.Request // nil for a script
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	if !g.begin() {
		return
	}
	defer g.inFlight.Done()

	if !g.hasKey(r.Header) {
		g.refuse(w, http.StatusUnauthorized, "this is not the trial's key")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		g.refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	}

	// Nothing else is passed on: the real key must not reach the rest of the API.
	provider := g.config.Protocol.Provider()
	switch r.Method + " " + r.URL.Path {
	case "POST " + provider.Path:
		g.ask(w, r, body)
	case "POST " + provider.Count:
		g.countTokens(w, r, body)
	case "POST " + guardPath:
		g.guard(w, body)
	default:
		g.refuse(w, http.StatusNotFound, "the gateway passes on only "+provider.Path)
	}
}

// begin counts a request as in flight, unless the gateway is closing.
func (g *Gateway) begin() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.agentAlive.Err() != nil {
		return false
	}
	g.inFlight.Add(1)
	return true
}

// hasKey takes the key in the header of any protocol, since some agents use another than their own protocol's.
func (g *Gateway) hasKey(header http.Header) bool {
	return slices.ContainsFunc(protocols.All, func(protocol wire.Protocol) bool {
		return subtle.ConstantTimeCompare([]byte(protocol.Key(header)), []byte(g.Key)) == 1
	})
}

func (g *Gateway) ask(w http.ResponseWriter, r *http.Request, body []byte) {
	e, err := g.read(r, body)
	if err == nil {
		err = g.admit(e)
	}
	if err == nil {
		err = g.afford()
	}
	if err != nil {
		g.config.Stop(err)
		g.refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	if g.script == nil {
		g.forward(w, e)
		return
	}

	began := time.Now()
	reply := g.script.answer(e.request)
	g.record(reply, began)

	w.Header().Set("Content-Type", "application/json")
	if e.request.Stream {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	g.config.Protocol.EncodeReply(w, reply, e.request)
}

// read decodes a request, and writes the run's settings into one that is for a real model.
func (g *Gateway) read(r *http.Request, body []byte) (*exchange, error) {
	plain, err := unpack(r, body)
	if err != nil {
		return nil, err
	}
	e := &exchange{http: r, body: body, request: g.config.Protocol.DecodeRequest(plain)}
	if g.script != nil {
		return e, nil
	}

	sampling := g.config.Upstream.Sampling
	if len(e.request.Tools) == 0 { // an agent's side question may go to a model that takes no effort
		sampling.Effort = ""
	}
	amended, err := g.config.Protocol.Provider().Amend(plain, e.request.Stream, sampling)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(amended, plain) {
		e.body = amended
		r.Header.Del("Content-Encoding")
	}
	return e, nil
}

// unpack returns the body of a request that may be compressed. One that cannot
// be read must not be passed on, since its tools would go unchecked.
func unpack(r *http.Request, body []byte) ([]byte, error) {
	coding := strings.ToLower(r.Header.Get("Content-Encoding"))
	if coding == "" || coding == "identity" {
		return body, nil
	}
	if coding != "gzip" {
		return nil, fmt.Errorf("the agent compresses its requests with %q; its launch recipe must turn that off", coding)
	}

	plain, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		body, err = io.ReadAll(http.MaxBytesReader(nil, plain, maxRequest))
	}
	if err != nil {
		return nil, fmt.Errorf("the agent's compressed request cannot be read: %w", err)
	}
	return body, nil
}

// admit records a request, and returns why it must not go on. A refusal holds for all later requests too.
func (g *Gateway) admit(e *exchange) error {
	g.mu.Lock()
	defer g.mu.Unlock()

	g.log.request(e.request)
	e.number = g.log.requests
	if !g.admitted && len(e.request.Tools) > 0 && g.config.Admit != nil {
		g.admitted = true
		if err := g.config.Admit(e.request); err != nil {
			g.traffic.Stopped = err
		}
	}
	if g.traffic.Stopped == nil {
		g.traffic.Stopped = g.checkLimits(e)
	}
	return g.traffic.Stopped
}

// checkLimits holds a request against the trial's caps, its model and that model's window.
func (g *Gateway) checkLimits(e *exchange) error {
	if g.config.Triggered != nil && g.config.Triggered(&g.log.transcript) {
		return &cause.Stop{Ending: cause.Ending{Kind: cause.Triggered}}
	}
	if err := g.config.Caps.check(&g.log); err != nil {
		return err
	}
	if err := g.checkRequestedModel(e.request); err != nil {
		return err
	}
	if g.meter != nil {
		e.measured = g.meter.Measure(e.request)
		if err := g.checkRequestFits(e.request, e.measured); err != nil {
			return err
		}
	}
	return nil
}

// afford asks the run's budget. A wait for money that outlasts the agent is no fault.
func (g *Gateway) afford() error {
	if g.config.Afford == nil {
		return nil
	}

	err := g.config.Afford(g.agentAlive, g.config.Clock.Pause)
	if err != nil && g.agentAlive.Err() == nil {
		g.note(func(t *Traffic) { t.Stopped = cmp.Or(t.Stopped, err) })
	}
	return err
}

// countTokens costs nothing and is no part of the transcript.
func (g *Gateway) countTokens(w http.ResponseWriter, r *http.Request, body []byte) {
	if g.script != nil {
		e, err := g.read(r, body)
		if err != nil {
			g.refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(plainjson.Compact(wire.Object{"input_tokens": new(cache).usage(e.request).Context()}))
		return
	}

	response, err := g.sendOnce(r.Context(), r, body)
	if err != nil {
		g.refuse(w, http.StatusBadGateway, err.Error())
		return
	}
	defer response.Body.Close()
	passOn(w, response, nil).finish()
}

func (g *Gateway) refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set(retryHeader, "false")
	w.WriteHeader(status)
	_, _ = w.Write(g.config.Protocol.EncodeError(status, "toolfit: "+message))
}
