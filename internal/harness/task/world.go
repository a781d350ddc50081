package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// world is ctx.world: the world's variables, and requests to it.
func (s *Session) world() starlark.Value {
	fields := starlark.StringDict{}
	for name, value := range s.setting.World {
		fields[name] = starlark.String(value)
	}

	methods := script.Funcs{}
	for _, method := range []string{"get", "post", "put", "patch", "delete"} {
		methods[method] = func(a script.Args) (starlark.Value, error) { return s.request(strings.ToUpper(method), a) }
	}
	return script.Struct("world", methods.With(fields))
}

// A worldCall is the arguments of a request to the world.
type worldCall struct {
	method, path string
	body         string
	json         starlark.Value // takes the place of body, unless it is nil
	headers      map[string]string
	allowed      []int // statuses of 400 or more that are no error
}

// request fails on a status of 400 or more unless told to allow it: a check
// that took an outage for an empty list would blame the arm.
func (s *Session) request(method string, a script.Args) (starlark.Value, error) {
	call, err := unpackWorldCall(method, a)
	if err != nil {
		return nil, err
	}
	answer, err := s.ask(script.Context(a.Thread), call)
	if err != nil {
		return nil, err
	}

	ok := answer.status < http.StatusBadRequest
	if !ok && !slices.Contains(call.allowed, answer.status) {
		return nil, fmt.Errorf("%s %s answered %d: %s (if that is expected, pass allow=[%d])",
			method, call.path, answer.status, answer.text, answer.status)
	}
	return script.Struct("response", starlark.StringDict{
		"status":  starlark.MakeInt(answer.status),
		"ok":      starlark.Bool(ok),
		"text":    starlark.String(answer.text),
		"json":    script.FromJSON(answer.text),
		"headers": firstValues(answer.header, strings.ToLower),
	}), nil
}

func (s *Session) ask(ctx context.Context, call *worldCall) (answer *worldAnswer, err error) {
	if s.setting.URL == "" {
		return nil, errors.New("the experiment has no world to call; set world in experiment.yaml")
	}
	request, err := call.newRequest(ctx, s.setting.URL)
	if err != nil {
		return nil, err
	}

	s.whileServing(func() { answer, err = send(s.setting.Client, request) })
	return answer, err
}

func unpackWorldCall(method string, a script.Args) (*worldCall, error) {
	var (
		call                   = &worldCall{method: method}
		headers starlark.Value = new(starlark.Dict)
		allow   starlark.Value = new(starlark.List)
	)
	err := a.Unpack("path", &call.path, "json?", &call.json, "body?", &call.body, "headers?", &headers, "allow?", &allow)
	if err != nil {
		return nil, err
	}

	headersErr := script.Decode("headers", headers, &call.headers)
	allowErr := script.Decode("allow", allow, &call.allowed)
	if err := errors.Join(headersErr, allowErr); err != nil {
		return nil, err
	}
	return call, nil
}

func (c *worldCall) newRequest(ctx context.Context, baseURL string) (*http.Request, error) {
	body := c.body
	if c.json != nil {
		data, err := script.JSON(c.json)
		if err != nil {
			return nil, err
		}
		body = string(data)
	}

	url := strings.TrimRight(baseURL, "/") + "/" + strings.TrimPrefix(c.path, "/")
	request, err := http.NewRequestWithContext(ctx, c.method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}

	if c.json != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

// A worldAnswer is a response that has been read to its end.
type worldAnswer struct {
	status int
	header http.Header
	text   string
}

func send(client *http.Client, request *http.Request) (*worldAnswer, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxRead))
	if err != nil {
		return nil, err
	}
	return &worldAnswer{status: response.StatusCode, header: response.Header, text: string(body)}, nil
}

// firstValues makes a dict of the first value under each name, with the key that the name is turned into.
func firstValues(values map[string][]string, key func(string) string) *starlark.Dict {
	dict := new(starlark.Dict)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		_ = dict.SetKey(starlark.String(key(name)), starlark.String(values[name][0]))
	}
	return dict
}
