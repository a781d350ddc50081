// Package platform reads the file that describes a platform's API, and answers
// what follows from it about one object: its id, references and stamp.
package platform

import (
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/yamlfile"
)

// Format is the version of platform files. In format 1, a key that has no effect is only remarked on.
const Format = 2

// A Platform is a platform file. Its fingerprint is made from its JSON, and is part of each plan's hash.
type Platform struct {
	Format   int               `json:"format" jsonschema:"The version of this file's format."`
	Extends  string            `json:"extends,omitempty" jsonschema:"A built-in platform or a file, to which this file adds."`
	Name     string            `json:"name,omitempty" jsonschema:"What messages call the platform."`
	Base     string            `json:"base,omitempty" jsonschema:"The path between the target's url and each request's path."`
	Headers  map[string]string `json:"headers,omitempty" jsonschema:"Sent with each request. {token} is the target's token, and {var.NAME} a variable."`
	Vars     []string          `json:"vars,omitempty" jsonschema:"The variables that requests use as {var.NAME}."`
	Reply    Query             `json:"reply,omitempty" jsonschema:"jq: takes the result out of an HTTP reply."`
	Error    Query             `json:"error,omitempty" jsonschema:"jq: gives the message of a reply that tells of an error, whatever its status, and else null."`
	Parallel int               `json:"parallel,omitempty" jsonschema:"How many reads may run at once. The default is 1."`
	MaxBody  int               `json:"max_body,omitempty" jsonschema:"Batches are split to stay under this many bytes."`
	Job      *Job              `json:"job,omitempty" jsonschema:"How to wait for any write that is answered with 202."`
	MCP      *Server           `json:"mcp,omitempty" jsonschema:"The platform's own MCP server."`
	Ledger   *Ledger           `json:"ledger,omitempty" jsonschema:"Where packctl keeps its record of what each pack owns, and its lease."`
	Kinds    map[string]*Kind  `json:"kinds,omitempty" jsonschema:"The kinds of object, those that others depend on first."`

	Limits  []*Limit            `json:"limits,omitempty" jsonschema:"Caps on the number of objects, such as a licence sets."`
	Omitted map[string]*Request `json:"omitted,omitempty" jsonschema:"Reads that count what no kind describes, for export to name."`
	Import  []*Layout           `json:"import,omitempty" jsonschema:"The formats of other tools that import takes."`

	Order       []*Kind `json:"-"` // the kinds as the file has them
	Fingerprint string  `json:"-"` // of all that the file says
	Files       []File  `json:"-"` // the file, and then each that the one before extends
	Remarks     []error `json:"-"` // on the keys that have no effect
}

// Ledgers returns the places in which the transport can keep ledgers, the usual one first.
func (p *Platform) Ledgers(mcp bool) (places []*Ledger) {
	all := []*Ledger{p.Ledger}
	if p.MCP != nil {
		all = append(all, p.MCP.Ledger)
	}

	for _, place := range all {
		if place != nil && place.Kind.Routes(mcp) != nil {
			places = append(places, place)
		}
	}
	return places
}

// A Limit caps how many objects of a kind a target takes.
type Limit struct {
	Kind   string   `json:"kind" jsonschema:"The kind whose objects are capped."`
	Counts Query    `json:"counts,omitempty" jsonschema:"jq: true for an object that counts. The default is all."`
	Max    *Request `json:"max" jsonschema:"A read whose result is the cap. If it is refused or gives no number, there is none."`
	What   string   `json:"what,omitempty" jsonschema:"What messages call the objects that count. The default is the kind's name."`
	Why    string   `json:"why,omitempty" jsonschema:"Who sets the cap, as in 'its licence'."`
}

// A Layout is a format in which another tool keeps a platform's objects.
type Layout struct {
	Name  string           `json:"name" jsonschema:"What messages call it."`
	Marks yamlfile.Strings `json:"marks,omitempty" jsonschema:"Patterns of files, any of which marks a folder as one. Without marks it is a single file."`
	Reads yamlfile.Strings `json:"reads,omitempty" jsonschema:"Patterns of the JSON or YAML files in the folder that map needs."`
	Map   Query            `json:"map" jsonschema:"jq: turns the file, or the files by name, into {objects, left_out, version}."`
}

// A Server is a platform's MCP server.
type Server struct {
	Path    string   `json:"path,omitempty" jsonschema:"Where it answers below the target's url, unless the target file says."`
	Reply   Query    `json:"reply,omitempty" jsonschema:"jq: takes the result out of a tool's reply."`
	Deletes *Request `json:"deletes,omitempty" jsonschema:"A call that changes nothing, and fails if deletes are switched off."`
	Ledger  *Ledger  `json:"ledger,omitempty" jsonschema:"Another place for ledgers, if the tools do not reach the usual one."`
}

// A Ledger says how to keep a named text on the target.
type Ledger struct {
	Kind *Kind          `json:"kind" jsonschema:"The kind of object that holds the text."`
	Name string         `json:"name" jsonschema:"The field for the name."`
	Text string         `json:"text" jsonschema:"The field for the text."`
	With map[string]any `json:"with,omitempty" jsonschema:"Other fields that such an object needs."`
	Max  int            `json:"max,omitempty" jsonschema:"The most bytes of one text; a larger ledger is split. The default is 60000."`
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
	ID      yamlfile.Strings `json:"id,omitempty" jsonschema:"The field or fields that identify an object."`
	IDs     string           `json:"ids,omitempty" jsonschema:"Who chooses the id: name (it is the object's name), client, uuid, or server."`
	Match   yamlfile.Strings `json:"match,omitempty" jsonschema:"An object on the target with the same values here is taken for the pack's."`
	Stamp   Place            `json:"stamp,omitzero" jsonschema:"How ownership is marked. The default is the ledger."`
	Born    string           `json:"born,omitempty" jsonschema:"The time of creation, which tells a ledger's object from a later one of its name."`
	Outside bool             `json:"outside,omitempty" jsonschema:"Packs may refer to objects of this kind that only the target has, without listing them under requires."`
	Version string           `json:"version,omitempty" jsonschema:"The field that the server changes with each write. It is {version} in a request."`

	DeleteLast bool    `json:"delete_last,omitempty" jsonschema:"Rows may refer to these objects, so they are deleted after the tables."`
	Single     bool    `json:"single,omitempty" jsonschema:"Every target has exactly one, such as its settings, and a pack owns only the fields that it sets."`
	Rows       *Rows   `json:"rows,omitempty" jsonschema:"The objects are rows of tables, which are created once and then are the customer's."`
	Upload     *Upload `json:"upload,omitempty" jsonschema:"Each object comes with a file's content."`

	Refs     []*Ref   `json:"refs,omitempty" jsonschema:"The fields that refer to other objects."`
	Children []*Child `json:"children,omitempty" jsonschema:"Lists of other objects that may be nested in this one."`

	Ignore      yamlfile.Strings  `json:"ignore,omitempty" jsonschema:"Fields that the server keeps: never compared, sent or exported."`
	Whole       yamlfile.Strings  `json:"whole,omitempty" jsonschema:"Objects that are compared and replaced as one value."`
	Assumed     yamlfile.Strings  `json:"assumed,omitempty" jsonschema:"Fields that count as null when the pack leaves them out."`
	Unreadable  yamlfile.Strings  `json:"unreadable,omitempty" jsonschema:"Secrets that can be written and never read."`
	Unique      yamlfile.Strings  `json:"unique,omitempty" jsonschema:"Fields whose value no two objects of the kind may share."`
	Fixed       yamlfile.Strings  `json:"fixed,omitempty" jsonschema:"Fields that an update cannot change."`
	Destructive yamlfile.Strings  `json:"destructive,omitempty" jsonschema:"Fields whose change may destroy data."`
	Defaults    map[string]any    `json:"defaults,omitempty" jsonschema:"What a field that the pack no longer sets goes back to, if not null. Export leaves these values out."`
	Filled      yamlfile.Strings  `json:"filled,omitempty" jsonschema:"Fields that the server fills in unless they are sent as null, so that export keeps a null."`
	Local       yamlfile.Strings  `json:"local,omitempty" jsonschema:"Fields that only make sense on their own tenancy, which export leaves out."`
	Suffixes    map[string]string `json:"suffixes,omitempty" jsonschema:"How the file of a field's long text ends, if not in .txt."`

	Read      Query `json:"read,omitempty" jsonschema:"jq: turns an object as it is listed into one as it is written. With each, $current is the other object."`
	Normalize Query `json:"normalize,omitempty" jsonschema:"jq: applied to both sides before they are compared."`
	System    Query `json:"system,omitempty" jsonschema:"jq: true for the platform's own objects, which are never adopted or exported."`
	Personal  Query `json:"personal,omitempty" jsonschema:"jq: true for an object that is one user's, which is never exported."`
	PerTarget Query `json:"per_target,omitempty" jsonschema:"jq: true for one of the platform's own whose id differs from target to target, so that no pack can refer to it."`
	Part      Query `json:"part,omitempty" jsonschema:"jq: true for an object that the server makes along with its parent."`
	Fragile   Query `json:"fragile,omitempty" jsonschema:"jq: a list of further fields whose change may destroy data in this object. It sees the ignored fields too."`
	Secret    Query `json:"secret,omitempty" jsonschema:"jq: a list of the paths at which an object holds secrets."`

	List     *Request `json:"list,omitempty" jsonschema:"Lists the objects. With {page}, {offset} or {cursor} it is repeated to the end."`
	Get      *Request `json:"get,omitempty" jsonschema:"Reads one object, just before it is written. The reply's ETag is {etag} in that write."`
	Create   *Request `json:"create,omitempty"`
	Update   *Request `json:"update,omitempty"`
	Delete   *Request `json:"delete,omitempty"`
	Holds    *Request `json:"holds,omitempty" jsonschema:"A read whose result is not empty if the object holds data."`
	MCP      *Routes  `json:"mcp,omitempty" jsonschema:"The same requests as calls of the MCP server's tools."`
	Parallel int      `json:"parallel,omitempty" jsonschema:"How many writes of this kind may run at once. The default is 1."`

	Name  string `json:"-"`
	Paths Paths  `json:"-"`
	Place Place  `json:"-"` // where an object may show its owner: Stamp, or else Stamp.Was
}

// An Upload says how a kind's objects are sent with their content.
type Upload struct {
	Field    string   `json:"field" jsonschema:"The field of the form that holds the content, and of a pack's object that names its file."`
	Name     string   `json:"name,omitempty" jsonschema:"The object's field with the file's name."`
	Type     string   `json:"type,omitempty" jsonschema:"The object's field with the media type."`
	Download *Request `json:"download,omitempty" jsonschema:"Reads the content, for export."`
}

// Paths holds a kind's lists, parsed.
type Paths struct {
	ID          value.Paths
	Match       value.Paths
	Ignore      value.Paths
	Whole       value.Paths
	Assumed     value.Paths
	Unreadable  value.Paths
	Hidden      value.Paths // all that cannot be read back: Unreadable, and an upload
	Local       value.Paths
	Unique      value.Paths
	Fixed       value.Paths
	Destructive value.Paths
	Stamp       value.Path
}

// Routes are the requests that reach a kind by one transport.
type Routes struct {
	List   *Request `json:"list"`
	Get    *Request `json:"get,omitempty"`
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
	return &Routes{List: k.List, Get: k.Get, Create: k.Create, Update: k.Update, Delete: k.Delete, Holds: k.Holds}
}

// CanHoldData reports whether the platform file has a way, over either transport, to ask an object for its data.
func (k *Kind) CanHoldData() bool { return k.Holds != nil || (k.MCP != nil && k.MCP.Holds != nil) }

// A Place is where a kind's stamp is. It has exactly one of its fields.
type Place struct {
	In     string `json:"in,omitempty" jsonschema:"A text field; the stamp is appended to it."`
	At     string `json:"at,omitempty" jsonschema:"A key of the stamp's own, in a field that takes any JSON."`
	Parent string `json:"parent,omitempty" jsonschema:"A kind among refs: the object is ours if we created the one that it refers to."`
	Ledger bool   `json:"ledger,omitempty" jsonschema:"Only the platform's ledger shows the owner."`

	Was *OldPlace `json:"was,omitempty" jsonschema:"With ledger: where the stamp used to be. One found there is moved to the ledger."`
}

// An OldPlace is where a kind's stamps were before they moved to the ledger.
type OldPlace struct {
	In     string `json:"in,omitempty"`
	At     string `json:"at,omitempty"`
	Parent string `json:"parent,omitempty"`
}

// StampsObjects reports whether a write leaves a stamp on the object itself.
func (k *Kind) StampsObjects() bool { return k.Stamp.In != "" || k.Stamp.At != "" }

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
