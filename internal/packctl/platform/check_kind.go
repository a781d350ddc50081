package platform

import (
	"cmp"
	"slices"
	"strconv"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/suggest"
)

// checkKind checks what a kind says about itself.
func (c *checker) checkKind(at string, k *Kind) {
	c.completeShape(at, k)
	c.checkIdentity(at, k)

	c.need(k.List != nil || k.MCP != nil, at, "add list, or mcp with a list")
	if k.MCP != nil {
		c.need(k.MCP.List != nil, at+".mcp", "add list")
		c.need(c.MCP != nil, at+".mcp", "add mcp at the top of the file too; it may be {}")
	}

	c.checkFields(at, k)
	c.compile(at+".", map[string]*Query{
		"read":       &k.Read,
		"normalize":  &k.Normalize,
		"system":     &k.System,
		"personal":   &k.Personal,
		"per_target": &k.PerTarget,
		"part":       &k.Part,
		"fragile":    &k.Fragile,
		"secret":     &k.Secret,
	})
	c.checkRoutes(at, k, k.Routes(false), byHTTP)
	c.checkRoutes(at+".mcp", k, k.MCP, byMCP)
	c.unused(k.List == nil && (k.Create != nil || k.Update != nil || k.Delete != nil), at, "its HTTP requests lack a list")
	if k.Upload != nil {
		c.need(k.Upload.Field != "", at+".upload", "add field, the name under which the content is sent")
		c.checkRequest(at+".upload.download", k.Upload.Download, byHTTP, toRead)
	}
}

// completeShape fills in what follows from single, rows and the place of the stamp.
func (c *checker) completeShape(at string, k *Kind) {
	if k.Single || k.Rows != nil {
		c.need(len(k.ID) == 0 && k.IDs == "" && k.Stamp == Place{}, at, "single and rows take no id, ids or stamp")
		k.ID = []string{"id"}
		k.IDs = ByName
		k.Stamp.Ledger = true
	}
	if k.Rows != nil {
		c.completeRows(at+".rows", k)
	}

	if k.Stamp == (Place{}) && c.Ledger != nil {
		k.Stamp.Ledger = true
	}
	k.Place = k.Stamp
	if was := k.Stamp.Was; was != nil {
		c.need(k.Stamp.Ledger, at+".stamp", `was goes with "ledger: true"`)
		k.Place = Place{In: was.In, At: was.At, Parent: was.Parent}
	}
}

func (c *checker) completeRows(at string, k *Kind) {
	rows := k.Rows
	rows.Kind = c.Kinds[rows.Of]
	c.need(c.isAbove(rows.Kind, k) && len(rows.Kind.ID) == 1, at, "of must name a kind above this one, with an id of one field")
	c.need(rows.Tables.text != "", at, "add tables")

	c.compile(at+".", map[string]*Query{"tables": &rows.Tables})
	c.checkRequest(at+".all", rows.All, byHTTP, toList)
	c.need(rows.Single == nil || rows.Single.List != nil, at+".single", "add list")
	c.checkRoutes(at+".single", k, rows.Single, byHTTP)

	k.ID = []string{RowTable, RowKey}
	k.Whole = append(k.Whole, RowValues+".*")
	k.Refs = append(k.Refs, &Ref{At: []string{RowTable}, To: rows.Of, OnDelete: Cascade})
}

// checkIdentity checks that id, ids and match fit together.
func (c *checker) checkIdentity(at string, k *Kind) {
	choosers := []string{ByName, ByClient, ByUUID, ByServer}
	c.need(len(k.ID) > 0, at, "add id, the field that identifies an object")
	c.need(slices.Contains(choosers, k.IDs), at+".ids", "ids says who chooses the id; %s", suggest.Clause(k.IDs, choosers))

	if len(k.ID) > 1 {
		c.need(k.IDs == ByName, at+".id", `an id of several fields needs "ids: name"`)
	}
	switch k.IDs {
	case ByServer:
		c.need(len(k.Match) > 0, at, "add match: with ids from the server, only it can find an object that is there already")
	case ByName:
		c.need(len(k.Match) == 0, at+".match", `remove match: with "ids: name", objects match by their id`)
	}
}

// checkFields checks and parses a kind's lists of fields.
func (c *checker) checkFields(at string, k *Kind) {
	fields := slices.Concat(k.ID, k.Match, k.Ignore, k.Whole, k.Assumed, k.Unreadable, k.Unique, k.Fixed, k.Destructive, k.Local)
	fields = append(fields, value.SortedKeys(k.Defaults)...)
	c.need(!slices.Contains(fields, ""), at, "a field's name is empty")

	k.Defaults = asJSON(k.Defaults)
	k.Paths = Paths{
		ID:          value.ParsePaths(k.ID),
		Match:       value.ParsePaths(k.Match),
		Ignore:      value.ParsePaths(k.Ignore),
		Whole:       value.ParsePaths(k.Whole),
		Assumed:     value.ParsePaths(k.Assumed),
		Unreadable:  value.ParsePaths(k.Unreadable),
		Hidden:      value.ParsePaths(k.Unreadable),
		Local:       value.ParsePaths(k.Local),
		Unique:      value.ParsePaths(k.Unique),
		Fixed:       value.ParsePaths(k.Fixed),
		Destructive: value.ParsePaths(k.Destructive),
		Stamp:       value.ParsePath(cmp.Or(k.Place.In, k.Place.At)),
	}
	if k.Version != "" {
		k.Paths.Ignore = append(k.Paths.Ignore, value.ParsePath(k.Version))
	}
	if k.Upload != nil {
		k.Paths.Hidden = append(k.Paths.Hidden, value.Path{k.Upload.Field})
	}

	for _, path := range slices.Concat(k.Paths.ID, k.Paths.Match, value.Paths{k.Paths.Stamp}) {
		c.need(!k.Paths.Ignore.Cover(path), at+".ignore", "%s is needed as id, match or stamp, so it cannot be ignored", path)
	}
}

func (c *checker) checkRefs(at string, k *Kind) {
	for i, r := range k.Refs {
		c.checkRef(at+".refs."+strconv.Itoa(i), k, r)
	}
}

func (c *checker) checkRef(at string, k *Kind, r *Ref) {
	if r == nil {
		c.fail(at, `a reference needs the keys "at" and "to"`)
		return
	}
	other := c.Kinds[r.To]
	if other == nil {
		c.fail(at, "no kind %q; %s", r.To, suggest.Clause(r.To, value.SortedKeys(c.Kinds)))
		return
	}
	r.Kind = other
	r.paths = value.ParsePaths(r.At)

	fitsID := len(r.At) == len(other.ID) && !slices.Contains(r.At, "")
	c.need(fitsID, at, "at must have one field for each in the id of %s", r.To)
	if r.OnDelete != "" {
		c.need(r.OnDelete == Cascade || r.OnDelete == Block, at, "on_delete is cascade or block")
		c.need(!r.Soft, at, "a soft reference cannot have on_delete")
	}

	// An object that is matched by a reference can be found only once the other's id on the target is known.
	partOfMatch := slices.ContainsFunc(r.paths, k.Paths.Match.Cover)
	if partOfMatch && other.IDs != ByName && other != k {
		c.need(c.isAbove(other, k), at, "this reference is part of match, so %s must stand above %s", r.To, k.Name)
	}
}

func (c *checker) checkChildren(at string, k *Kind) {
	for i, child := range k.Children {
		childAt := at + ".children." + strconv.Itoa(i)

		complete := child != nil && child.At != "" && child.Link != ""
		if !complete || !c.isAbove(k, c.Kinds[child.Kind]) || len(k.ID) != 1 {
			c.fail(childAt, `a child needs the keys "at" and "link", a kind further down in the file, and a parent whose id is one field`)
			continue
		}
		if child.Inline {
			c.need(k.IDs != ByServer, childAt, "inline needs a parent whose id is known before it is created")
		}
	}
}

func (c *checker) checkStamp(at string, k *Kind) {
	place := k.Stamp
	ways := 0
	for _, given := range []bool{place.In != "", place.At != "", place.Parent != "", place.Ledger} {
		if given {
			ways++
		}
	}
	c.need(ways == 1, at, "stamp needs exactly one of in, at, parent and ledger")

	if place.Ledger {
		c.need(c.Ledger != nil, at, "add a ledger at the top of the file")
	}
	if parent := k.Place.Parent; parent != "" {
		deletedWithParent := slices.ContainsFunc(k.Refs, func(r *Ref) bool {
			return r != nil && r.To == parent && r.OnDelete == Cascade
		})
		c.need(c.isAbove(c.Kinds[parent], k) && deletedWithParent, at,
			`parent must be a kind above this one, among refs with "on_delete: cascade"`)
	}
}
