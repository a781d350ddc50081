package relay

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/csvfile"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// rowsAsJSON makes an object of each row of a CSV file. Item is the schema that a row is to fit.
func rowsAsJSON(name, text string, item gjson.Result) (string, error) {
	properties := item.Get("properties").Map()
	file, err := csvfile.ParseRecords(name, text, slices.Sorted(maps.Keys(properties)))
	if err != nil {
		return "", err
	}

	var objects []string
	for _, row := range file.Rows {
		var members []string
		for i, cell := range row.Cells {
			column := file.Header[i]
			if cell == "" || column == "" {
				continue
			}

			wanted := allowedTypes(properties[column])
			value, ok := cellAsJSON(file, cell, wanted)
			if !ok {
				return "", usererror.At(name, row.Line, "%s is %.40q, which is not plainly a JSON %s%s",
					column, cell, wanted[0], hints[wanted[0]])
			}
			members = append(members, encode(column)+":"+value)
		}
		objects = append(objects, "{"+strings.Join(members, ",")+"}")
	}
	return jsonArray(objects), nil
}

// hints say how to write a cell of a type.
var hints = map[string]string{
	"integer": "; write only its digits",
	"number":  "; write it with no mark between thousands, and a fraction such as 1.500 as 1.5 or 1.5000",
	"boolean": "; write true or false",
}

// wholeNumber may end as pandas writes one. "1.000" could be a thousand, and "1.2E+15" has lost its digits.
var wholeNumber = lazyregexp.New(`^(-?(?:0|[1-9]\d*))(?:[.,]00?)?$`)

// cellAsJSON takes a cell as text, unless the schema wants something else there.
func cellAsJSON(file *csvfile.Records, cell string, wanted []string) (value string, ok bool) {
	wants := func(kind string) bool { return slices.Contains(wanted, kind) }
	if len(wanted) == 0 || wants("string") {
		return encode(cell), true
	}

	value = oneLine.Replace(strings.TrimSpace(cell))
	if number, ok := file.Number(value); ok && wants("number") {
		return number, true
	}
	if whole := wholeNumber.FindStringSubmatch(value); whole != nil && wants("integer") {
		return whole[1], true
	}
	if word := strings.ToLower(value); word == "null" || wants("boolean") && (word == "true" || word == "false") { // spreadsheets write TRUE
		return word, true
	}

	parsed := gjson.Parse(value)
	return value, json.Valid([]byte(value)) && (parsed.IsObject() && wants("object") || parsed.IsArray() && wants("array"))
}
