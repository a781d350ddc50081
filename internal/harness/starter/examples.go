package starter

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/task"
	"toolfit/internal/inspect"
	"toolfit/internal/support/display"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/yamlfile"
)

// This file writes example tasks. They are guesses, and so are commented out.

// maxComment is how much of a tool's description a comment has.
const maxComment = 200

func (d *draft) addExample(name, text string) {
	const advice = "An example, which does not run while it is commented out. " +
		"Take the first \"# \" from each line, and then fit it to your tools."

	text = schemaLine("../"+taskSchemaFile) + "# " + advice + "\n" + text
	d.files[path.Join(experiment.TasksDir, name+".yaml")] = prefixLines("# ", text)
}

var (
	reads  = lazyregexp.New(`(?i)(^|[_.-])(list|read|get|search|find|show|query)`)
	writes = lazyregexp.New(`(?i)(^|[_.-])(add|create|insert|write|save|store|set|put|new)`)
)

func (d *draft) addServerExamples(servers []server) {
	list := "# The servers' tools, as calls to paste into a task. A file whose name starts with _ is no task.\n"
	for _, s := range servers {
		for _, tool := range s.Tools {
			list += "\n# " + display.Line(display.Clip(display.Squeeze(tool.Description), maxComment)) + "\n"
			list += "- call: " + yamlfile.Flow(sampleCall(tool, "")) + "\n"
		}
	}
	d.files[path.Join(experiment.TasksDir, "_tools.yaml")] = list

	tools := servers[0].Tools
	reader := pickTool(tools, func(t inspect.SurveyedTool) bool { return t.ReadOnly || reads.MatchString(t.Name) })
	writer := pickTool(tools, func(t inspect.SurveyedTool) bool { return !t.ReadOnly && writes.MatchString(t.Name) && takesText(t) })
	asked := cmp.Or(reader, &tools[0])
	d.addExample("example-question", fmt.Sprintf(`prompt: %s
expect:
  - used: {tool: %s}
  - answer: {matches: "(?i)the right answer"}
solution:  # It is optional, and lets the task run with no model.
  - call: %s
  - say: The right answer.
`, yamlfile.Flow("Write here a question that the tool "+asked.Name+" can answer."),
		yamlfile.Flow(asked.Name), yamlfile.Flow(sampleCall(*asked, ""))))

	if reader == nil || writer == nil {
		return
	}
	looks := task.CallSource{ToolCall: sampleCall(*reader, "{name}"), Tests: task.Tests{Contains: yamlfile.Strings{"{name}"}}}
	d.addExample("example-change", fmt.Sprintf(`prompt: %s
params:
  name: {hex: 6}  # Each trial draws its own.
expect:
  - call: %s  # toolfit calls this at the end. It is a guess, so name a tool that shows the change.
  # For a tool that changes files, start from "files: {a.txt: Hello}", and expect "- file: {path: a.txt, contains: Hello}".
solution:  # It is optional, and lets the task run with no model.
  - call: %s
`, yamlfile.Flow(strings.ToUpper(spoken(writer)[:1])+spoken(writer)[1:]+", with the name {name}."),
		yamlfile.Flow(looks), yamlfile.Flow(sampleCall(*writer, "{name}"))))
}

func spoken(tool *inspect.SurveyedTool) string {
	return strings.NewReplacer("_", " ", "-", " ", "{", "", "}", "").Replace(tool.Name)
}

// pickTool returns the first of the fitting tools that need the fewest arguments, or nil.
func pickTool(tools []inspect.SurveyedTool, fits func(inspect.SurveyedTool) bool) *inspect.SurveyedTool {
	fitting := slices.DeleteFunc(slices.Clone(tools), func(t inspect.SurveyedTool) bool { return !fits(t) })
	if len(fitting) == 0 {
		return nil
	}

	needs := func(t inspect.SurveyedTool) int { return len(gjson.GetBytes(t.Schema, "required").Array()) }
	return new(slices.MinFunc(fitting, func(a, b inspect.SurveyedTool) int { return needs(a) - needs(b) }))
}

func takesText(tool inspect.SurveyedTool) bool {
	return strings.Contains(yamlfile.Flow(sampleCall(tool, "{name}")), "{name}")
}

// sampleCall has a value for each argument that is required. The first text among them is firstText, unless that is "".
func sampleCall(tool inspect.SurveyedTool, firstText string) task.ToolCall {
	s := sampler{firstText: firstText}
	arguments, _ := s.value(gjson.ParseBytes(tool.Schema)).(map[string]any)
	return task.ToolCall{Tool: tool.Name, Args: arguments}
}

type sampler struct{ firstText string }

func (s *sampler) value(schema gjson.Result) any {
	for _, key := range []string{"default", "const", "enum.0"} {
		if given := schema.Get(key); given.Exists() && given.Type != gjson.Null {
			return given.Value()
		}
	}
	if branch := schema.Get("anyOf.0"); branch.Exists() && !schema.Get("properties").Exists() {
		return s.value(branch)
	}

	switch cmp.Or(schema.Get("type").Str, schema.Get("type.0").Str) {
	case "integer", "number":
		return 1
	case "boolean":
		return true
	case "array":
		return []any{s.value(schema.Get("items"))}
	case "string":
		text := cmp.Or(s.firstText, "text")
		s.firstText = ""
		return text
	}

	object := map[string]any{}
	for _, name := range schema.Get("required").Array() {
		object[name.Str] = s.value(schema.Get("properties." + gjson.Escape(name.Str)))
	}
	return object
}

// addSkillExample takes a program that the shell allows, or "".
func (d *draft) addSkillExample(skill, program string) {
	text := fmt.Sprintf(`prompt: Ask here for something that %s helps with, and have it saved to result.txt.
files:
  input.txt: The work folder starts with this file.
expect:
  - file: {path: result.txt, contains: the right answer}
  - file: {path: input.txt, unchanged: true}
`, skill)
	if program != "" {
		argv := yamlfile.Flow([]string{program, "--help"})
		text += fmt.Sprintf("  - command: {run: %s}  # The controller runs this after the agent.\n", argv)
	}
	d.addExample("example-skill", text)
}
