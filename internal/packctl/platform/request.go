package platform

import (
	"fmt"
	"net/url"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
)

// A Request is an HTTP request or the call of a tool.
type Request struct {
	HTTP      string            `json:"http,omitempty" jsonschema:"A method and a path, such as PATCH /labels/{id}."`
	Headers   map[string]string `json:"headers,omitempty" jsonschema:"Sent with this request, with its placeholders filled. One that is empty then is left out."`
	Tool      string            `json:"tool,omitempty" jsonschema:"The tool's name."`
	Args      map[string]any    `json:"args,omitempty" jsonschema:"The tool's arguments. \"{body}\" stands for what is sent."`
	Send      Query             `json:"send,omitempty" jsonschema:"jq: shapes each object before it is sent. $current is the object on the target."`
	Reply     Query             `json:"reply,omitempty" jsonschema:"jq: takes the result out of this request's reply."`
	Next      Query             `json:"next,omitempty" jsonschema:"jq: gives the next {cursor} from a list's reply."`
	Total     Query             `json:"total,omitempty" jsonschema:"jq: gives the number of all objects from a list's reply. $current has its headers."`
	FirstPage *int              `json:"first_page,omitempty" jsonschema:"The first {page}. Without it, a list asks for page 0 and from page 1 on."`
	When      Query             `json:"when,omitempty" jsonschema:"jq, for holds: false for an object that cannot hold data."`
	Covers    bool              `json:"covers,omitempty" jsonschema:"For holds: if the object holds no data, neither does any that is deleted with it."`
	Batch     int               `json:"batch,omitempty" jsonschema:"The body is a list of up to this many objects, or of ids for a delete."`
	Ordered   bool              `json:"ordered,omitempty" jsonschema:"A batch is written in order, so that an object may refer to an earlier one."`
	LastAlone bool              `json:"last_alone,omitempty" jsonschema:"The last object is sent by itself and not in a list, for servers that refresh a cache only then."`
	Form      bool              `json:"form,omitempty" jsonschema:"The body is sent as a form, and not as JSON."`
	Job       *Job              `json:"job,omitempty" jsonschema:"How to wait for this write if it is answered with 202."`
	Full      bool              `json:"full,omitempty" jsonschema:"An update sends the whole object and not only the fields that change."`
	Each      string            `json:"each,omitempty" jsonschema:"For list: an earlier kind. The request is made for each of its objects, which fill the placeholders."`
}

// A Job says how to follow a write that the server has only accepted.
type Job struct {
	Poll   *Poll `json:"poll,omitempty" jsonschema:"Asks about the job. The fields of the 202's body fill its placeholders. The default is the header Location."`
	Done   Query `json:"done" jsonschema:"jq: true once the job has ended well."`
	Failed Query `json:"failed,omitempty" jsonschema:"jq: gives the message of a job that has failed, and else null."`
	Result Query `json:"result,omitempty" jsonschema:"jq: gives the object that the job has made. Without it, the object is looked up."`
}

// A Poll is the request that asks about a job.
type Poll struct {
	HTTP string `json:"http" jsonschema:"A method and a path, such as GET /jobs/{id}."`
}

func (r *Request) String() string {
	if r.Tool != "" {
		return "tool " + r.Tool
	}
	return r.HTTP
}

var placeholder = lazyregexp.New(`\{([\w.-]+)\}`)

// template returns a text that holds all of the request's placeholders.
func (r *Request) template() string {
	return r.HTTP + string(value.Encode(r.Args)) + string(value.Encode(r.Headers))
}

// Method returns the HTTP method, or "" for a tool.
func (r *Request) Method() string {
	method, _, _ := strings.Cut(r.HTTP, " ")
	return method
}

// Uses reports whether the request has a placeholder.
func (r *Request) Uses(name string) bool { return strings.Contains(r.template(), "{"+name+"}") }

// PagesBy reports whether a list asks for a page by "page", "offset" or "cursor": as a placeholder, or in the body that send makes.
func (r *Request) PagesBy(name string) bool {
	return r.Uses(name) || strings.Contains(r.Send.text, "."+name)
}

// Fill returns the value of a placeholder.
type Fill func(name string) any

// value returns the value of a placeholder that is given with its braces.
func (f Fill) value(braced string) any { return f(braced[1 : len(braced)-1]) }

func (f Fill) text(braced string) string { return value.Text(f.value(braced)) }

// In returns a text with its placeholders filled.
func (f Fill) In(text string) string { return placeholder.ReplaceAllStringFunc(text, f.text) }

// Address returns the method and the path, with each value escaped for its place.
func (r *Request) Address(fill Fill) (method, address string, err error) {
	method, rest, _ := strings.Cut(r.HTTP, " ")
	path, query, hasQuery := strings.Cut(strings.TrimSpace(rest), "?")

	address = placeholder.ReplaceAllStringFunc(path, func(braced string) string {
		text := fill.text(braced)
		if text == "" || text == "." || text == ".." { // any of them would address another object
			err = fmt.Errorf("%s: %s is %q, which cannot stand in a path", r, braced, text)
		}
		return url.PathEscape(text)
	})

	if hasQuery {
		address += "?" + placeholder.ReplaceAllStringFunc(query, func(braced string) string {
			return url.QueryEscape(fill.text(braced))
		})
	}
	return method, address, err
}

// Arguments returns a tool's arguments. A placeholder that stands alone keeps
// its value's type, and an argument whose placeholder has no value is left out.
func (r *Request) Arguments(fill Fill) value.Object {
	fillIn := func(_ value.Path, leaf any) any {
		text, ok := leaf.(string)
		if !ok {
			return leaf
		}

		standsAlone := text != "" && placeholder.FindString(text) == text
		if standsAlone {
			return fill.value(text)
		}
		return fill.In(text)
	}
	args := value.Map(r.Args, nil, fillIn).(value.Object)

	for name, arg := range args {
		if arg == nil && r.Args[name] != nil {
			delete(args, name)
		}
	}
	return args
}
