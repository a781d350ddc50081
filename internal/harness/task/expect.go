package task

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"toolfit/internal/support/textfile"
)

// This file is the check of a task in YAML.

// A source is something that the controller can look at.
type source interface {
	// validate finds the mistakes in how it is written.
	validate(known values) error
	// look returns an error only if the task or the world is at fault, and not the trial.
	look(ctx context.Context, s *Session) (sight, error)
}

// A sight is what a source has shown.
type sight struct {
	Outcome
	title string // how a failure names the source
	flaw  string // what is wrong with it before any test, as in "is missing"
}

// parts returns the one key that an expectation has, and its source and tests if it has those.
func (e Expectation) parts() (key string, from source, tests *Tests, err error) {
	key, err = oneOf(map[string]bool{
		"answer": e.Answer != nil, "file": e.File != nil, "call": e.Call != nil, "command": e.Command != nil,
		"http": e.HTTP != nil, "used": e.Used != nil, "not_used": e.NotUsed != nil, "judge": e.Judge != nil,
	})
	switch {
	case e.File != nil:
		return key, e.File, &e.File.Tests, err
	case e.Call != nil:
		return key, e.Call, &e.Call.Tests, err
	case e.Command != nil:
		return key, e.Command, &e.Command.Tests, err
	case e.HTTP != nil:
		return key, e.HTTP, &e.HTTP.Tests, err
	}
	return key, nil, e.Answer, err
}

func (e Expectation) ability() *Ability {
	if e.Used != nil {
		return e.Used
	}
	return e.NotUsed
}

// validate also returns where in the expectation a mistake is.
func (e Expectation) validate(known values) (at []string, err error) {
	key, from, tests, err := e.parts()
	switch {
	case err != nil:
		return nil, err
	case e.ability() != nil:
		_, err = oneOf(map[string]bool{"skill": e.ability().Skill != "", "tool": e.ability().Tool != ""})
	case e.Judge != nil:
		err = e.Judge.validate(known)
	case e.Answer != nil && (e.Answer.Unchanged || !e.Answer.testsText()):
		err = errors.New("test the answer with equals, contains, lacks or matches")
	case from != nil:
		err = from.validate(known)
	}
	if err != nil || tests == nil {
		return []string{key}, err
	}

	test, err := tests.validate(known)
	return []string{key, test}, err
}

func (t *Tests) testsText() bool {
	return t.Equals != nil || len(t.Contains)+len(t.Lacks)+len(t.Matches) > 0
}

// validate also returns the key of the test that has a mistake.
func (t *Tests) validate(known values) (string, error) {
	if t.JQ != "" {
		if _, err := known.compileJQ(t.JQ); err != nil {
			return "jq", err
		}
		if !t.testsText() && !t.Unchanged {
			return "jq", errors.New("jq only picks a part; add a test of it, such as equals")
		}
	}
	if t.Equals != nil {
		if _, err := known.fill(string(*t.Equals), asItIs); err != nil {
			return "equals", err
		}
	}
	for key, texts := range map[string][]string{"contains": t.Contains, "lacks": t.Lacks, "matches": t.Matches} {
		if slices.Contains(texts, "") {
			return key, fmt.Errorf("%s is empty, and so tests nothing", key)
		}
		if _, err := known.fillAll(texts, asItIs); err != nil {
			return key, err
		}
	}
	for _, pattern := range t.Matches {
		if _, err := known.compilePattern(pattern); err != nil {
			return "matches", err
		}
	}
	return "", nil
}

func (d *declared) remember(ctx context.Context, s *Session) error {
	s.before = map[int]string{}
	for i, e := range d.Expect {
		if e.Judge != nil && s.files == nil {
			s.files = s.fingerprints(".")
		}

		_, from, tests, _ := e.parts()
		if from == nil || !tests.Unchanged {
			continue
		}
		seen, err := from.look(ctx, s)
		if err != nil {
			return d.at(item("expect", i), err)
		}
		if seen = tests.narrow(ctx, s.values, seen); seen.flaw != "" {
			return d.at(item("expect", i), fmt.Errorf("this is to stay unchanged, but after the setup %s %s", seen.title, seen.flaw))
		}
		s.before[i] = seen.state()
	}
	return nil
}

// state is what must not change. For a folder it covers the files' contents, which its text does not.
func (s sight) state() string { return s.Text + s.Structured }

func (d *declared) judge(ctx context.Context, s *Session, after Aftermath) (found Findings, err error) {
	decided := false
	for i, e := range d.Expect {
		if ability := e.ability(); ability != nil && !after.Offered.has(*ability) {
			continue
		}
		decided = true

		if e.Judge != nil {
			found.Questions = append(found.Questions, e.Judge.question(s, after.Answer))
			continue
		}
		failures, err := e.test(ctx, s, after, s.before[i])
		if err != nil {
			return Findings{}, d.at(item("expect", i), err)
		}
		found.Failures = append(found.Failures, failures...)
	}

	if !decided {
		return Findings{}, d.at([]string{"expect"},
			errors.New("this arm offers nothing that the task asks about; expect more, or name the task's arms under arms"))
	}
	return found, nil
}

func (a Abilities) has(one Ability) bool {
	return slices.Contains(a.Skills, one.Skill) || slices.Contains(a.Tools, one.Tool)
}

func (a Ability) String() string {
	if a.Skill != "" {
		return "the skill " + a.Skill
	}
	return "the tool " + a.Tool
}

// test returns what is wrong. Before is the source's state after the setup, if it must not change.
func (e Expectation) test(ctx context.Context, s *Session, after Aftermath, before string) (failures []string, err error) {
	_, from, tests, _ := e.parts()
	seen := sight{title: "the answer", Outcome: Outcome{Text: after.Answer}}
	switch {
	case e.Used != nil && !after.Used.has(*e.Used):
		return []string{e.Used.String() + " was not used"}, nil
	case e.NotUsed != nil && after.Used.has(*e.NotUsed):
		return []string{e.NotUsed.String() + " was used"}, nil
	case tests == nil:
		return nil, nil
	case from != nil:
		if seen, err = from.look(ctx, s); err != nil {
			return nil, err
		}
	}

	seen = tests.narrow(ctx, s.values, seen)
	if seen.flaw != "" {
		return []string{seen.title + " " + seen.flaw}, nil
	}
	for _, miss := range tests.misses(s.values, seen.Text) {
		failures = append(failures, fmt.Sprintf("%s %s; it is %s", seen.title, miss, excerpt(seen.Text)))
	}
	if tests.Unchanged && !sameText(seen.state(), before) {
		failures = append(failures, seen.title+" has changed since the setup")
	}
	return failures, nil
}

// narrow applies jq. Each of its results is a line, and a text stands without its quotes.
func (t *Tests) narrow(ctx context.Context, v values, seen sight) sight {
	if t.JQ == "" || seen.flaw != "" {
		return seen
	}

	program, err := v.compileJQ(t.JQ)
	var results []any
	if err == nil {
		results, err = runJQ(ctx, program, seen.Outcome)
	}
	if err != nil {
		seen.flaw = fmt.Sprintf("%v: %s", err, excerpt(seen.Text))
		return seen
	}

	// A path with a slip in it gives null, which lacks everything and never changes.
	onlyNull := len(results) > 0 && !slices.ContainsFunc(results, func(result any) bool { return result != nil })
	if onlyNull && t.Equals == nil {
		seen.flaw = fmt.Sprintf("has nothing at %s: %s", t.JQ, excerpt(seen.Text))
		return seen
	}

	var lines []string
	for _, result := range results {
		lines = append(lines, textOf(result))
	}
	return sight{title: t.JQ + " of " + seen.title, Outcome: Outcome{Text: strings.Join(lines, "\n")}}
}

// misses returns a clause for each test that a text fails. The placeholders have been validated.
func (t *Tests) misses(v values, text string) (clauses []string) {
	text = textfile.UnixLines(text)
	if t.Equals != nil {
		if want, _ := v.fill(string(*t.Equals), asItIs); !sameText(text, want) {
			clauses = append(clauses, "is not "+excerpt(want))
		}
	}

	wanted, _ := v.fillAll(t.Contains, asItIs)
	for _, part := range wanted {
		if !holds(text, part) {
			clauses = append(clauses, "lacks "+excerpt(part))
		}
	}
	unwanted, _ := v.fillAll(t.Lacks, asItIs)
	for _, part := range unwanted {
		if holds(text, part) {
			clauses = append(clauses, "holds "+excerpt(part))
		}
	}

	patterns, _ := v.fillAll(t.Matches, regexp.QuoteMeta)
	for _, pattern := range patterns {
		if found, _ := regexp.MatchString(pattern, strings.TrimSpace(text)); !found {
			clauses = append(clauses, "does not match "+excerpt(pattern))
		}
	}
	return clauses
}

// holds also finds a part that JSON has escaped, as Python's does with any letter outside ASCII.
func holds(text, part string) bool {
	if strings.Contains(text, part) {
		return true
	}
	value, isJSON := decodeJSON(text)
	return isJSON && strings.Contains(textOf([]any{value}), inJQ(part))
}

// sameText ignores space around the texts, and the layout of a JSON object or list.
func sameText(a, b string) bool {
	a = strings.TrimSpace(a)
	b = strings.TrimSpace(b)
	if a == b || !strings.ContainsAny(a, "[{") {
		return a == b
	}

	first, firstIsJSON := decodeJSON(a)
	second, secondIsJSON := decodeJSON(b)
	return firstIsJSON && secondIsJSON && reflect.DeepEqual(first, second)
}

func (c *CallSource) validate(known values) error { return c.ToolCall.validate(known) }

func (c *CallSource) look(ctx context.Context, s *Session) (sight, error) {
	outcome, err := c.perform(ctx, s)
	seen := sight{title: "the result of " + c.Tool, Outcome: outcome}
	if c.JQ == "" { // it repeats the text, perhaps with a time or an id of its own
		seen.Structured = ""
	}

	switch {
	case !outcome.OK && !c.Fails:
		seen.flaw = "is an error: " + excerpt(outcome.Text)
	case outcome.OK && c.Fails:
		seen.flaw = "is not an error: " + excerpt(outcome.Text)
	}
	return seen, err
}

func (c *CommandSource) validate(known values) error {
	_, err := c.argv(known)
	return err
}

func (c *CommandSource) look(ctx context.Context, s *Session) (sight, error) {
	ran, err := c.perform(ctx, s)
	seen := sight{title: "the output of " + excerpt(strings.Join(c.Run, " ")), Outcome: Outcome{Text: ran.stdout}}
	if ran.code != c.Code {
		seen.flaw = fmt.Sprintf("comes with the exit code %d, not %d: %s", ran.code, c.Code, excerpt(ran.stderr+ran.stdout))
	}
	return seen, err
}

func (h *HTTPSource) validate(known values) error {
	_, err := h.prepare(known)
	return err
}

// notTheArms are the statuses below 500 that tell of the controller's own trouble.
var notTheArms = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests}

func (h *HTTPSource) look(ctx context.Context, s *Session) (sight, error) {
	answer, err := h.perform(ctx, s)
	if err != nil {
		return sight{}, err
	}

	seen := sight{title: "the reply to " + h.Path, Outcome: Outcome{Text: answer.text}}
	switch {
	case answer.status == h.Status, h.Status == 0 && answer.status < http.StatusBadRequest:
	case answer.status >= http.StatusInternalServerError || slices.Contains(notTheArms, answer.status):
		return sight{}, fmt.Errorf("%s answered %d: %s (if that is expected, add status: %[2]d)", h.Path, answer.status, answer.text)
	default:
		seen.flaw = fmt.Sprintf("has the status %d: %s", answer.status, excerpt(answer.text))
	}
	return seen, nil
}
