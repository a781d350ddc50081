package relay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/jq"
)

// load returns the JSON values that "PATH" or "PATH | JQ" gives. They are to fit schema, and the items of a list item.
func (d *disk) load(ctx context.Context, source string, schema, item gjson.Result) ([]string, error) {
	name, program, hasProgram := strings.Cut(source, "|")
	name = strings.TrimSpace(name)
	if name == "" {
		return nil, errors.New(`a source is a text like "data.json" or "data.json | .items"`)
	}
	if !hasProgram {
		value, err := d.loadValue(name, schema, item)
		return []string{value}, err
	}

	input, err := d.loadJQInput(name, item)
	if err != nil {
		return nil, err
	}

	var values []string
	size := 0
	err = runJQ(ctx, program, input, func(result gjson.Result) bool {
		value := result.Raw
		if result.Type != gjson.String && result.Type != gjson.Null && wantsString(schema) {
			value = encode(value)
		}
		values = append(values, value)
		size += len(value)
		return size <= d.max
	})
	if size > d.max {
		return nil, fmt.Errorf("%s gives more than the relay's limit of %d MB", clip(source, shownPath), d.max>>20)
	}
	return values, err
}

func isPattern(name string) bool { return strings.Contains(name, "*") }

func (d *disk) loadValue(name string, schema, item gjson.Result) (string, error) {
	if isPattern(name) {
		return d.glob(name, item)
	}
	return d.loadFile(name, schema, item)
}

func (d *disk) loadFile(name string, schema, item gjson.Result) (string, error) {
	text, err := d.read(name)
	if err != nil {
		return "", err
	}
	if wantsString(schema) {
		return asString(name, text)
	}
	return asJSON(name, text, item)
}

func (d *disk) loadJQInput(name string, item gjson.Result) (jq.Input, error) {
	if isPattern(name) {
		list, err := d.glob(name, gjson.Result{}) // jq wants the data, whatever the tool wants
		if err != nil {
			return jq.Input{}, err
		}
		return jq.Input{Text: list, IsJSON: true}, nil
	}

	text, err := d.read(name)
	if err != nil {
		return jq.Input{}, err
	}
	if formatOf(name) != formatCSV {
		return jqInput(name, text)
	}

	rows, err := asJSON(name, text, item) // the cells get their types before jq sees them
	return jq.Input{Text: rows, IsJSON: true}, err
}

// glob returns the list of the files that a pattern names, in the order of their names.
func (d *disk) glob(pattern string, item gjson.Result) (string, error) {
	local, err := d.local(pattern)
	if err != nil {
		return "", err
	}
	names, _ := fs.Glob(d.root.FS(), local)

	var values []string
	size := 0
	for _, name := range names {
		if _, err := d.local(name); err != nil { // it is hidden
			continue
		}
		value, err := d.loadFile(name, item, item)
		if err != nil {
			return "", err
		}

		size += len(value)
		if size > d.max {
			return "", fmt.Errorf("the files are larger than the relay's limit of %d MB", d.max>>20)
		}
		values = append(values, value)
	}

	if values == nil {
		return "", fmt.Errorf("no file in %s matches %s", d.dir, pattern)
	}
	return jsonArray(values), nil
}
