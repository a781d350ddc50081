package tenancy

// A kind is one kind of object.
type kind struct {
	name   string
	fields map[string]string // their JSON types, besides those of commonFields
	refs   []reference
}

// A reference is a field that holds the ids of other objects.
type reference struct {
	at       string // a path, in which * is any step
	to       string // the other objects' kind
	onDelete onDelete
}

// onDelete is what deleting an object does to one that refers to it.
type onDelete int

const (
	block   onDelete = iota // the delete is refused
	cascade                 // the referrer is deleted too
	unset                   // the reference becomes null
)

// commonFields are the fields of every kind, with their JSON types.
var commonFields = map[string]string{"id": "string", "name": "string", "description": "string", "enabled": "boolean"}

// records is the kind in which integrations keep texts of their own, which no user of the tenancy sees.
const records = "records"

// kinds has a cycle: a workspace's home is a dashboard, and a dashboard is in a workspace.
var kinds = []kind{
	{
		name:   "lookups",
		fields: map[string]string{"values": "array"},
	},
	{
		name:   "fields",
		fields: map[string]string{"type": "string", "label": "string", "required": "boolean", "lookup": "string"},
		refs:   []reference{{at: "lookup", to: "lookups", onDelete: block}},
	},
	{
		name:   "forms",
		fields: map[string]string{"sections": "array"},
		refs:   []reference{{at: "sections.*.fields.*", to: "fields", onDelete: block}},
	},
	{
		name:   "workspaces",
		fields: map[string]string{"forms": "array", "home": "string"},
		refs: []reference{
			{at: "forms.*", to: "forms", onDelete: block},
			{at: "home", to: "dashboards", onDelete: unset},
		},
	},
	{
		name: "insights",
		fields: map[string]string{
			"workspace": "string",
			"chart":     "string",
			"measure":   "object",
			"group_by":  "string",
			"period":    "string",
		},
		refs: []reference{
			{at: "workspace", to: "workspaces", onDelete: cascade},
			{at: "measure.field", to: "fields", onDelete: block},
			{at: "group_by", to: "fields", onDelete: block},
		},
	},
	{
		name:   "views",
		fields: map[string]string{"workspace": "string", "columns": "array", "page_size": "integer"},
		refs: []reference{
			{at: "workspace", to: "workspaces", onDelete: cascade},
			{at: "columns.*", to: "fields", onDelete: block},
		},
	},
	{
		name:   "dashboards",
		fields: map[string]string{"workspace": "string", "tiles": "array"},
		refs: []reference{
			{at: "workspace", to: "workspaces", onDelete: cascade},
			{at: "tiles.*.insight", to: "insights", onDelete: block},
		},
	},
	{
		name:   "flows",
		fields: map[string]string{"trigger": "string", "nodes": "array"},
		refs:   []reference{{at: "nodes.*.field", to: "fields", onDelete: block}},
	},
	{
		name:   "scheduled_rules",
		fields: map[string]string{"flow": "string", "cron": "string"},
		refs:   []reference{{at: "flow", to: "flows", onDelete: cascade}},
	},
	{
		name:   records,
		fields: map[string]string{"value": "string"},
	},
}
