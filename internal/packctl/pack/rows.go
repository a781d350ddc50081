package pack

import (
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/suggest"
)

// RowsKey is the field, beside the table's name, under which a pack lists rows.
const RowsKey = "rows"

// addRows makes an object of each row. It comes after all other objects, which say what the tables are like.
func (l *loader) addRows() error {
	for _, listed := range l.rows {
		tables, err := l.tablesFor(listed.Kind)
		if err != nil {
			return err
		}
		if err := l.addRowsOf(listed, tables); err != nil {
			l.report(err)
		}
		if err := l.checkCount(listed); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) tablesFor(k *platform.Kind) (tables platform.Tables, err error) {
	if known, ok := l.tables[k]; ok {
		return known, nil
	}

	bodies := map[string][]any{}
	for _, o := range l.Objects {
		bodies[o.Kind.Name] = append(bodies[o.Kind.Name], o.Body)
	}
	l.tables[k], err = k.Tables(bodies)
	return l.tables[k], err
}

func (l *loader) addRowsOf(listed *Object, tables platform.Tables) error {
	k := listed.Kind
	nameKey := k.Rows.Kind.ID[0]
	name, isText := listed.Body[nameKey].(string)
	rows, isList := listed.Body[RowsKey].([]any)
	if !isText || !isList || len(listed.Body) != 2 {
		return listed.Errorf(`write %s as {"%s": "NAME", "%s": [{…}, {…}]}`, k.Name, nameKey, RowsKey)
	}

	table := tables.Of(name)
	if table.Single && len(rows) > 1 {
		return listed.Errorf("%s holds a single row, and has %d here", name, len(rows))
	}
	for i, row := range rows {
		values, _ := row.(value.Object)
		if value.Text(values[table.Key]) == "" {
			return listed.Errorf("row %d of %s needs its key, %s, by which packctl knows whether the target has it", i+1, name, table.Key)
		}
		if err := checkColumns(listed, name, table, values); err != nil {
			return err
		}
		l.add(&Object{Kind: k, Body: table.Row(name, values), File: listed.File, Line: listed.Line})
	}
	return nil
}

// checkColumns fails for a value that the server would ignore.
func checkColumns(listed *Object, name string, table *platform.Table, values value.Object) error {
	for _, column := range value.SortedKeys(values) {
		switch {
		case slices.Contains(table.Derived, column):
			return listed.Errorf("the server fills in %s of %s by itself; remove it from the rows", column, name)
		case table.Columns != nil && column != table.Key && !slices.Contains(table.Columns, column):
			return listed.Errorf("%s has no column %q; %s", name, column, suggest.Clause(column, table.Columns))
		}
	}
	return nil
}

// rowLinks returns a row's references to other objects of the pack. Whatever else it refers to is the target's affair.
func (l *loader) rowLinks(o *Object) []platform.Link {
	name, _ := platform.TableOf(o.Body)
	links := l.Platform.RowLinks(o.Kind, l.tables[o.Kind].Of(name), o.Body)
	return slices.DeleteFunc(links, func(link platform.Link) bool { return l.byID[link.To] == nil })
}
