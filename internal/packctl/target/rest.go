package target

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"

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

func (t *rest) send(ctx context.Context, call Call, fill platform.Fill) (reply, error) {
	request, err := t.newRequest(ctx, call, fill)
	if err != nil {
		return reply{}, err
	}

	response, err := t.http.Do(request)
	if err != nil {
		return reply{}, t.connectionFailure(err)
	}
	defer response.Body.Close()

	data, err := io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	if err != nil {
		return reply{}, t.connectionFailure(err)
	}
	if len(data) > MaxReply {
		return reply{}, fmt.Errorf("the reply is larger than the limit of %d MB; "+
			"have the platform file ask for pages", MaxReply>>20)
	}
	if !succeeded(response) {
		return reply{}, t.failure(response, data)
	}

	answer := reply{body: data, header: response.Header, status: response.StatusCode, url: request.URL}
	if call.bytes {
		return answer, nil
	}

	// A write may be answered with anything, or with nothing.
	answer.body, err = value.Parse(data)
	if err != nil && request.Method == http.MethodGet {
		return reply{}, fmt.Errorf("the reply is not JSON; is url in the target file the server's root? It begins: %.80s",
			t.quote(string(data)))
	}
	return answer, nil
}

func (t *rest) newRequest(ctx context.Context, call Call, fill platform.Fill) (*http.Request, error) {
	method, address, err := call.Request.Address(fill)
	if err != nil {
		return nil, err
	}
	address = t.Target.URL + t.Platform.Base + address
	if call.url != nil {
		address = call.url.String()
	}

	data, mediaType, err := encodeBody(call)
	if err != nil {
		return nil, err
	}

	own := http.Header{}
	if mediaType != "" && mediaType != jsonType { // it comes before any type among the platform's headers
		own.Set("Content-Type", mediaType)
	}
	for name, template := range call.Request.Headers {
		text := fill.In(template)
		if strings.ContainsFunc(text, unicode.IsControl) {
			return nil, fmt.Errorf("the header %s would have a line break in it", name)
		}
		if strings.Trim(text, `" `) != "" {
			own.Set(name, text)
		}
	}

	request, err := http.NewRequestWithContext(context.WithValue(ctx, headerKey{}, own), method, address, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if !call.bytes {
		request.Header.Set("Accept", jsonType)
	}
	if mediaType != "" {
		request.Header.Set("Content-Type", mediaType)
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
		f.Message += " (check the credentials in the target file)"
	}
	return f
}
