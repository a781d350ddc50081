package platform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/jq"
	"toolfit/internal/support/yamlfile"
)

// A checker checks a platform file, and fills in the fields that follow from it. It keeps
// only the first mistake but goes on after it, so no check may count on an earlier one.
//
// The parameter "at" is always a place in the file, as a path with dots.
type checker struct {
	*Platform
	doc *yamlfile.Document
	err error
}

// need notes a mistake unless ok.
func (c *checker) need(ok bool, at, format string, args ...any) {
	if !ok {
		c.fail(at, format, args...)
	}
}

func (c *checker) fail(at, format string, args ...any) {
	if c.err == nil {
		c.err = c.doc.Errorf(value.ParsePath(at), format, args...)
	}
}

func (c *checker) checkPlatform() {
	c.need(c.Format <= Format, "format", "format %d is from a newer packctl; upgrade this one", c.Format)
	c.need(c.Format > 0, "format", `add "format: %d"`, Format)
	c.need(c.Name != "", "name", "add the platform's name")
	c.need(len(c.Kinds) > 0, "kinds", "add at least one kind")
	c.compile("", map[string]*Query{"reply": &c.Reply, "error": &c.Error})

	c.orderKinds()
	for _, k := range c.Order {
		c.checkKind("kinds."+k.Name, k)
	}

	// What relates a kind to others is checked once all of them are complete.
	for _, k := range c.Order {
		at := "kinds." + k.Name
		c.checkRefs(at, k)
		c.checkChildren(at, k)
		c.checkStamp(at+".stamp", k)
	}

	if c.MCP != nil {
		c.compile("mcp.", map[string]*Query{"reply": &c.MCP.Reply})
		c.checkRequest("mcp.deletes", c.MCP.Deletes, byMCP)
	}
	if c.Ledger != nil {
		c.checkLedger(c.Ledger)
	}
}

var kindName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// orderKinds gives each kind its name, and lists the kinds as the file has them.
func (c *checker) orderKinds() {
	for _, name := range value.SortedKeys(c.Kinds) {
		c.need(kindName.MatchString(name), "kinds."+name,
			"a kind's name is also a file's: use small letters, digits, _ and -")

		if c.Kinds[name] == nil { // nothing stands under the name
			c.Kinds[name] = &Kind{}
		}
		k := c.Kinds[name]
		k.Name = name
		c.Order = append(c.Order, k)
	}

	slices.SortStableFunc(c.Order, func(a, b *Kind) int {
		return c.doc.Line("kinds", a.Name) - c.doc.Line("kinds", b.Name)
	})
}

// isAbove reports whether a is a kind that stands above b in the file.
func (c *checker) isAbove(a, b *Kind) bool {
	return a != nil && slices.Index(c.Order, a) < slices.Index(c.Order, b)
}

func (c *checker) checkLedger(l *Ledger) {
	if l.Kind == nil || l.Name == "" || l.Text == "" {
		c.fail("ledger", "a ledger needs kind, name and text")
		return
	}

	l.Kind.Name = "ledger"
	l.With = asJSON(l.With)
	c.checkKind("ledger.kind", l.Kind)

	for _, r := range []*Routes{l.Kind.Routes(false), l.Kind.MCP} {
		if r != nil {
			writable := r.Create != nil && r.Update != nil && r.Delete != nil
			c.need(writable, "ledger.kind", "a ledger needs create, update and delete")
		}
	}
}

// A transport is the way by which a request reaches the platform.
type transport int

const (
	byHTTP transport = iota
	byMCP
)

func (c *checker) checkRoutes(at string, k *Kind, r *Routes, by transport) {
	if r == nil || r.List == nil {
		return
	}
	c.checkRequest(at+".list", r.List, by)
	c.checkRequest(at+".create", r.Create, by)
	c.checkRequest(at+".update", r.Update, by)
	c.checkRequest(at+".delete", r.Delete, by)
	c.checkRequest(at+".holds", r.Holds, by)

	c.need(r.List.Uses("cursor") == r.List.Next.Set(), at+".list", "{cursor} and next go together")
	if r.List.Each != "" {
		c.need(c.isAbove(c.Kinds[r.List.Each], k), at+".list.each", "each must name a kind above this one")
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

var requestLine = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) +/\S*$`)

func (c *checker) checkRequest(at string, r *Request, by transport) {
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
	for _, found := range placeholder.FindAllStringSubmatch(r.template(), -1) {
		if name, isVar := strings.CutPrefix(found[1], "var."); isVar {
			c.need(slices.Contains(c.Vars, name), at, "%s is not among vars", name)
		}
	}

	c.compile(at+".", map[string]*Query{"send": &r.Send, "reply": &r.Reply, "next": &r.Next, "when": &r.When})
}

// compile compiles those of the queries that the file has. The place of each is prefix and its name.
func (c *checker) compile(prefix string, queries map[string]*Query) {
	for _, name := range value.SortedKeys(queries) {
		q := queries[name]
		if q.text == "" {
			continue
		}

		at := prefix + name
		program, err := jq.Compile(q.text, "$current")
		c.need(err == nil, at, "%s is not jq: %v", name, err)
		q.program = program
		q.where = fmt.Sprintf("%s:%d", c.doc.File, c.doc.Line(value.ParsePath(at)...))
	}
}

// asJSON gives values from YAML the types that those from JSON have.
func asJSON(object value.Object) value.Object {
	parsed, _ := value.Parse(value.Encode(object))
	converted, _ := parsed.(value.Object)
	return converted
}
