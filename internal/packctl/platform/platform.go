// Package platform reads the file that describes a platform's API, and answers
// what follows from it about one object: its id, references and stamp.
package platform

import (
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/yamlfile"
)

// Format is the version of platform files.
const Format = 1

// A Platform is a platform file. Its fingerprint is made from its JSON and is part of each plan's
// hash, so the names and the order of the fields, here and in the types below, must not change.
type Platform struct {
	Format   int               `json:"format" jsonschema:"The version of this file's format."`
	Name     string            `json:"name" jsonschema:"What messages call the platform."`
	Base     string            `json:"base,omitempty" jsonschema:"The path between the target's url and each request's path."`
	Headers  map[string]string `json:"headers,omitempty" jsonschema:"Sent with each request. {token} is the target's token."`
	Vars     []string          `json:"vars,omitempty" jsonschema:"The variables that requests use as {var.NAME}."`
	Reply    Query             `json:"reply,omitempty" jsonschema:"jq: takes the result out of an HTTP reply."`
	Error    Query             `json:"error,omitempty" jsonschema:"jq: gives the message of a reply that tells of an error, whatever its status, and else null."`
	Parallel int               `json:"parallel,omitempty" jsonschema:"How many reads may run at once. The default is 1."`
	MaxBody  int               `json:"max_body,omitempty" jsonschema:"Batches are split to stay under this many bytes."`
	MCP      *Server           `json:"mcp,omitempty" jsonschema:"The platform's own MCP server."`
	Ledger   *Ledger           `json:"ledger,omitempty" jsonschema:"Where the stamps of kinds with 'ledger: true' are kept."`
	Kinds    map[string]*Kind  `json:"kinds" jsonschema:"The kinds of object, those that others depend on first."`

	Order       []*Kind `json:"-"` // the kinds as the file has them
	Fingerprint string  `json:"-"` // of all that the file says
}

// A Server is a platform's MCP server.
type Server struct {
	Path    string   `json:"path,omitempty" jsonschema:"Where it answers below the target's url, unless the target file says."`
	Reply   Query    `json:"reply,omitempty" jsonschema:"jq: takes the result out of a tool's reply."`
	Deletes *Request `json:"deletes,omitempty" jsonschema:"A call that changes nothing, and fails if deletes are switched off."`
}

// A Ledger says how to keep a named text on the target.
type Ledger struct {
	Kind *Kind          `json:"kind" jsonschema:"The kind of object that holds the text."`
	Name string         `json:"name" jsonschema:"The field for the name."`
	Text string         `json:"text" jsonschema:"The field for the text."`
	With map[string]any `json:"with,omitempty" jsonschema:"Other fields that such an object needs."`
}

// Who chooses an object's id.
const (
	ByName   = "name"   // the id is what the object is called, and the same everywhere
	ByClient = "client" // the pack's id is used, unless the object is reused or adopted
	ByUUID   = "uuid"   // as ByClient, and the id is a UUID
	ByServer = "server" // the server chooses, so the id differs from one tenancy to the next
)

// A Kind is one kind of object. Its lists hold paths with dots between their steps.
type Kind struct {
	ID      yamlfile.Strings `json:"id" jsonschema:"The field or fields that identify an object."`
	IDs     string           `json:"ids" jsonschema:"Who chooses the id: name (it is the object's name), client, uuid, or server."`
	Match   yamlfile.Strings `json:"match,omitempty" jsonschema:"An object on the target with the same values here is taken for the pack's."`
	Stamp   Place            `json:"stamp" jsonschema:"How ownership is marked."`
	Born    string           `json:"born,omitempty" jsonschema:"The time of creation, which tells a ledger's object from a later one of its name."`
	Outside bool             `json:"outside,omitempty" jsonschema:"Packs may refer to objects of this kind that only the target has, without listing them under requires."`

	Refs     []*Ref   `json:"refs,omitempty" jsonschema:"The fields that refer to other objects."`
	Children []*Child `json:"children,omitempty" jsonschema:"Lists of other objects that may be nested in this one."`

	Ignore      yamlfile.Strings `json:"ignore,omitempty" jsonschema:"Fields that the server keeps: never compared, sent or exported."`
	Whole       yamlfile.Strings `json:"whole,omitempty" jsonschema:"Objects that are compared and replaced as one value."`
	Assumed     yamlfile.Strings `json:"assumed,omitempty" jsonschema:"Fields that count as null when the pack leaves them out."`
	Unreadable  yamlfile.Strings `json:"unreadable,omitempty" jsonschema:"Secrets that can be written and never read."`
	Unique      yamlfile.Strings `json:"unique,omitempty" jsonschema:"Fields whose value no two objects of the kind may share."`
	Fixed       yamlfile.Strings `json:"fixed,omitempty" jsonschema:"Fields that an update cannot change."`
	Destructive yamlfile.Strings `json:"destructive,omitempty" jsonschema:"Fields whose change may destroy data."`
	Defaults    map[string]any   `json:"defaults,omitempty" jsonschema:"What a field that the pack no longer sets goes back to, if not null. Export leaves these values out."`

	Read      Query `json:"read,omitempty" jsonschema:"jq: turns an object as it is listed into one as it is written. With each, $current is the other object."`
	Normalize Query `json:"normalize,omitempty" jsonschema:"jq: applied to both sides before they are compared."`
	System    Query `json:"system,omitempty" jsonschema:"jq: true for the platform's own objects, which are never adopted or exported."`
	Personal  Query `json:"personal,omitempty" jsonschema:"jq: true for an object that is one user's, which is never exported."`
	Part      Query `json:"part,omitempty" jsonschema:"jq: true for an object that the server makes along with its parent."`
	Fragile   Query `json:"fragile,omitempty" jsonschema:"jq: a list of further fields whose change may destroy data in this object. It sees the ignored fields too."`
	Secret    Query `json:"secret,omitempty" jsonschema:"jq: a list of the paths at which an object holds secrets."`

	List     *Request `json:"list,omitempty" jsonschema:"Lists the objects. With {page}, {offset} or {cursor} it is repeated to the end."`
	Create   *Request `json:"create,omitempty"`
	Update   *Request `json:"update,omitempty"`
	Delete   *Request `json:"delete,omitempty"`
	Holds    *Request `json:"holds,omitempty" jsonschema:"A read whose result is not empty if the object holds data."`
	MCP      *Routes  `json:"mcp,omitempty" jsonschema:"The same requests as calls of the MCP server's tools."`
	Parallel int      `json:"parallel,omitempty" jsonschema:"How many writes of this kind may run at once. The default is 1."`

	Name  string `json:"-"`
	Paths Paths  `json:"-"`
}

// Paths holds a kind's lists, parsed.
type Paths struct {
	ID          value.Paths
	Match       value.Paths
	Ignore      value.Paths
	Whole       value.Paths
	Assumed     value.Paths
	Unreadable  value.Paths
	Unique      value.Paths
	Fixed       value.Paths
	Destructive value.Paths
	Stamp       value.Path
}

// Routes are the requests that reach a kind by one transport.
type Routes struct {
	List   *Request `json:"list"`
	Create *Request `json:"create,omitempty"`
	Update *Request `json:"update,omitempty"`
	Delete *Request `json:"delete,omitempty"`
	Holds  *Request `json:"holds,omitempty"`
}

// Routes returns how the kind is reached, or nil if it is not.
func (k *Kind) Routes(mcp bool) *Routes {
	if mcp {
		return k.MCP
	}
	if k.List == nil {
		return nil
	}
	return &Routes{List: k.List, Create: k.Create, Update: k.Update, Delete: k.Delete, Holds: k.Holds}
}

// CanHoldData reports whether the platform file has a way, over either transport, to ask an object for its data.
func (k *Kind) CanHoldData() bool { return k.Holds != nil || (k.MCP != nil && k.MCP.Holds != nil) }

// A Place is where a kind's stamp is. It has exactly one of its fields.
type Place struct {
	In     string `json:"in,omitempty" jsonschema:"A text field; the stamp is appended to it."`
	At     string `json:"at,omitempty" jsonschema:"A key of the stamp's own, in a field that takes any JSON."`
	Parent string `json:"parent,omitempty" jsonschema:"A kind among refs: the object is ours if we created the one that it refers to."`
	Ledger bool   `json:"ledger,omitempty" jsonschema:"The stamp is kept in the platform's ledger."`
}

// What deleting an object does to those that refer to it.
const (
	Cascade = "cascade" // they are deleted with it
	Block   = "block"   // it cannot be deleted until they are gone
)

// A Ref is a field that refers to another object.
type Ref struct {
	At        yamlfile.Strings `json:"at" jsonschema:"The field, where * is any step, ** all values below and @ all keys below; or one field for each part of the other kind's id."`
	To        string           `json:"to" jsonschema:"The other kind."`
	OnDelete  string           `json:"on_delete,omitempty" jsonschema:"Deleting the other object deletes this one (cascade) or must wait until this one is gone (block)."`
	Optional  bool             `json:"optional,omitempty" jsonschema:"It may be null for a moment, to break a cycle."`
	Unchecked bool             `json:"unchecked,omitempty" jsonschema:"The server accepts the id of an object that does not exist yet."`
	Soft      bool             `json:"soft,omitempty" jsonschema:"It is a reference only where it names an object that is known, and else plain text."`
	Takes     bool             `json:"takes,omitempty" jsonschema:"A cascade that deletes this object may delete the other too."`

	Kind  *Kind       `json:"-"` // the one that To names
	paths value.Paths // At, parsed
}

// A Child is a list of objects of another kind, nested in their parent.
type Child struct {
	At     string `json:"at" jsonschema:"The parent's field for the list."`
	Kind   string `json:"kind" jsonschema:"The kind of its items."`
	Link   string `json:"link" jsonschema:"The item's field that refers to the parent."`
	Inline bool   `json:"inline,omitempty" jsonschema:"A new parent is created with its children in one request."`
}
