package target

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// MaxReply is the largest reply that is read.
const MaxReply = 256 << 20

// rest is the transport that calls the platform's HTTP API.
type rest struct {
	*Client
	http *http.Client
}

func (t *rest) close() { t.http.CloseIdleConnections() }

func (t *rest) send(ctx context.Context, r *platform.Request, fill platform.Fill, body any) (any, error) {
	request, err := t.newRequest(ctx, r, fill, body)
	if err != nil {
		return nil, err
	}

	reply, err := t.http.Do(request)
	if err != nil {
		return nil, t.connectionFailure(err)
	}
	defer reply.Body.Close()

	data, err := io.ReadAll(io.LimitReader(reply.Body, MaxReply+1))
	if err != nil {
		return nil, t.connectionFailure(err)
	}
	if len(data) > MaxReply {
		return nil, fmt.Errorf("the reply is larger than the limit of %d MB; "+
			"have the platform file ask for pages", MaxReply>>20)
	}
	if !succeeded(reply) {
		return nil, t.failure(reply, data)
	}

	// A write may be answered with anything, or with nothing.
	parsed, err := value.Parse(data)
	if err != nil && request.Method == http.MethodGet {
		return nil, fmt.Errorf("the reply is not JSON; is url in the target file the server's root? It begins: %.80s",
			t.quote(string(data)))
	}
	return parsed, nil
}

func (t *rest) newRequest(ctx context.Context, r *platform.Request, fill platform.Fill, body any) (*http.Request, error) {
	method, address, err := r.Address(fill)
	if err != nil {
		return nil, err
	}
	var data []byte
	if body != nil {
		data = value.Encode(body)
	}

	request, err := http.NewRequestWithContext(ctx, method, t.Target.URL+t.Platform.Base+address, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, nil
}

// failure classes a reply that is not a success, in the server's own words if it has any.
func (t *rest) failure(reply *http.Response, body []byte) *Failure {
	f := statusFailure(reply)
	if reply.StatusCode >= http.StatusBadRequest {
		parsed, _ := value.Parse(body)
		f.Message = cmp.Or(t.errorIn(parsed), t.quote(string(body)), f.Message)
	}

	f.Message = t.quote(f.Message)
	if reply.StatusCode == http.StatusUnauthorized {
		f.Message += " (check the token in the target file)"
	}
	return f
}
