package platform

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/jq"
	"toolfit/internal/support/lazyregexp"
)

// A checker checks a platform file, and fills in the fields that follow from it. It keeps
// only the first mistake but goes on after it, so no check may count on an earlier one.
//
// The parameter "at" is always a place in the file, as a path with dots.
type checker struct {
	*Platform
	docs documents
	err  error
}

// need notes a mistake unless ok.
func (c *checker) need(ok bool, at, format string, args ...any) {
	if !ok {
		c.fail(at, format, args...)
	}
}

func (c *checker) fail(at, format string, args ...any) {
	if c.err == nil {
		c.err = c.errorf(at, format, args...)
	}
}

func (c *checker) errorf(at, format string, args ...any) error {
	path := value.ParsePath(at)
	return c.docs.at(path).Errorf(path, format, args...)
}

// unused notes a key that is given and would have no effect. A file of format 1 may have such keys, and still loads.
func (c *checker) unused(given bool, at, why string) {
	if !given {
		return
	}

	path := value.ParsePath(at)
	remark := c.errorf(at, "%s has no effect here, since %s; remove it", path[len(path)-1], why)
	if c.Format == 1 {
		c.Remarks = append(c.Remarks, remark)
	} else if c.err == nil {
		c.err = remark
	}
}

func (c *checker) checkPlatform() {
	c.need(c.Format <= Format, "format", "format %d is from a newer packctl; upgrade this one", c.Format)
	c.need(c.Format > 0, "format", `add "format: %d"`, Format)
	c.need(c.Name != "", "name", "add the platform's name")
	c.need(len(c.Kinds) > 0, "kinds", "add at least one kind")
	c.compile("", map[string]*Query{"reply": &c.Reply, "error": &c.Error})
	c.checkHeaders()
	c.checkJob("job", c.Job)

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
		c.checkRequest("mcp.deletes", c.MCP.Deletes, byMCP, toRead)
		c.checkLedger("mcp.ledger", c.MCP.Ledger)
	}
	c.checkLedger("ledger", c.Ledger)
	c.checkExtras()
}

func (c *checker) checkHeaders() {
	for _, name := range value.SortedKeys(c.Headers) {
		at := "headers." + name
		c.checkVars(at, c.Headers[name])
		for _, found := range placeholder.FindAllStringSubmatch(c.Headers[name], -1) {
			unknown := found[1] != "token" && !strings.HasPrefix(found[1], "var.")
			c.unused(unknown, at, "only {token} and {var.NAME} are filled in these headers")
		}
	}
}

// checkExtras checks what only export, import and the limits use.
func (c *checker) checkExtras() {
	for i, limit := range c.Limits {
		at := "limits." + strconv.Itoa(i)
		if limit == nil || limit.Max == nil || c.Kinds[limit.Kind] == nil {
			c.fail(at, `a limit needs the key "max", and the name of a kind`)
			continue
		}
		c.compile(at+".", map[string]*Query{"counts": &limit.Counts})
		c.checkRequest(at+".max", limit.Max, byHTTP, toRead)
	}

	for _, name := range value.SortedKeys(c.Omitted) {
		c.need(c.Omitted[name] != nil, "omitted."+name, "add a request whose result is a count")
		c.checkRequest("omitted."+name, c.Omitted[name], byHTTP, toRead)
	}

	for i, layout := range c.Import {
		at := "import." + strconv.Itoa(i)
		if layout == nil || layout.Name == "" || layout.Map.text == "" {
			c.fail(at, `a format to import needs the keys "name" and "map"`)
			continue
		}
		c.compile(at+".", map[string]*Query{"map": &layout.Map})
	}
}

var kindName = lazyregexp.New(`^[a-z][a-z0-9_-]*$`)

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
		return slices.Compare(c.docs.place(a.Name), c.docs.place(b.Name))
	})
}

// isAbove reports whether a is a kind that stands above b in the file.
func (c *checker) isAbove(a, b *Kind) bool {
	return a != nil && slices.Index(c.Order, a) < slices.Index(c.Order, b)
}

func (c *checker) checkLedger(at string, l *Ledger) {
	const defaultMax = 60_000 // bytes: under the 64 KB of the smallest common column for long text

	if l == nil {
		return
	}
	if l.Kind == nil || l.Name == "" || l.Text == "" {
		c.fail(at, `a ledger needs the keys "kind", "name" and "text"`)
		return
	}

	l.Kind.Name = "ledger"
	l.With = asJSON(l.With)
	l.Max = cmp.Or(l.Max, defaultMax)
	c.checkKind(at+".kind", l.Kind)

	for _, r := range []*Routes{l.Kind.Routes(false), l.Kind.MCP} {
		if r != nil {
			writable := r.Create != nil && r.Update != nil && r.Delete != nil
			c.need(writable, at+".kind", "a ledger needs create, update and delete")
		}
	}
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
		path := value.ParsePath(at)
		doc := c.docs.at(path)
		q.where = fmt.Sprintf("%s:%d", doc.File, doc.Line(path...))
	}
}

// asJSON gives values from YAML the types that those from JSON have.
func asJSON(object value.Object) value.Object {
	parsed, _ := value.Parse(value.Encode(object))
	converted, _ := parsed.(value.Object)
	return converted
}
