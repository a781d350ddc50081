package script

import (
	"encoding/base64"
	"html"
	"net/url"
	"regexp"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"mvdan.cc/sh/v3/syntax"
)

// library is what every file can use.
var library = starlark.StringDict{
	"json":   starjson.Module,
	"struct": starlark.NewBuiltin("struct", starlarkstruct.Make),
	"re": Struct("re", Funcs{
		"find":     findFirst,
		"find_all": findAll,
		"replace":  replaceAll,
		"escape":   textFunc(regexp.QuoteMeta),
	}.With(nil)),
	"base64": Struct("base64", Funcs{
		"encode": textFunc(encodeBase64),
		"decode": fallibleTextFunc(decodeBase64),
	}.With(nil)),
	"quote": Struct("quote", Funcs{
		"shell": fallibleTextFunc(quoteForShell),
		"html":  textFunc(html.EscapeString),
		"url":   textFunc(url.QueryEscape),
	}.With(nil)),
}

// fallibleTextFunc makes a builtin that converts one argument, which it takes as text whatever its type.
func fallibleTextFunc(convert func(string) (string, error)) func(Args) (starlark.Value, error) {
	return func(a Args) (starlark.Value, error) {
		var value starlark.Value
		if err := a.Unpack("text", &value); err != nil {
			return nil, err
		}
		text, err := convert(Text(value))
		return starlark.String(text), err
	}
}

// textFunc is fallibleTextFunc for a conversion that cannot fail.
func textFunc(convert func(string) string) func(Args) (starlark.Value, error) {
	return fallibleTextFunc(func(s string) (string, error) { return convert(s), nil })
}

func encodeBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func decodeBase64(text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	return string(data), err
}

func quoteForShell(text string) (string, error) { return syntax.Quote(text, syntax.LangBash) }

func findFirst(a Args) (starlark.Value, error) {
	found, err := matches(a, 1)
	if len(found) == 0 {
		return starlark.None, err
	}
	return found[0], nil
}

func findAll(a Args) (starlark.Value, error) {
	const noLimit = -1

	found, err := matches(a, noLimit)
	return starlark.NewList(found), err
}

func replaceAll(a Args) (starlark.Value, error) {
	var pattern, with, text string
	if err := a.Unpack("pattern", &pattern, "with", &with, "text", &text); err != nil {
		return nil, err
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return starlark.String(re.ReplaceAllString(text, with)), nil
}

func matches(a Args, limit int) ([]starlark.Value, error) {
	var pattern, text string
	if err := a.Unpack("pattern", &pattern, "text", &text); err != nil {
		return nil, err
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}

	var found []starlark.Value
	for _, match := range re.FindAllStringSubmatch(text, limit) {
		found = append(found, matchValue(match[0], match[1:]))
	}
	return found, nil
}

// matchValue is a match's text if the pattern has no group, the group if it has one, and a tuple if it has more.
func matchValue(text string, groups []string) starlark.Value {
	switch len(groups) {
	case 0:
		return starlark.String(text)
	case 1:
		return starlark.String(groups[0])
	}

	var tuple starlark.Tuple
	for _, group := range groups {
		tuple = append(tuple, starlark.String(group))
	}
	return tuple
}
