package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"toolfit/internal/support/mcpconfig"
	. "toolfit/internal/support/testkit"
)

// keysOf returns the names of all properties in a JSON Schema.
func keysOf(schema gjson.Result) (keys []string) {
	for name, part := range schema.ForEach {
		if name.Str == "properties" {
			keys = append(keys, slices.Collect(maps.Keys(part.Map()))...)
		}
		if part.Type == gjson.JSON {
			keys = append(keys, keysOf(part)...)
		}
	}
	return keys
}

func TestEachKeyHasASentenceAndAnExample(t *testing.T) {
	t.Parallel()
	u := newUser(t)

	// These are the clients' own words, which an entry may have and the manual need not teach.
	others := []string{"client_id"}
	for field := range reflect.TypeFor[mcpconfig.Synonyms]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		others = append(others, name)
	}

	for command, pages := range map[string]string{
		"toolfit schema":      "experiments servers runs",
		"toolfit schema task": "tasks evals",
		"packctl schema":      "platform-files",
	} {
		var prose, examples string
		for page := range strings.FieldsSeq(pages) {
			text := ReadFile(t, "../docs/"+page+".md")
			prose += block.ReplaceAllString(text, "")
			for _, parts := range block.FindAllStringSubmatch(text, -1) {
				if parts[2] == "yaml" {
					examples += "\n" + parts[3]
					Must(t, fitsLoosely(u.run(command).stdout, parts[3]))
				}
			}
		}

		for _, key := range slices.Compact(slices.Sorted(slices.Values(keysOf(gjson.Parse(u.run(command).stdout))))) {
			isExplained := regexp.MustCompile("`" + key + "[`:]").MatchString(prose)
			isShown := regexp.MustCompile(`[\s{"]` + key + `"?:`).MatchString(examples)
			if !slices.Contains(others, key) && (!isExplained || !isShown) {
				t.Errorf("%s in %s: explained %v, shown %v", key, pages, isExplained, isShown)
			}
		}
	}
}

var required = regexp.MustCompile(`"required":\s*\[[^\]]*\]`)

// fitsLoosely holds a part of a file against a schema, and so wants no key that the part leaves out.
func fitsLoosely(schemaText, example string) error {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(required.ReplaceAllString(schemaText, `"required": []`)), &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}

	var value any
	data, err := yaml.YAMLToJSON([]byte(example))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		return fmt.Errorf("%w, in:\n%s", err, example)
	}
	return nil
}
