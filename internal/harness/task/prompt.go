package task

import (
	"regexp"
	"strings"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/suggest"
)

// placeholder matches {name}, and {{name}} which stands for those very characters in single braces.
// It leaves other braces alone, since prompts often show JSON.
var placeholder = lazyregexp.New(`\{\{[A-Za-z_]\w*\}\}|\{[A-Za-z_]\w*\}`)

// fill returns the prompt, and the values that it shows.
func (t *Task) fill(values *starlark.Dict) (prompt string, shown *starlark.Dict, err error) {
	shown = new(starlark.Dict)
	prompt = placeholder.ReplaceAllStringFunc(strings.TrimSpace(t.Prompt), func(match string) string {
		inner := match[1 : len(match)-1]
		if strings.HasPrefix(inner, "{") {
			return inner
		}

		text, showErr := t.show(inner, values, shown)
		if showErr != nil {
			err = showErr
		}
		return text
	})
	return prompt, shown, err
}

// show returns the text of one of setup's values, and adds the value to shown.
func (t *Task) show(name string, values, shown *starlark.Dict) (string, error) {
	value, found, _ := values.Get(starlark.String(name))
	if !found {
		var known []string
		for key := range values.Entries() {
			known = append(known, script.Text(key))
		}
		return "", t.Errorf("prompt",
			"the prompt has {%s}, which setup does not return; %s (for plain braces write {{%s}})",
			name, suggest.Clause(name, known), name)
	}

	// A copy, so that the solution holds nothing of the controller's.
	data, err := script.JSON(value)
	if err != nil {
		return "", t.Errorf("setup", "the value of {%s}: %v", name, err)
	}
	_ = shown.SetKey(starlark.String(name), script.FromJSON(string(data)))
	return script.Text(value), nil
}

// ValuesIn returns the values that were filled into the task's prompt, if a text holds that prompt.
func (t *Task) ValuesIn(text string) (map[string]string, bool) {
	prompt := strings.TrimSpace(t.Prompt)
	var names []string
	pattern := "(?s)"
	end := 0
	for _, place := range placeholder().FindAllStringIndex(prompt, -1) {
		pattern += regexp.QuoteMeta(prompt[end:place[0]])
		end = place[1]

		inner := prompt[place[0]+1 : place[1]-1]
		if strings.HasPrefix(inner, "{") {
			pattern += regexp.QuoteMeta(inner)
			continue
		}
		pattern += "(.*?)"
		names = append(names, inner)
	}

	whole, err := regexp.Compile(pattern + regexp.QuoteMeta(prompt[end:]) + `\s*$`)
	if err != nil {
		return nil, false
	}
	found := whole.FindStringSubmatch(text)
	if found == nil {
		return nil, false
	}

	shown := map[string]string{}
	for i, name := range names {
		shown[name] = found[i+1]
	}
	return shown, true
}
