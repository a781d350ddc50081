package platform

import (
	"net/http"
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

// A transport is the way by which a request reaches the platform.
type transport int

const (
	byHTTP transport = iota
	byMCP
)

// A purpose is what a request is for, which decides the keys that it can use.
type purpose int

const (
	toRead purpose = iota
	toList
	toProbe
	toCreate
	toUpdate
	toDelete
)

func (c *checker) checkRoutes(at string, k *Kind, r *Routes, by transport) {
	if r == nil || r.List == nil {
		return
	}
	c.checkRequest(at+".list", r.List, by, toList)
	c.checkRequest(at+".get", r.Get, by, toRead)
	c.checkRequest(at+".create", r.Create, by, toCreate)
	c.checkRequest(at+".update", r.Update, by, toUpdate)
	c.checkRequest(at+".delete", r.Delete, by, toDelete)
	c.checkRequest(at+".holds", r.Holds, by, toProbe)

	if r.List.Each != "" {
		c.need(c.isAbove(c.Kinds[r.List.Each], k), at+".list.each", "each must name a kind above this one")
	}
	if k.Upload != nil {
		batched := (r.Create != nil && r.Create.Batch > 0) || (r.Update != nil && r.Update.Batch > 0)
		c.need(by == byHTTP && !batched, at, "a kind with an upload is written over HTTP, one object at a time")
	}

	// Without the object's id, a delete could mean every object.
	if r.Delete != nil && !namesItsObject(r.Delete, k, by) {
		c.fail(at+".delete", "the request does not say which object to delete; use a placeholder such as {%s}",
			strings.Join(k.ID, "} and {"))
	}
}

// namesItsObject reports whether a delete says which object it means, in its body or by a placeholder.
func namesItsObject(r *Request, k *Kind, by transport) bool {
	hasBody := by == byHTTP || r.Uses("body")
	sendsIDs := r.Batch > 0 && hasBody
	hasPlaceholder := slices.ContainsFunc(slices.Concat(k.ID, k.Match), r.Uses)
	return sendsIDs || r.Send.Set() || hasPlaceholder
}

var requestLine = lazyregexp.New(`^(GET|POST|PUT|PATCH|DELETE) +/\S*$`)

func (c *checker) checkRequest(at string, r *Request, by transport, use purpose) {
	if r == nil {
		return
	}

	if by == byMCP {
		c.need(r.Tool != "" && r.HTTP == "", at, "a request under mcp needs tool, and no http")
	} else {
		c.need(requestLine.MatchString(r.HTTP) && r.Tool == "", at,
			`http must be a method in capitals and a path, like "GET /labels"; tools go under mcp`)
	}

	r.Args = asJSON(r.Args)
	c.checkVars(at, r.template())
	c.compile(at+".", map[string]*Query{"send": &r.Send, "reply": &r.Reply, "next": &r.Next, "total": &r.Total, "when": &r.When})
	if use == toList {
		c.need(r.Next.Set() || !r.Uses("cursor"), at, "{cursor} and next go together")
		c.need(r.PagesBy("cursor") || !r.Next.Set(), at, "{cursor} and next go together")
	}
	c.checkJob(at+".job", r.Job)
	c.checkKeysAreUsed(at+".", r, by, use)
}

func (c *checker) checkJob(at string, job *Job) {
	if job == nil {
		return
	}

	c.need(job.Done.text != "", at, "add done, the jq that is true once the job has ended well")
	c.compile(at+".", map[string]*Query{"done": &job.Done, "failed": &job.Failed, "result": &job.Result})
	if job.Poll != nil {
		c.checkRequest(at+".poll", &Request{HTTP: job.Poll.HTTP}, byHTTP, toRead)
	}
}

// checkVars checks the variables in a text with placeholders.
func (c *checker) checkVars(at, text string) {
	for _, found := range placeholder.FindAllStringSubmatch(text, -1) {
		if name, isVar := strings.CutPrefix(found[1], "var."); isVar {
			c.need(slices.Contains(c.Vars, name), at, "%s is not among vars", name)
		}
	}
}

func (c *checker) checkKeysAreUsed(prefix string, r *Request, by transport, use purpose) {
	writes := use == toCreate || use == toUpdate || use == toDelete
	hasBody := r.Method() != http.MethodGet && (by == byHTTP || r.Uses("body"))

	c.unused(by == byHTTP && len(r.Args) > 0, prefix+"args", "only a tool takes arguments")
	c.unused(by == byMCP && len(r.Headers) > 0, prefix+"headers", "a tool takes no headers")
	c.unused(r.Form && (by == byMCP || !hasBody), prefix+"form", "the request has no body of HTTP")
	c.unused(r.Job != nil && (by == byMCP || !writes), prefix+"job", "it is only for writes over HTTP")
	c.unused(r.Send.Set() && !hasBody, prefix+"send", "the request has no body")

	c.unused(r.Each != "" && use != toList, prefix+"each", "it is only for list")
	c.unused(r.Next.Set() && use != toList, prefix+"next", "it is only for list")
	c.unused(r.Total.Set() && use != toList, prefix+"total", "it is only for list")
	c.unused(r.FirstPage != nil && use != toList, prefix+"first_page", "it is only for list")

	c.unused(r.When.Set() && use != toProbe, prefix+"when", "it is only for holds")
	c.unused(r.Covers && use != toProbe, prefix+"covers", "it is only for holds")

	c.unused(r.Batch != 0 && !writes, prefix+"batch", "it is only for writes")
	c.unused(r.Ordered && !writes, prefix+"ordered", "it is only for writes")
	c.unused(r.LastAlone && !writes, prefix+"last_alone", "it is only for writes")
	c.unused(r.Full && use != toUpdate, prefix+"full", "it is only for update")
}
