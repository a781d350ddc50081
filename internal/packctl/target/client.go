package target

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/usererror"
)

// A transport makes one request and returns its whole reply.
type transport interface {
	send(ctx context.Context, call Call, fill platform.Fill) (reply, error)
	close()
}

// A reply is all that a server has answered.
type reply struct {
	body   any         // parsed, unless the call asks for the bytes
	header http.Header // nil for a tool's
	status int         // 0 for a tool's
	url    *url.URL    // of the request; nil for a tool's
}

// A Client makes requests to one target. It is safe for concurrent use.
type Client struct {
	Target   *Target
	Platform *platform.Platform

	vars      map[string]string
	transport transport
	clock     clock
	tokens    tokens

	mu      sync.Mutex // guards secrets
	secrets map[string]bool
}

// NewClient takes the values of the platform's variables. It sends nothing yet.
func NewClient(t *Target, p *platform.Platform, vars map[string]string) (*Client, error) {
	if err := checkPair(t, p); err != nil {
		return nil, err
	}

	c := &Client{Target: t, Platform: p, vars: vars, secrets: map[string]bool{}}
	c.Hide(t.Token, t.Password)
	if t.User != "" {
		c.Hide(t.basic())
	}
	if t.OAuth != nil {
		c.Hide(t.OAuth.ClientSecret)
	}

	if !t.ByMCP() {
		c.transport = &rest{Client: c, http: c.newHTTP()}
		return c, nil
	}

	for name, text := range t.MCP.Env {
		if redact.SecretName(name) {
			c.Hide(text)
		}
	}
	c.transport = &tools{Client: c}
	return c, nil
}

// checkPair returns why a target file does not go with a platform file.
func checkPair(t *Target, p *platform.Platform) error {
	getsHeaders := t.MCP.Command == "" // a server that we start is sent none
	if getsHeaders && sendsToken(p) && !t.hasCredentials() {
		return usererror.Errorf("the target %s has no token; add token, token_env, token_command, oauth, or user and password to its file", t.Name)
	}

	hasREST := slices.ContainsFunc(p.Order, func(k *platform.Kind) bool { return k.List != nil })
	switch {
	case !t.ByMCP() && !hasREST:
		return usererror.Errorf(`%s is reached only by MCP; add "transport: mcp" to the target file`, p.Name)
	case t.ByMCP() && p.MCP == nil:
		return usererror.Errorf(
			`the platform file of %s names no MCP tools; remove "transport: mcp" from the target file`, p.Name)
	}
	return nil
}

// sendsToken reports whether the platform's headers have a place for the token.
func sendsToken(p *platform.Platform) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.Headers)), func(text string) bool { return strings.Contains(text, tokenPlaceholder) })
}

// Close ends the connections, and the MCP server if we started it.
func (c *Client) Close() { c.transport.close() }

// Routes returns how this client reaches a kind, or nil.
func (c *Client) Routes(k *platform.Kind) *platform.Routes { return k.Routes(c.Target.ByMCP()) }

// A Call is a request with all that fills it.
type Call struct {
	Request *platform.Request
	Object  value.Object   // its fields are the placeholders
	Current value.Object   // for an update, as it is before: {current.FIELD}
	Extra   map[string]any // further placeholders, which come before the object's fields
	Body    any

	url           *url.URL // if set, it stands in place of the request's path
	bytes         bool     // the reply is not JSON
	tellsOfErrors bool     // an error in a successful reply is part of the answer, and no failure of the request
}

// fill gives the values of a call's placeholders.
func (c *Client) fill(call Call) platform.Fill {
	return func(name string) any {
		if name, ok := strings.CutPrefix(name, "var."); ok {
			return c.vars[name]
		}
		if name, ok := strings.CutPrefix(name, "current."); ok && call.Current != nil {
			return value.ParsePath(name).Get(call.Current)
		}
		if v, ok := call.Extra[name]; ok {
			return v
		}
		if name == "body" {
			return call.Body
		}
		return value.ParsePath(name).Get(call.Object)
	}
}

// Address returns where a call goes, so that calls can be told apart by that.
func (c *Client) Address(call Call) string {
	if call.Request.Tool != "" {
		call.Body = nil
		return call.Request.Tool + string(value.Encode(call.Request.Arguments(c.fill(call))))
	}
	method, address, _ := call.Request.Address(c.fill(call))
	return method + " " + address
}

// Send makes a call once, and returns the result in its reply. If the server has only accepted it, the result is that of its job, or Accepted.
func (c *Client) Send(ctx context.Context, call Call) (any, error) {
	answer, err := c.send(ctx, call)
	if err != nil {
		return nil, err
	}
	if answer.status == http.StatusAccepted {
		return c.awaitJob(ctx, call, answer)
	}
	return c.result(call.Request, answer.body, call.Object)
}

// read makes a call that changes nothing, and so can be repeated freely. It returns the whole reply.
func (c *Client) read(ctx context.Context, call Call) (answer reply, err error) {
	if call.Request.Send.Set() { // a read has a body only if the platform file shapes one
		input := value.Object{}
		maps.Copy(input, call.Object)
		maps.Copy(input, call.Extra)
		call.Body, err = call.Request.Send.Run(input, call.Object)
		if err != nil {
			return reply{}, err
		}
	}

	err = c.retryRead(ctx, func() (err error) {
		answer, err = c.send(ctx, call)
		return err
	})
	return answer, err
}

// send makes a call once, and returns the whole reply.
func (c *Client) send(ctx context.Context, call Call) (reply, error) {
	timeout := c.Target.Times.Timeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	answer, err := c.transport.send(ctx, call, c.fill(call))
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		message := fmt.Sprintf("no reply in %v; timeout in the target file sets that limit", timeout)
		return reply{}, &Failure{Outcome: Pending, Message: message}
	}
	if err != nil || call.bytes || call.tellsOfErrors {
		return answer, err
	}

	if message := c.errorIn(answer.body); message != "" {
		return reply{}, &Failure{Outcome: Refused, Message: message}
	}
	return answer, nil
}

// errorIn returns the server's words if a reply tells of an error, whatever its status.
func (c *Client) errorIn(reply any) string {
	if !c.Platform.Error.Set() {
		return ""
	}
	said, err := c.Platform.Error.Run(reply, nil)
	if err != nil || said == any(false) {
		return ""
	}
	return c.quote(value.Text(value.Plain(said)))
}

// result takes out of a reply what the platform file says is its result.
func (c *Client) result(r *platform.Request, reply any, about value.Object) (any, error) {
	if r.Tool != "" {
		return r.Reply.Or(c.Platform.MCP.Reply).Run(reply, about)
	}
	return r.Reply.Or(c.Platform.Reply).Run(reply, about)
}
