package task

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/yamlfile"
)

// This file loads a task in YAML, and finds every mistake that shows without running it.

// A declared task is one in YAML, or a case of a skill's evals.
type declared struct {
	File
	at     locator
	params []string          // in the order in which they are drawn
	copies map[string][]byte // further files for the work folder, which are taken as they are
}

// A locator makes a user's error of one that concerns a key. It returns nil for nil.
type locator func(key []string, err error) error

func locateIn(doc *yamlfile.Document) locator {
	return func(key []string, err error) error {
		if err == nil {
			return nil
		}
		return doc.Errorf(key, "%v", err)
	}
}

// item returns the key of something in a list.
func item(list string, index int, more ...string) []string {
	return append([]string{list, strconv.Itoa(index)}, more...)
}

var onlyComments = lazyregexp.New(`^\s*(#[^\n]*(\n\s*|$))+$`)

func loadYAML(path string) ([]*Task, error) {
	text, err := textfile.Read(path, textfile.SourceLimit)
	if err != nil {
		return nil, err
	}
	if onlyComments.MatchString(text) {
		return nil, ErrDraft
	}

	d := new(declared)
	doc, err := yamlfile.Parse(path, text, &d.File)
	if err != nil {
		return nil, err
	}
	d.at = locateIn(doc)

	if err := checkScalars(doc); err != nil {
		return nil, err
	}

	// A plain value may use those above it.
	d.params = slices.Sorted(maps.Keys(d.Params))
	slices.SortStableFunc(d.params, func(a, b string) int { return doc.Line("params", a) - doc.Line("params", b) })
	slices.SortStableFunc(d.params, func(a, b string) int { return d.Params[a].rank() - d.Params[b].rank() })

	t := newTask(path, func(key, format string, args ...any) error { return doc.Errorf([]string{key}, format, args...) })
	return t.declare(d, text)
}

// checkScalars refuses the values that YAML would silently take for something else.
func checkScalars(doc *yamlfile.Document) error {
	const testsDepth = len([...]string{"expect", "N", "source", "test"})

	// A test that has lost its value to a comment would let every trial pass.
	for _, key := range doc.Blank {
		if len(key) == testsDepth && key[0] == "expect" {
			return doc.Errorf(key, "%s has no value; quote one that starts with #, or that is null", key[testsDepth-1])
		}
	}

	// As an argument, 19.90 is the same number as 19.9. As a parameter it is another text.
	for _, number := range doc.Respelt {
		if number.IsWhole || slices.Contains(number.Path, "params") {
			return doc.Errorf(number.Path, "YAML reads %s as %s; write that, or put it in quotes to keep it as text", number.Written, number.Read)
		}
	}
	return nil
}

// rank puts the parameters that are drawn before those that are put together from them.
func (p Param) rank() int {
	if p.plain != nil {
		return 1
	}
	return 0
}

// declare makes the task do what d says.
func (t *Task) declare(d *declared, source any) ([]*Task, error) {
	if err := d.validate(); err != nil {
		return nil, err
	}
	t.logic = d
	t.noteNeeds(d)

	for key, steps := range d.Solutions {
		t.solutions[key] = &listedSolution{steps: steps, at: d.at, key: []string{"solutions", key}}
	}
	if d.Solution != nil {
		t.solutions[AnyArm] = &listedSolution{steps: d.Solution, at: d.at, key: []string{"solution"}}
	}
	for _, key := range t.Solutions() {
		if err := t.solutions[key].(*listedSolution).validate(d.shown()); err != nil {
			return nil, err
		}
	}

	written := &settings{prompt: d.Prompt, variants: d.Variants, arms: d.Arms, optIn: d.OptIn, vars: d.Vars, files: d.Files[""]}
	if d.Timeout != "" {
		written.timeout = string(d.Timeout)
	}
	return t.finish(written, source)
}

// A Watched skill or tool is one whose use a task asks about.
type Watched struct {
	Ability
	// At makes a user's error at the expectation's line.
	At func(err error) error
}

func (t *Task) noteNeeds(d *declared) {
	t.CallsTools = slices.ContainsFunc(d.Setup, func(s SetupStep) bool { return s.Call != nil })
	t.OnlyJudged = !slices.ContainsFunc(d.Expect, func(e Expectation) bool { return e.Judge == nil })
	for i, e := range d.Expect {
		t.CallsTools = t.CallsTools || e.Call != nil
		if e.Judge != nil && !slices.Contains(t.Judges, e.Judge.Model) {
			t.Judges = append(t.Judges, e.Judge.Model)
		}
		if e.Judge != nil {
			t.Statements += len(e.Judge.That)
		}
		if ability := e.ability(); ability != nil {
			t.Watched = append(t.Watched, Watched{Ability: *ability, At: func(err error) error { return d.at(item("expect", i), err) }})
		}
	}
}

// shown returns a stand-in for each value that a prompt shows.
func (d *declared) shown() values {
	prompts := d.Prompt
	for _, v := range d.Variants {
		prompts += "\n" + v.Prompt
	}

	shown := values{WorkValue: ""}
	for _, match := range placeholder.FindAllString(prompts, -1) {
		if !strings.HasPrefix(match, "{{") {
			shown[strings.Trim(match, "{}")] = "0"
		}
	}
	return shown
}

// validate goes through the task as a trial would, with a stand-in for each value.
func (d *declared) validate() error {
	switch {
	case d.Format > Format:
		return d.at([]string{"format"}, tooNew(d.Format))
	case strings.TrimSpace(d.Prompt) == "":
		return d.at([]string{"prompt"}, errors.New("the task has no prompt; add a line like: prompt: Keep a note"))
	case len(d.Expect) == 0:
		return d.at([]string{"expect"}, errors.New("the task expects nothing; add for instance: expect: [{answer: {contains: done}}]"))
	}

	known := values{WorkValue: "work"}
	for _, name := range d.params {
		if err := d.Params[name].validate(name, known); err != nil {
			return d.at([]string{"params", name}, err)
		}
	}
	if err := d.validateFiles(known); err != nil {
		return err
	}
	for i, step := range d.Setup {
		if err := step.validate(known); err != nil {
			return d.at(item("setup", i), err)
		}
	}
	if err := d.validatePrompts(known); err != nil {
		return err
	}

	for i, e := range d.Expect {
		if key, err := e.validate(known); err != nil {
			return d.at(item("expect", i, key...), err)
		}
	}
	return nil
}

func tooNew(format int) error {
	return fmt.Errorf("this is format %d, and this toolfit reads up to %d; upgrade toolfit", format, Format)
}

var paramName = lazyregexp.New(`^[A-Za-z_]\w*$`)

// define adds a stand-in that is fit for any place: a text, a number, a pattern or a jq program.
func (v values) define(name string) error {
	if !paramName.MatchString(name) {
		return fmt.Errorf("name a parameter with letters, digits and _, not %q", name)
	}
	v[name] = "0"
	return nil
}

func (p Param) validate(name string, known values) error {
	const maxInt = 1 << 53 // what JSON's readers keep exact

	if _, err := oneOf(map[string]bool{
		"hex": p.Hex != 0, "int": p.Int != nil, "choice": p.Choice != nil, "world": p.World != "", "a plain value": p.plain != nil,
	}); err != nil {
		return err
	}

	switch {
	case p.Hex < 0 || p.Hex > maxHex:
		return fmt.Errorf("hex takes from 1 to %d digits", maxHex)
	case p.Int != nil && (len(p.Int) != 2 || p.Int[0] > p.Int[1] || p.Int[0] < -maxInt || p.Int[1] > maxInt):
		return errors.New("int takes the lowest and the highest number, like [1, 100]")
	case p.Choice != nil && len(p.Choice) == 0:
		return errors.New("choice has nothing to choose from")
	}
	if p.World == "" {
		if _, err := p.draw(newSource(0), nil, known); err != nil {
			return err
		}
	}
	return known.define(name)
}

// oneOf returns the one key that is given.
func oneOf(given map[string]bool) (string, error) {
	all := slices.Sorted(maps.Keys(given))
	found := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !given[key] })

	switch len(found) {
	case 0:
		return "", fmt.Errorf("this needs one of: %s", strings.Join(all, ", "))
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("this has %s, and may have only one; give each an item of its own, starting with -", phrase.Series(found))
}

func (d *declared) validateFiles(known values) error {
	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		if name == "" {
			continue
		}
		_, err := known.fill(d.Files[name], asItIs)
		if err == nil {
			_, err = known.path(name)
		}
		if err != nil {
			return d.at([]string{"files", name}, err)
		}
	}
	return nil
}

// path fills in the name of a file of the work folder.
func (v values) path(name string) (string, error) {
	filled, err := v.fill(strings.TrimPrefix(name, "{"+WorkValue+"}/"), asItIs)
	if err == nil && !filepath.IsLocal(filled) {
		return "", fmt.Errorf("name a path in the work folder, like out/report.txt, not %q", name)
	}
	return filepath.Clean(filled), err
}

func (d *declared) validatePrompts(known values) error {
	if _, err := known.fillAll(placeholder.FindAllString(d.Prompt, -1), asItIs); err != nil {
		return d.at([]string{"prompt"}, err)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Variants)) {
		if _, err := known.fillAll(placeholder.FindAllString(d.Variants[name].Prompt, -1), asItIs); err != nil {
			return d.at([]string{"variants", name, "prompt"}, err)
		}
	}
	return nil
}

// validatePicks also defines the values that they save.
func (v values) validatePicks(picks map[string]Pick) error {
	for _, name := range slices.Sorted(maps.Keys(picks)) {
		if _, err := v.compilePattern(picks[name].Find); err != nil {
			return err
		}
		if _, err := v.compileJQ(picks[name].JQ); err != nil && picks[name].JQ != "" {
			return err
		}
		if err := v.define(name); err != nil {
			return err
		}
	}
	return nil
}
