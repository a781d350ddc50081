package pack

import (
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// readYAMLObjects visits each object of a file in YAML. Each of its documents is an object or a list of them.
func readYAMLObjects(file string, visit visitor) error {
	text, err := textfile.Read(file, yamlfile.MaxValues)
	if err != nil {
		return err
	}
	if before, _, found := strings.Cut(text, "\ufffd"); found {
		return usererror.At(file, 1+strings.Count(before, "\n"), "a character here is not UTF-8; save the file as UTF-8")
	}

	documents, err := yamlfile.Values(file, text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		items, isList := document.Value.([]any)
		lines := document.ItemLines
		if !isList {
			items = []any{document.Value}
			lines = []int{document.Line}
		}

		for i, item := range items {
			object, isObject := item.(value.Object)
			if !isObject {
				return usererror.At(file, lines[i], "a file holds one object, or a list of objects")
			}
			if err := visit(object, lines[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
