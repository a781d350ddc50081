package modelserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/chat"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/display"
	"toolfit/internal/support/redact"
)

// client follows no redirect, which would take the key along.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// An api is a server's routes besides those that ask a model.
type api struct{ root, key string }

// String is the address without a password that it may hold.
func (a api) String() string {
	address, err := url.Parse(a.root)
	if err != nil {
		return "the server's address"
	}
	return address.Redacted()
}

// A refusal is an answer with a status other than 200.
type refusal struct {
	status  int
	message string
	server  string // the header of that name
}

func (r *refusal) Error() string { return fmt.Sprintf("it answered %d: %s", r.status, r.message) }

func refusedWith(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

func unreachable(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

func (a api) get(ctx context.Context, path string) (gjson.Result, error) {
	return a.send(ctx, askTime, http.MethodGet, path, nil)
}

func (a api) send(ctx context.Context, limit time.Duration, method, path string, payload any) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	var body []byte
	if payload != nil {
		body, _ = json.Marshal(payload) // only our own maps come here
	}
	request, err := http.NewRequestWithContext(ctx, method, a.root+path, bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	chat.Protocol{}.Authorize(request.Header, a.key)

	response, err := client.Do(request)
	if err != nil {
		return gjson.Result{}, cmp.Or(errors.Unwrap(err), err) // without the address, which callers give
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return gjson.Result{}, err
	}

	if response.StatusCode != http.StatusOK {
		message := display.Clip(redact.Secrets(a.key)(wire.ErrorText(answer)), 300)
		return gjson.Result{}, &refusal{response.StatusCode, message, response.Header.Get("Server")}
	}
	return gjson.ParseBytes(answer), nil
}
