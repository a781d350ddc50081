package replay

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"toolfit/internal/harness/task"
)

// This file puts placeholders where a step has a value.

// knownTo returns the values that the model had seen before a reply, the longest first, since one may hold another.
func (d *Draft) knownTo(reply int) []value {
	known := slices.DeleteFunc(slices.Clone(d.values), func(v value) bool { return v.after >= reply || v.text == "" })
	slices.SortFunc(known, func(a, b value) int { return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.name, b.name)) })
	return known
}

func (d *Draft) template(step Step) task.SolutionStep {
	known := d.knownTo(step.reply)
	return mapTexts(step.SolutionStep, func(text string, isNumber bool) any {
		parts := split(text, known)
		isOneValue := len(parts) == 1 && parts[0].name != ""
		switch {
		case isNumber && isOneValue:
			return "{" + parts[0].name + ":number}"
		case isNumber:
			return json.Number(text)
		case isOneValue && json.Valid([]byte(text)): // the parameter itself may be a number
			return "{" + parts[0].name + ":text}"
		}
		return join(parts, task.Escape)
	})
}

// mapTexts returns a copy of a step in which each text and each number is what change returns for it.
func mapTexts(step task.SolutionStep, change func(text string, isNumber bool) any) task.SolutionStep {
	text := func(old string) string {
		if old == "" {
			return ""
		}
		return change(old, false).(string)
	}

	step.Shell = text(step.Shell)
	step.Read = text(step.Read)
	step.Say = text(step.Say)
	if step.Write != nil {
		step.Write = &task.NewFile{Path: text(step.Write.Path), Text: text(step.Write.Text)}
	}
	for _, call := range []**task.ToolCall{&step.Call, &step.Own} {
		if *call != nil {
			*call = &task.ToolCall{Tool: (*call).Tool, Args: mapTree((*call).Args, change).(map[string]any)}
		}
	}
	return step
}

// mapTree leaves keys as they are, but for their braces. A key is the tool's word, even where a parameter is spelled like it.
func mapTree(tree any, change func(text string, isNumber bool) any) any {
	switch tree := tree.(type) {
	case string:
		return change(tree, false)
	case json.Number:
		return change(string(tree), true)
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			list[i] = mapTree(item, change)
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key, member := range tree {
			object[task.Escape(key)] = mapTree(member, change)
		}
		return object
	}
	return tree
}

// A part of a text is a value, or else plain.
type part struct{ name, text string }

func split(text string, known []value) (parts []part) {
	if text == "" {
		return nil
	}
	for i, v := range known {
		if at := indexOf(text, v.text); at >= 0 {
			return slices.Concat(split(text[:at], known[i+1:]), []part{{name: v.name}}, split(text[at+len(v.text):], known[i:]))
		}
	}
	return []part{{text: text}}
}

// join takes the way to write a plain part.
func join(parts []part, plain func(string) string) string {
	var text strings.Builder
	for _, p := range parts {
		if p.name == "" {
			text.WriteString(plain(p.text))
		} else {
			text.WriteString("{" + p.name + "}")
		}
	}
	return text.String()
}

// indexOf finds a value in a text, or returns -1. A short one counts only as a whole word, since 3 is in many things.
func indexOf(text, value string) int {
	const distinctive = 6

	for from := 0; ; {
		at := strings.Index(text[from:], value)
		if at < 0 {
			return -1
		}
		at += from

		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(value):])
		if len(value) >= distinctive || !isInWord(before) && !isInWord(after) {
			return at
		}
		from = at + 1
	}
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
