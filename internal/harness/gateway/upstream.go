package gateway

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/retry"
)

const (
	// Attempts is how often a busy provider is tried, after waits that double unless it names its own.
	Attempts  = 6
	firstWait = time.Second
	maxWait   = time.Minute
	// jitter keeps trials that run side by side from all coming back at once.
	jitter = 0.1

	// maxFailure is how much of a refusal is read to classify it.
	maxFailure = 1 << 20

	// retryHeader is how a provider says whether trying again can help.
	retryHeader = "X-Should-Retry"
)

// client follows no redirect, which would take the key along.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// connectionHeaders concern one connection, and are not passed on to the next.
var connectionHeaders = []string{
	"Accept-Encoding", "Content-Length", "Connection", "Keep-Alive",
	"Proxy-Authorization", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// dropOwnHeaders removes those of the connection, and those that may carry a key.
func dropOwnHeaders(header http.Header) {
	for _, name := range connectionHeaders {
		header.Del(name)
	}
	for _, protocol := range protocols.All {
		header.Del(protocol.Provider().KeyHeader)
	}
}

// An answer is a provider's response.
type answer struct {
	*http.Response
	address string        // that was asked, as it may be shown
	failure *wire.Failure // nil if the status is 200
	wait    *wait
}

func (a *answer) retryForbidden() bool { return a.Header.Get(retryHeader) == "false" }

func (a *answer) worthRetrying() bool {
	if a.failure == nil || a.retryForbidden() {
		return false
	}
	return a.failure.Kind == wire.Busy || a.Header.Get(retryHeader) == "true"
}

// send tries a request until the provider takes or finally refuses it. The
// attempts that fail, and the waits between them, are off the trial's clock.
func (g *Gateway) send(e *exchange) (*answer, error) {
	g.outage.waitOut(g.agentAlive)

	tries := 0
	policy := retry.Policy{Tries: Attempts, First: firstWait, Longest: maxWait, Jitter: jitter, Waiting: g.config.Clock.Pause}
	return retry.Do(g.agentAlive, policy, func() (*answer, error) {
		tries++
		a, err := g.attempt(e)
		if err != nil {
			return nil, g.unreachable(err, tries == Attempts)
		}
		if !a.worthRetrying() || tries == Attempts {
			return a, nil
		}

		a.Body.Close()
		busy := g.providersFault(a, *a.failure)
		wait, asked := retry.Asked(a.Header)
		if !asked {
			wait, asked = a.failure.Wait()
		}
		if asked {
			return nil, retry.After(min(wait, maxWait), busy)
		}
		return nil, retry.Later(busy)
	})
}

// attempt sends a request once. Of a refusal it reads the start, and leaves the body for the agent.
func (g *Gateway) attempt(e *exchange) (*answer, error) {
	w := g.startWait()
	response, err := g.sendOnce(g.listening, e.http, e.body)
	if err != nil {
		w.wasted()
		return nil, err
	}

	a := &answer{Response: response, address: publicAddress(response.Request.URL), wait: w}
	if response.StatusCode == http.StatusOK {
		return a, nil
	}

	start, _ := io.ReadAll(io.LimitReader(response.Body, maxFailure))
	w.wasted()
	a.failure = new(g.config.Protocol.Classify(response.StatusCode, start))

	// A refusal may repeat the real key, which must not enter the trial.
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(strings.NewReader(g.config.Redact(string(start))), response.Body), response.Body}
	return a, nil
}

func (g *Gateway) unreachable(err error, lastTry bool) error {
	if g.listening.Err() != nil {
		return cause.Faultf(cause.ProviderStalled, "the provider never answered")
	}

	const said = "the provider could not be reached: %w"
	switch {
	case lastTry && g.config.Upstream.Server != nil:
		return cause.Lastingf(cause.ProviderUnreachable, said+"; start the model's server again", err)
	case lastTry && !g.hasReplies():
		return cause.Lastingf(cause.ProviderUnreachable, said+"; check its address and your network", err)
	}
	return retry.Later(cause.Faultf(cause.ProviderUnreachable, said, err))
}

// sendOnce tries each way of reading the base URL until one has the route, and keeps to that one.
func (g *Gateway) sendOnce(ctx context.Context, r *http.Request, body []byte) (*http.Response, error) {
	route := strings.TrimPrefix(r.URL.RequestURI(), apiVersion)
	for {
		root := g.root.Load()
		response, err := g.sendTo(ctx, g.roots[root]+route, r, body)

		isLast := int(root) == len(g.roots)-1
		if err != nil || isLast || response.StatusCode != http.StatusNotFound || g.hasReplies() {
			return response, err
		}
		response.Body.Close()
		g.root.CompareAndSwap(root, root+1)
	}
}

func (g *Gateway) sendTo(ctx context.Context, address string, r *http.Request, body []byte) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("make the request: %w", err)
	}

	out.Header = r.Header.Clone()
	dropOwnHeaders(out.Header)
	if out.Header.Get("User-Agent") == "" {
		out.Header.Set("User-Agent", "") // or Go would send its own
	}
	g.config.Protocol.Authorize(out.Header, g.config.Upstream.Key)
	g.config.Upstream.addHeaders(out.Header)
	return client.Do(out)
}

// passOn starts the agent's copy of a response, and returns its body. Heard, if set, is shown each piece.
func passOn(w http.ResponseWriter, response *http.Response, heard func([]byte)) *sharedBody {
	maps.Copy(w.Header(), response.Header)
	dropOwnHeaders(w.Header())
	w.WriteHeader(response.StatusCode)
	_ = http.NewResponseController(w).Flush()
	return &sharedBody{body: response.Body, agent: w, heard: heard}
}

// A sharedBody reaches the agent as we read it. An agent that is gone does not end the reading.
type sharedBody struct {
	body  io.Reader
	agent http.ResponseWriter
	heard func([]byte)
	err   error
}

func (s *sharedBody) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}

	n, s.err = s.body.Read(p)
	if s.heard != nil {
		s.heard(p[:n])
	}
	if _, gone := s.agent.Write(p[:n]); gone == nil {
		_ = http.NewResponseController(s.agent).Flush()
	}
	return n, s.err
}

// finish passes on what is unread. If the provider's connection broke, it breaks
// the agent's too, which would otherwise take half a reply for a whole one.
func (s *sharedBody) finish() {
	if _, err := io.Copy(io.Discard, s); err != nil {
		panic(http.ErrAbortHandler)
	}
}
