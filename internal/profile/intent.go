package profile

import (
	"strings"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/lazyregexp"
)

// An intent is what the start of a prompt shows of its purpose.
type intent uint8

const (
	goesOn      intent = iota
	saysNewTask        // in so many words
	runsCommand        // such as /review, which gives the model a task
	exits              // and the session was resumed later
)

var newTask = lazyregexp.New(`(?i)^"(?:\w+\W+){0,4}?(?:unrelated|(?:new|different|separate) (?:task|topic))\b`)

func intentOf(prompt logs.Raw) intent {
	const within = 100

	start := string(prompt[:min(len(prompt), within)])
	switch {
	case strings.HasPrefix(start, `"<command-message>`): // one that only the agent's program sees starts with its name
		return runsCommand
	case strings.HasPrefix(start, `"<command-name>/exit<`):
		return exits
	case newTask.MatchString(start):
		return saysNewTask
	}
	return goesOn
}

// startsTask goes neither by a change of files nor by a command: on real sessions, nearly
// all such prompts went on with the same work, by testing, reviewing or committing it.
func (i intent) startsTask() bool { return i == saysNewTask }
