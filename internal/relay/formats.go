package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/jq"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

type fileFormat uint8

const (
	formatText fileFormat = iota
	formatJSON
	formatJSONLines
	formatCSV
)

func formatOf(name string) fileFormat {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return formatJSON
	case ".jsonl", ".ndjson":
		return formatJSONLines
	case ".csv", ".tsv":
		return formatCSV
	}
	return formatText
}

// asJSON returns a file as one JSON value: itself, the list of its lines or rows, or its text.
// Item is the schema that a row is to fit.
func asJSON(name, text string, item gjson.Result) (string, error) {
	format := formatOf(name)
	if format == formatText {
		return asString(name, text)
	}

	text, err := asUTF8(name, text)
	if err != nil {
		return "", err
	}
	switch format {
	case formatJSON:
		return oneLine.Replace(text), checkJSON(name, text, 1)
	case formatCSV:
		return rowsAsJSON(name, text, item)
	}
	return linesAsJSON(name, text)
}

func asUTF8(name, text string) (string, error) {
	data, _ := io.ReadAll(textfile.Decode(strings.NewReader(text)))
	decoded := string(data)

	bad := strings.Index(decoded, "\ufffd")
	if bad >= 0 && !utf8.ValidString(text) {
		line := 1 + strings.Count(decoded[:bad], "\n")
		return "", usererror.At(name, line, "a character here is not UTF-8; save the file as UTF-8")
	}
	return decoded, nil
}

func asString(name, text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("%s is not UTF-8 text; %q sends it in base64", name, name+" | @base64")
	}
	return encode(text), nil
}

// checkJSON checks a text that starts at this line of a file.
func checkJSON(name, text string, line int) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return usererror.At(name, line+strings.Count(text[:max(0, bad.Offset-1)], "\n"), "not JSON: %v", bad)
	}
	return nil
}

var unixLineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func linesAsJSON(name, text string) (string, error) {
	var values []string
	for i, line := range strings.Split(unixLineBreaks.Replace(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if err := checkJSON(name, line, i+1); err != nil {
			return "", err
		}
		values = append(values, line)
	}
	return jsonArray(values), nil
}

// allowedTypes returns a schema's types besides null, as far as it says so directly.
func allowedTypes(schema gjson.Result) []string {
	var all []string
	for _, name := range schema.Get("type").Array() {
		all = append(all, name.Str)
	}
	for _, choice := range slices.Concat(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()) {
		all = append(all, allowedTypes(choice)...)
	}
	return slices.DeleteFunc(all, func(name string) bool { return name == "null" })
}

func wantsString(schema gjson.Result) bool {
	return slices.Equal(slices.Compact(allowedTypes(schema)), []string{"string"})
}

// jqInput returns a file as jq's input.
func jqInput(name, text string) (jq.Input, error) {
	if formatOf(name) == formatText {
		return jq.Input{Text: text}, nil
	}
	text, err := asJSON(name, text, gjson.Result{})
	return jq.Input{Text: text, IsJSON: true}, err
}
