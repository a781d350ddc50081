package export

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/usererror"
)

// Import makes a pack of another tool's files. It returns the name of their layout too.
func Import(d Destination, from string) (result *Result, layout string, err error) {
	j, err := newJob(d)
	if err != nil {
		return nil, "", err
	}
	src, err := openSource(j.platform, from)
	if err != nil {
		return nil, "", err
	}

	j.fromFiles = true
	i := &importer{job: j, source: src, contents: map[*target.Object][]byte{}}
	inv, err := i.read()
	if err != nil {
		return nil, "", usererror.At(from, 0, "this cannot be read as %s: %v", src.layout.Name, err)
	}

	j.packName = nameAfter(from)
	j.content = func(o *target.Object) ([]byte, error) { return i.contents[o], nil }
	for _, k := range j.platform.Order {
		all, _ := parseFilter(j.platform, k.Name)
		j.filters.with = append(j.filters.with, all)
	}

	result, err = j.finish(inv)
	if err != nil {
		return nil, "", err
	}
	if len(result.Vars) > 0 {
		result.Notes = append(result.Notes, "Those variables have the source's values as their defaults. Take any real secret out of pack.yaml.")
	}

	if _, err := pack.Load(d.Dir, pack.Options{}); err != nil {
		return nil, "", errors.Join(usererror.At(d.Dir, 0, "the pack is written, but these must be mended in it"), err)
	}
	return result, src.layout.Name, nil
}

// nameAfter returns a pack's name that is like a path's, or "" if there is none.
func nameAfter(from string) string {
	from, _ = filepath.Abs(from)
	base := filepath.Base(from)
	if base == "src" {
		base = filepath.Base(filepath.Dir(from))
	}

	name := strings.ReplaceAll(slug(strings.TrimSuffix(base, filepath.Ext(base)), "-"), "_", "-")
	if !pack.ValidName.MatchString(name) {
		return ""
	}
	return name
}

// An importer turns what a layout's map gives into objects, as a target would list them.
type importer struct {
	*job
	source   *source
	contents map[*target.Object][]byte
}

func (i *importer) read() (*inventory, error) {
	result, err := i.source.layout.Map.Run(i.source.input, nil)
	if err != nil {
		return nil, err
	}
	mapped, _ := result.(value.Object)
	lists, ok := mapped["objects"].(value.Object)
	if !ok {
		return nil, errors.New("it lacks the parts that this format has")
	}
	i.version = value.Text(mapped["version"])
	i.noteLeftOut(mapped["left_out"])

	byKind := map[*platform.Kind][]*target.Object{}
	for _, name := range value.SortedKeys(lists) {
		k := i.platform.Kinds[name]
		items, _ := lists[name].([]any)
		switch {
		case k == nil:
			i.omissions.add("kinds that the platform file lacks", name, len(items))
		case k.Rows == nil && items != nil:
			byKind[k], err = i.objectsOf(k, items)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}

	inv, err := newInventory(i.platform, byKind)
	if err != nil {
		return nil, err
	}
	for _, k := range i.platform.Order {
		if listed, _ := lists[k.Name].([]any); k.Rows != nil {
			if err := i.addRows(inv, k, listed); err != nil {
				return nil, err
			}
		}
	}
	return inv, nil
}

// noteLeftOut takes the map's own list: {reason, name, count}, of which the last is optional.
func (i *importer) noteLeftOut(list any) {
	items, _ := list.([]any)
	for _, item := range items {
		thing, _ := item.(value.Object)
		count, _ := strconv.Atoi(value.Text(thing["count"]))
		i.omissions.add(value.Text(thing["reason"]), value.Text(thing["name"]), count)
	}
}

func (i *importer) objectsOf(k *platform.Kind, items []any) ([]*target.Object, error) {
	objects := []*target.Object{}
	for n, item := range items {
		body, _ := item.(value.Object)
		if k.IDs == platform.ByServer && k.Identify(body) == "" {
			body = k.Paths.ID[0].Set(body, "new-"+strconv.Itoa(n))
		}

		for _, path := range k.Paths.Unreadable { // what a dump has there is a mask
			if path.Get(body) != nil {
				i.omissions.name("secrets that the platform never shows", k.Name+"."+path.String())
			}
		}

		o, err := target.NewObject(k, k.Paths.Unreadable.Remove(body), nil)
		if err != nil {
			return nil, fmt.Errorf("number %d: %w", n+1, err)
		}
		if o == nil || !i.takeContent(o) {
			continue
		}
		objects = append(objects, o)
		i.noteIgnored(o, body)
	}
	return objects, nil
}

// takeContent reads an object's upload, and reports whether the object has all that it needs.
func (i *importer) takeContent(o *target.Object) bool {
	upload := o.Kind.Upload
	if upload == nil {
		return true
	}

	name := value.Text(value.Path{upload.Field, pack.FileKey}.Get(o.Body))
	content, err := i.source.content(name)
	if err != nil {
		i.omissions.name(o.Kind.Name+" whose content is missing", cmp.Or(name, o.ID))
		return false
	}
	i.contents[o] = content
	o.Body = value.Paths{{upload.Field}}.Remove(o.Body)
	return true
}

// noteIgnored names the values of an object that the target will choose for itself.
func (i *importer) noteIgnored(o *target.Object, given value.Object) {
	const reason = "fields that the server fills in anew"

	k := o.Kind
	for _, path := range k.Paths.Ignore {
		if value.Plain(path.Get(given)) != nil {
			i.omissions.name(reason, placeOf(o, path))
		}
	}
	if k.IDs == platform.ByServer && !strings.HasPrefix(o.ID, "new-") {
		i.omissions.name(reason, placeOf(o, k.Paths.ID[0]))
	}
}

func (i *importer) addRows(inv *inventory, k *platform.Kind, lists []any) error {
	for _, item := range lists {
		listed, _ := item.(value.Object)
		name := value.Text(listed[k.Rows.Kind.ID[0]])
		rows, _ := listed[pack.RowsKey].([]any)
		table := inv.tables[k].Of(name)

		for _, row := range rows {
			values, _ := row.(value.Object)
			if value.Text(values[table.Key]) == "" {
				i.omissions.count("rows without a key", name)
				continue
			}

			o, err := target.NewObject(k, table.Row(name, i.withKnownColumns(name, table, values)), nil)
			if err != nil {
				return err
			}
			inv.add([]*target.Object{o})
		}
	}
	return nil
}

func (i *importer) withKnownColumns(name string, table *platform.Table, values value.Object) value.Object {
	for _, column := range value.SortedKeys(values) {
		if table.Columns != nil && column != table.Key && !slices.Contains(table.Columns, column) {
			i.omissions.name("values in columns that no table has", name+"."+column)
			values = value.Paths{{column}}.Remove(values)
		}
	}
	return values
}
