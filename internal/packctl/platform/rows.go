package platform

import (
	"encoding/json"
	"fmt"

	"toolfit/internal/packctl/value"
)

// Rows describes a kind whose objects are rows. What their columns are follows from the objects of other kinds.
type Rows struct {
	Of     string   `json:"of" jsonschema:"The kind of the tables."`
	Tables Query    `json:"tables" jsonschema:"jq: turns all objects, by kind, into {TABLE: {key, single, columns, derived, refs}}."`
	All    *Request `json:"all,omitempty" jsonschema:"Lists all rows of {table}, for export."`
	Single *Routes  `json:"single,omitempty" jsonschema:"The requests for a table that has only one row."`

	Kind *Kind `json:"-"` // the one that Of names
}

// A Table says what a row of it looks like.
type Table struct {
	Key     string    `json:"key"`     // the column that identifies a row
	Single  bool      `json:"single"`  // it has at most one row
	Columns []string  `json:"columns"` // nil if they are not all known
	Derived []string  `json:"derived"` // the columns that the server fills in, whatever is sent
	Refs    []*Column `json:"refs"`
}

// A Column holds references: to a row of Table, to an object of Kind, or with neither to something that no kind describes.
type Column struct {
	At       string `json:"at"`
	Table    string `json:"table"`
	Kind     string `json:"kind"`
	Optional bool   `json:"optional"` // it may be null
}

// The fields of the object that stands for a row. Requests use them as placeholders.
const (
	RowTable     = "table"
	RowKey       = "key"
	RowKeyColumn = "key_column"
	RowSingle    = "single"
	RowValues    = "row"
)

// Tables are by name.
type Tables map[string]*Table

// Tables works the tables out from the bodies of a pack's or a target's objects, by kind.
func (k *Kind) Tables(objects map[string][]any) (Tables, error) {
	input := value.Object{}
	for kind, bodies := range objects {
		input[kind] = bodies
	}
	result, err := k.Rows.Tables.object(input, nil)
	if err != nil {
		return nil, err
	}

	var tables Tables
	if err := json.Unmarshal(value.Encode(result), &tables); err != nil {
		return nil, fmt.Errorf("%s: the jq must give {TABLE: {key, single, columns, derived, refs}}", k.Rows.Tables.where)
	}
	return tables, nil
}

// Of returns a table. One that is not known is taken to have the key "id".
func (ts Tables) Of(name string) *Table {
	table := Table{Key: "id"}
	if known := ts[name]; known != nil {
		table = *known
	}
	if table.Key == "" {
		table.Key = "id"
	}
	return &table
}

// Row returns the object that stands for a row.
func (t *Table) Row(table string, values value.Object) value.Object {
	return value.Object{
		RowTable:     table,
		RowKey:       value.Text(values[t.Key]),
		RowKeyColumn: t.Key,
		RowSingle:    t.Single,
		RowValues:    values,
	}
}

// TableOf returns the table that a row is in, as far as the row itself tells.
func TableOf(row value.Object) (name string, table *Table) {
	return value.Text(row[RowTable]), &Table{Key: value.Text(row[RowKeyColumn]), Single: row[RowSingle] == any(true)}
}

// RowLinks returns the references in a row's columns. A link's Kind is nil if no kind describes what it refers to.
func (p *Platform) RowLinks(k *Kind, t *Table, row value.Object) (links []Link) {
	for _, column := range t.Refs {
		path := value.Path{RowValues, column.At}
		id := path.Get(row)
		if isBlank(id) {
			continue
		}

		to := Name{Kind: p.Kinds[column.Kind]}
		switch {
		case column.Table != "":
			to = Name{Kind: k, ID: k.joinID([]any{column.Table, id})}
		case to.Kind != nil:
			to.ID = to.Kind.Spell(id)
		}
		links = append(links, Link{Ref: &Ref{Kind: to.Kind, Optional: column.Optional}, Path: path, To: to})
	}
	return links
}

// RoutesFor returns the requests for one object, which for the row of a single table are others than its kind's.
func (k *Kind) RoutesFor(object value.Object, mcp bool) *Routes {
	if k.Rows != nil && k.Rows.Single != nil && !mcp && object[RowSingle] == any(true) {
		return k.Rows.Single
	}
	return k.Routes(mcp)
}
