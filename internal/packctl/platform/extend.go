package platform

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// maxChain is how many files may extend one another. It also ends a circle.
const maxChain = 8

// documents are a platform file and then each that the one before extends.
type documents []*yamlfile.Document

// at returns the document that says most about a key, and of equals the first.
func (docs documents) at(path []string) *yamlfile.Document {
	for length := len(path); length > 0; length-- {
		for _, doc := range docs {
			if doc.Has(path[:length]...) {
				return doc
			}
		}
	}
	return docs[0]
}

// place says where a kind first stands: in which file, counted from the one that extends no other, and on which line.
func (docs documents) place(kind string) []int {
	for i, doc := range slices.Backward(docs) {
		if doc.Has("kinds", kind) {
			return []int{len(docs) - i, doc.Line("kinds", kind)}
		}
	}
	return nil
}

// parseChain decodes a file over the one that it extends. Depth counts the files that extend this one.
func parseChain(file File, depth int) (*Platform, documents, error) {
	p := &Platform{Files: []File{file}}
	doc, err := yamlfile.Parse(file.Name, file.Text, p)
	if err != nil || p.Extends == "" {
		return p, documents{doc}, err
	}

	at := []string{"extends"}
	if depth >= maxChain {
		return nil, nil, doc.Errorf(at, "more than %d files extend one another; do they form a circle?", maxChain)
	}
	name, text, err := Source(p.Extends, filepath.Dir(file.Name))
	if mistake, ok := errors.AsType[*usererror.Error](err); ok {
		return nil, nil, doc.Errorf(at, "%v", mistake)
	}
	if err != nil {
		return nil, nil, err
	}
	base, docs, err := parseChain(File{Name: name, Text: text}, depth+1)
	if err != nil {
		return nil, nil, err
	}

	overlay(reflect.ValueOf(base).Elem(), reflect.ValueOf(p).Elem(), doc, nil)
	base.Files = append(p.Files, base.Files...)
	base.Extends = "" // where the other file lies makes no difference to a plan
	return base, append(documents{doc}, docs...), nil
}

// overlay gives a struct each field that the document has. A map gains the document's keys, and loses
// those that it sets to null. A kind is merged in the same way; all else is replaced whole.
func overlay(base, added reflect.Value, doc *yamlfile.Document, path []string) {
	for field := range base.Type().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		at := append(slices.Clip(path), key)
		if !doc.Has(at...) {
			continue
		}

		old := base.FieldByIndex(field.Index)
		given := added.FieldByIndex(field.Index)
		if old.Kind() == reflect.Map && old.Len() > 0 && given.Len() > 0 {
			overlayMap(old, given, doc, at)
		} else {
			old.Set(given)
		}
	}
}

func overlayMap(base, added reflect.Value, doc *yamlfile.Document, path []string) {
	for key, given := range added.Seq2() {
		at := append(slices.Clip(path), key.String())
		old := base.MapIndex(key)
		isKind := given.Type() == reflect.TypeFor[*Kind]()

		switch {
		case slices.ContainsFunc(doc.Blank, func(blank []string) bool { return slices.Equal(blank, at) }):
			base.SetMapIndex(key, reflect.Value{})
		case isKind && old.IsValid() && !old.IsNil() && !given.IsNil():
			overlay(old.Elem(), given.Elem(), doc, at)
		default:
			base.SetMapIndex(key, given)
		}
	}
}

// CopyName is what the copy of a platform file is called in a pack.
const CopyName = "platform.yaml"

var extendsValue = lazyregexp.New(`(?m)(^|[{,] *)("?extends"? *: *)[^\n,}]+`)

// Copies returns the files that a pack needs to stand alone, by their names in it: the
// platform file, and each that it extends and that is not built in.
func (p *Platform) Copies() map[string]string {
	copies := map[string]string{}
	name := CopyName
	for i, file := range p.Files {
		last := i == len(p.Files)-1 || isBuiltIn(p.Files[i+1])
		if last {
			copies[name] = file.Text
			break
		}

		next := fmt.Sprintf("platform-%d.yaml", i+2)
		copies[name] = extendsValue.ReplaceAllString(file.Text, "${1}${2}"+next)
		name = next
	}
	return copies
}

func isBuiltIn(file File) bool {
	_, text, err := builtIn(strings.TrimSuffix(file.Name, ".yaml"))
	return err == nil && text == file.Text
}
