package task

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/yamlfile"
)

// A listedSolution is one in YAML: written by hand, or recorded from a trial.
type listedSolution struct {
	steps []SolutionStep
	at    locator
	key   []string // of the list
}

// UseRecording makes the solution in a file that of an arm, in place of the task's own.
func (t *Task) UseRecording(arm, path string) error {
	var recording Recording
	doc, err := yamlfile.Read(path, &recording)
	switch {
	case err != nil:
		return err
	case recording.Format > Format:
		return locateIn(doc)([]string{"format"}, tooNew(recording.Format))
	}

	t.solutions[arm] = &listedSolution{steps: recording.Steps, at: locateIn(doc), key: []string{"steps"}}
	if t.Recorded == nil {
		t.Recorded = map[string]string{}
	}
	t.Recorded[arm] = fingerprint.Of(recording)
	return nil
}

func (l *listedSolution) errorAt(index int, err error) error {
	return l.at(append(slices.Clone(l.key), strconv.Itoa(index)), err)
}

// validate takes a stand-in for each value that the prompt shows.
func (l *listedSolution) validate(shown values) error {
	known := maps.Clone(shown)
	for i, step := range l.steps {
		if _, err := step.prepare(known); err != nil {
			return l.errorAt(i, err)
		}
		if !step.isCall() && i < len(l.steps)-1 {
			return l.errorAt(i, errors.New("this step ends the solution, so it must be the last"))
		}
		if err := known.validatePicks(step.Save); err != nil {
			return l.errorAt(i, err)
		}
	}
	return nil
}

func (s SolutionStep) isCall() bool { return s.Say == "" && s.NoRoute == "" }

func (s SolutionStep) action() Action {
	switch {
	case s.Call != nil:
		return Call
	case s.Own != nil:
		return Own
	case s.Write != nil:
		return Write
	case s.Read != "":
		return Read
	case s.Skill != "":
		return Skill
	}
	return Shell
}

// prepare fills values in. For a step that is no call, the Subject has its words.
func (s SolutionStep) prepare(v values) (Step, error) {
	if _, err := oneOf(map[string]bool{
		"call": s.Call != nil, "shell": s.Shell != "", "skill": s.Skill != "", "read": s.Read != "",
		"write": s.Write != nil, "own": s.Own != nil, "say": s.Say != "", "no_route": s.NoRoute != "",
	}); err != nil {
		return Step{}, err
	}

	step, err := s.filled(v)
	if errors.Is(err, errUnknownValue) {
		err = fmt.Errorf("%w. Like a model, a solution knows only what the prompt shows and what it has saved", err)
	}
	return step, err
}

func (s SolutionStep) filled(v values) (step Step, err error) {
	step.Action = s.action()
	for _, call := range []*ToolCall{s.Call, s.Own} {
		if call != nil {
			arguments, _ := v.arguments(call)
			return Step{Action: step.Action, Subject: call.Tool, Content: string(arguments)}, call.validate(v)
		}
	}

	subject := s.Shell + s.Skill + s.Read + s.Say + s.NoRoute // one of them at most is set
	if s.Write != nil {
		subject = s.Write.Path
		if step.Content, err = v.fill(s.Write.Text, asItIs); err != nil {
			return Step{}, err
		}
	}
	step.Subject, err = v.fill(subject, asItIs)
	return step, err
}

func (l *listedSolution) play(ctx context.Context, s *Session, actor Actor) (string, error) {
	known := valuesOf(s.params)
	known[WorkValue] = s.setting.WorkInside

	for first := 0; first < len(l.steps); {
		reply, err := l.replyFrom(first, known)
		switch {
		case err != nil:
			return "", err
		case l.steps[first].NoRoute != "":
			return "", &NoRoute{Reason: reply[0].Subject}
		case !l.steps[first].isCall():
			return reply[0].Subject, nil
		}

		outcomes, err := actor.Do(reply...)
		if err != nil {
			return "", l.errorAt(first, err)
		}
		for i, outcome := range outcomes {
			if err := known.save(ctx, l.steps[first+i].Save, outcome); err != nil {
				return "", l.errorAt(first+i, err)
			}
		}
		first += len(reply)
	}
	return "", nil
}

// replyFrom returns a step, and the calls after it that are made together with it.
func (l *listedSolution) replyFrom(first int, known values) (reply []Step, err error) {
	for i := first; i == first || i < len(l.steps) && l.steps[i].Together && l.steps[i].isCall(); i++ {
		step, err := l.steps[i].prepare(known)
		if err != nil {
			return nil, l.errorAt(i, err)
		}
		reply = append(reply, step)
	}
	return reply, nil
}
