package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/hub"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/retry"
)

const (
	usualWriteGap  = time.Second     // GitHub asks for this between writes
	usualLimitWait = time.Minute     // and for this after a rate limit that names no time
	maxLimitWait   = 4 * time.Minute // within the time that setup has
	maxAttempts    = 4
)

// A remote is a real GitHub, shared by a run's trials.
type remote struct {
	root *url.URL
	// The writes that are made with pacedToken are at least writeGap apart.
	pacedToken string
	writeGap   time.Duration

	mu        sync.Mutex
	nextWrite time.Time
}

// handler passes one trial's requests on, and calls onFailure if GitHub itself
// fails one. Redirects are followed here, since an arm can reach no other host.
func (g *remote) handler(onFailure func(error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, err := g.send(r)
		if err != nil {
			if r.Context().Err() == nil {
				onFailure(err)
			}
			writeJSON(w, http.StatusBadGateway, map[string]any{"message": err.Error()})
			return
		}
		defer response.Body.Close()

		maps.Copy(w.Header(), response.Header)
		if link := response.Header.Get("Link"); link != "" {
			w.Header().Set("Link", strings.ReplaceAll(link, g.root.String()+restPrefix+"/", "https://"+apiHost+"/"))
		}
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
	})
}

// errTryAgain asks retry.Do for another try. It comes back only if the context ended first.
var errTryAgain = errors.New("try again")

// repeat calls try for as long as it returns the error of tryAgainAfter, and ctx lasts.
func repeat[T any](ctx context.Context, try func() (T, error)) (T, error) {
	result, err := retry.Do(ctx, retry.Policy{}, try)
	if errors.Is(err, errTryAgain) {
		return result, context.Cause(ctx)
	}
	return result, err
}

func tryAgainAfter(wait time.Duration) error { return retry.After(max(wait, 0), errTryAgain) }

// send returns GitHub's response to a request, and waits out short rate limits and failures.
func (g *remote) send(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}

	if hub.Token(r) == g.pacedToken && r.Method != http.MethodGet {
		select {
		case <-time.After(g.reserveWrite()):
		case <-r.Context().Done():
			return nil, context.Cause(r.Context())
		}
	}

	attempt := 0
	return repeat(r.Context(), func() (*http.Response, error) {
		attempt++
		response, err := g.sendOnce(r, body)
		if err != nil {
			return nil, err
		}
		if err := g.checkResponse(response, r.Method, attempt); err != nil {
			response.Body.Close()
			return nil, err
		}
		return response, nil
	})
}

func (g *remote) sendOnce(r *http.Request, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(r.Context(), r.Method, g.locate(r), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = r.Header.Clone()
	request.Header.Del("Accept-Encoding")

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("GitHub could not be reached: %w", err)
	}
	return response, nil
}

// checkResponse returns nil for a response to pass on. Otherwise its error is final, or asks for another try.
func (g *remote) checkResponse(response *http.Response, method string, attempt int) error {
	status := response.StatusCode
	wait, limited := rateLimitWait(response)
	lastAttempt := attempt == maxAttempts

	switch {
	case status == http.StatusUnauthorized:
		return fmt.Errorf("GitHub refused a token; check %s, %s and %s",
			tokenVars[hub.Admin], tokenVars[hub.Write], tokenVars[hub.Read])
	case limited && (wait > maxLimitWait || lastAttempt):
		return fmt.Errorf("GitHub's rate limit holds for another %v", wait.Round(time.Second))
	case limited:
		return tryAgainAfter(wait)
	case status < http.StatusInternalServerError, status == http.StatusNotImplemented:
		return nil
	case method == http.MethodGet && !lastAttempt:
		// Only a read is safe to repeat. The wait doubles each time.
		return tryAgainAfter(g.writeGap << attempt)
	}
	return fmt.Errorf("GitHub answered %d", status)
}

// dotComURLs maps the start of an Enterprise host's path to where github.com has the same.
var dotComURLs = map[string]string{
	restPrefix + "/": "https://" + apiHost + "/",
	graphQLPath:      "https://" + apiHost + "/graphql",
	rawPrefix + "/":  "https://" + rawHost + "/",
}

// locate returns the real URL of a request that has an Enterprise path.
func (g *remote) locate(r *http.Request) string {
	path := r.URL.RequestURI()
	if g.root.Host == webHost {
		for prefix, start := range dotComURLs {
			if rest, ok := strings.CutPrefix(path, prefix); ok {
				return start + rest
			}
		}
	}
	return g.root.String() + path
}

// reserveWrite queues a write, and returns how long it must wait for those before it.
func (g *remote) reserveWrite() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()

	wait := max(time.Until(g.nextWrite), 0)
	g.nextWrite = time.Now().Add(wait + g.writeGap)
	return wait
}

// limitMessage matches the ways in which GitHub words a rate limit. Those on making content do not all call it one.
var limitMessage = lazyregexp.New(`(?i)rate limit (already )?exceeded|secondary rate limit|too quickly`)

// rateLimitWait returns how long a rate limit asks us to wait, if a response tells of one.
func rateLimitWait(response *http.Response) (wait time.Duration, limited bool) {
	if !isRateLimit(response) {
		return 0, false
	}
	if wait, ok := retry.Asked(response.Header); ok {
		return wait, true
	}

	usedUp := response.Header.Get("X-Ratelimit-Remaining") == "0"
	reset, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64)
	if usedUp && err == nil {
		// The header has whole seconds, so the limit may hold until the next one.
		return time.Until(time.Unix(reset+1, 0)), true
	}
	return usualLimitWait, true
}

func isRateLimit(response *http.Response) bool {
	// GraphQL tells of its limits with a 200.
	isGraphQL := strings.HasSuffix(response.Request.URL.Path, "/graphql")
	if response.StatusCode < http.StatusBadRequest && !isGraphQL {
		return false
	}

	start := peekBody(response)
	messages := gjson.GetBytes(start, "errors.0.message").Str + "\n" + gjson.GetBytes(start, "message").Str
	return response.StatusCode == http.StatusTooManyRequests || limitMessage.MatchString(messages)
}

// peekBody returns the start of a body, and leaves the whole of it to be read.
func peekBody(response *http.Response) []byte {
	const size = 2048 // enough for an error's message

	start, _ := io.ReadAll(io.LimitReader(response.Body, size))
	response.Body = struct {
		io.Reader
		io.Closer
	}{
		Reader: io.MultiReader(bytes.NewReader(start), response.Body),
		Closer: response.Body,
	}
	return start
}
