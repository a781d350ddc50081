// Package replay turns the transcript of a trial into a solution that other seeds can play.
//
// The values that the prompt showed become parameters again. A value that the model read
// from a result, such as a new object's id, is saved from that result. What the model worked
// out for itself cannot be recorded, and only a try on another seed shows whether there is any.
package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/score"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/yamlfile"
)

// A Step is one thing that a model did, word for word.
type Step struct {
	task.SolutionStep
	Result string
	Failed bool
	reply  int // which of the model's replies it was in
}

// Steps returns a transcript's calls and then its last words, in no agent's terms where there are such.
func Steps(said *transcript.Transcript, on *surface.Surface, unwrap score.Unwrap) (steps []Step) {
	for reply, call := range said.Calls() {
		step, counts := stepOf(call, on)
		if !counts || slices.Contains(reply.Extra.Blocked, call.ID) {
			continue
		}

		wrapped, _ := reply.Result(call.ID)
		result, worked := unwrap(on.Dialect.Tools[call.Name].Kind, wrapped, !slices.Contains(reply.Extra.Failed, call.ID))
		steps = append(steps, Step{SolutionStep: step, Result: result, Failed: !worked, reply: reply.ID})
	}

	if answer := strings.TrimSpace(said.Answer()); answer != "" {
		steps = append(steps, Step{SolutionStep: task.SolutionStep{Say: answer}, reply: len(said.Steps) + 1})
	}
	return steps
}

// stepOf returns false for a call that a solution makes by itself, or that changes nothing.
func stepOf(call transcript.Call, on *surface.Surface) (task.SolutionStep, bool) {
	meaning := on.Dialect.Tools[call.Name]
	subject := on.Subject(call)
	server, tool := on.ToolCalledBy(call)
	read := on.FilesReadBy(call)
	if len(on.Servers) > 1 {
		tool = server + "/" + tool
	}

	switch {
	case meaning.Kind == surface.KindSearch || meaning.Kind == surface.KindFixed:
		return task.SolutionStep{}, false
	case server != "":
		return task.SolutionStep{Call: toolCall(tool, call)}, true
	case on.SkillLoadedBy(call) != "" && (meaning.Kind != surface.KindShell || len(read) == 1):
		return task.SolutionStep{Skill: on.SkillLoadedBy(call)}, true
	case meaning.Kind == surface.KindShell:
		return task.SolutionStep{Shell: subject}, subject != ""
	case meaning.Kind == surface.KindRead:
		return task.SolutionStep{Read: subject}, subject != ""
	case meaning.Kind == surface.KindWrite && meaning.Content != "":
		text := gjson.GetBytes(call.Arguments, gjson.Escape(meaning.Content)).Str
		return task.SolutionStep{Write: &task.NewFile{Path: subject, Text: text}}, true
	}
	return task.SolutionStep{Own: toolCall(call.Name, call)}, true
}

func toolCall(name string, call transcript.Call) *task.ToolCall {
	c := &task.ToolCall{Tool: name}
	decoder := json.NewDecoder(bytes.NewReader(call.Arguments))
	decoder.UseNumber()
	_ = decoder.Decode(&c.Args) // a transcript holds only objects there
	return c
}

// A Draft is a solution in the making.
type Draft struct {
	steps  []Step
	values []value
}

// A value is a text of the trial that another seed may have otherwise.
type value struct {
	name, text string
	// after is the reply in whose results it was read, or 0 if the prompt shows it.
	after int
}

// NewDraft takes the values that the trial's prompt showed, and its work folder.
func NewDraft(steps []Step, shown map[string]string, work string) (*Draft, error) {
	d := &Draft{steps: slices.Clone(steps), values: []value{{name: task.WorkValue, text: work}}}
	for name, text := range shown {
		if text != work {
			d.values = append(d.values, value{name: name, text: text})
		}
	}

	for i, step := range steps {
		if step.Say == "" && strings.Contains(yamlfile.Flow(step.SolutionStep), redact.Mark) {
			return nil, fmt.Errorf("its step %d holds a credential, which the transcript does not keep", i+1)
		}
	}
	if len(steps) == 0 {
		return nil, errors.New("the model did nothing")
	}
	return d, nil
}

// File returns the solution as it is stored. The comment says where it is from.
func (d *Draft) File(comment string) []byte {
	text := fmt.Sprintf("# %s\nformat: %d\nsteps:\n", comment, task.Format)
	for i, step := range d.steps {
		written := d.template(step)
		written.Together = i > 0 && d.steps[i-1].reply == step.reply
		text += yamlfile.Block("  - ", written)
	}
	return []byte(text)
}

// Calls returns how many the solution makes.
func (d *Draft) Calls() (n int) {
	for _, step := range d.steps {
		if step.Say == "" {
			n++
		}
	}
	return n
}
