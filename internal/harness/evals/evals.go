// Package evals reads the files in which skill authors keep their tests, as those
// authors write them: evals/evals.json, and sets of queries that should or should not trigger the skill.
package evals

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// Dir is where in a skill they are. It holds the answers, so an agent must not see it.
const Dir = "evals"

// A Set is one file.
type Set struct {
	Path  string
	Name  string // like pdf/evals.json
	Skill string
	Cases []Case
	// Skipped says why each of the other cases cannot be run.
	Skipped []error
}

// A Case is one prompt, with what a judge must find true of the result, or with whether it should trigger the skill.
type Case struct {
	Name          string // as a task's
	Line          int
	Prompt        string
	Statements    []string
	ShouldTrigger *bool

	Inputs []string          // files and folders, as they are named in the work folder
	Files  map[string][]byte // all that they hold
}

// Find returns the sets in a skill's folder of evals. Other files there, such as results, are passed over.
func Find(skillDir string) (sets []*Set, err error) {
	entries, _ := os.ReadDir(filepath.Join(skillDir, Dir))
	for _, entry := range entries {
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".json") {
			continue
		}

		set, err := Read(filepath.Join(skillDir, Dir, entry.Name()))
		switch {
		case err == nil:
			sets = append(sets, set)
		case usualName.MatchString(entry.Name()):
			return nil, err
		}
	}
	return sets, nil
}

// usualName is that of a file which is meant as a set, so that a mistake in it is worth telling.
var usualName = lazyregexp.New(`(?i)^(evals|triggers?([-_](evals?|queries|set))?)\.json$`)

// Read reads a set.
func Read(path string) (*Set, error) {
	text, err := textfile.Read(path, textfile.SourceLimit)
	if err != nil {
		return nil, err
	}
	top, err := parse(path, text)
	if err != nil {
		return nil, err
	}

	set := &Set{Path: path, Skill: skillOf(path, top)}
	set.Name = set.Skill + "/" + filepath.Base(path)
	for _, written := range casesIn(top) {
		line := 1 + strings.Count(text[:max(0, strings.Index(text, written.Raw))], "\n")
		c, err := set.readCase(written, line)
		if err != nil {
			set.Skipped = append(set.Skipped, usererror.At(path, line, "this case is left out, since %v", err))
			continue
		}
		set.Cases = append(set.Cases, c)
	}

	if len(set.Cases) == 0 {
		return nil, cmp.Or(errors.Join(set.Skipped...), usererror.At(path, 1,
			`there is no case here; an eval has a "prompt" and "expectations", and a trigger set has a "query" and "should_trigger"`))
	}
	return set, nil
}

func parse(path, text string) (gjson.Result, error) {
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal([]byte(text), new(json.RawMessage)), &syntax) {
		return gjson.Parse(text), nil
	}

	// The first parser has refused what is nested too deeply for the second.
	const maxBrackets = 100_000
	if strings.Count(text, "[")+strings.Count(text, "{") < maxBrackets {
		if plain, err := hujson.Standardize([]byte(text + "\n")); err == nil && json.Valid(plain) {
			return gjson.ParseBytes(plain), nil
		}
	}
	line := 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
	return gjson.Result{}, usererror.At(path, line, "this is not JSON (%v); look for a missing comma, quote or bracket", syntax)
}

// skillOf prefers the skill that the file lies in, since the name in the file is often out of date.
func skillOf(path string, top gjson.Result) string {
	dir := filepath.Dir(path)
	for _, candidate := range []string{dir, filepath.Dir(dir)} {
		if skill, err := skillfile.Read(candidate); err == nil {
			return skill.Name
		}
	}
	return cmp.Or(top.Get("skill_name").Str, top.Get("skill").Str, "skill")
}

// casesIn returns the items of a list that has prompts, or of each such list in an object.
func casesIn(top gjson.Result) (cases []gjson.Result) {
	lists := []gjson.Result{top}
	if top.IsObject() {
		lists = top.Get("@values").Array()
	}

	for _, list := range lists {
		if list.IsArray() && slices.ContainsFunc(list.Array(), hasPrompt) {
			cases = append(cases, list.Array()...)
		}
	}
	return cases
}

func hasPrompt(c gjson.Result) bool { return firstText(c, promptKeys) != "" }

// These are the keys that authors use for one thing.
var (
	promptKeys    = []string{"prompt", "query", "task"}
	listKeys      = []string{"expectations", "assertions", "expected_behavior"}
	statementKeys = []string{"text", "description", "check", "assertion", "name"}
)

func firstText(object gjson.Result, keys []string) string {
	for _, key := range keys {
		if text := strings.TrimSpace(object.Get(key).Str); text != "" {
			return text
		}
	}
	return ""
}

func (s *Set) readCase(written gjson.Result, line int) (Case, error) {
	c := Case{Line: line, Prompt: firstText(written, promptKeys), Statements: statementsOf(written)}
	id := written.Get("id").String()
	if c.Prompt == "" {
		return c, errors.New("it has no prompt")
	}

	// A case that has statements is judged by those, whatever it says of triggering.
	if should := written.Get("should_trigger"); should.IsBool() && c.Statements == nil {
		c.ShouldTrigger = new(should.Bool())
		id = "trigger-" + cmp.Or(id, s.nextNumber())
	}
	if expected := strings.TrimSpace(written.Get("expected_output").Str); c.Statements == nil && expected != "" {
		c.Statements = []string{"The result is as this describes it: " + expected}
	}
	if c.Statements == nil && c.ShouldTrigger == nil {
		return c, errors.New("it has no expectations, assertions, expected_output or should_trigger")
	}

	c.Name = s.Skill + "-" + strings.Trim(notInName.ReplaceAllString(cmp.Or(id, s.nextNumber()), "-"), "-")
	for _, name := range written.Get("files").Array() {
		if err := c.addInput(s.Path, name); err != nil {
			return c, err
		}
	}
	return c, nil
}

var notInName = lazyregexp.New(`[^\p{L}\p{N}_.-]+`)

func (s *Set) nextNumber() string { return fmt.Sprint(len(s.Cases) + len(s.Skipped) + 1) }

func statementsOf(written gjson.Result) (statements []string) {
	for _, key := range listKeys {
		for _, item := range written.Get(key).Array() {
			statement := strings.TrimSpace(item.Str)
			if item.IsObject() {
				statement = cmp.Or(firstText(item, statementKeys), item.Get("@ugly").Raw)
			}
			if statement != "" && !slices.Contains(statements, statement) {
				statements = append(statements, statement)
			}
		}
	}
	return statements
}

// addInput takes a file with its content, or a path. Authors start that at the skill, at the set's own folder or above the skill.
func (c *Case) addInput(setPath string, written gjson.Result) error {
	name := filepath.Clean(cmp.Or(written.Str, firstText(written, []string{"path", "name"})))
	if !filepath.IsLocal(name) || name == "." {
		return fmt.Errorf("its file %s is not in the skill", written.Raw)
	}
	if c.Files == nil {
		c.Files = map[string][]byte{}
	}
	c.Inputs = append(c.Inputs, name)
	if content := written.Get("content"); content.Exists() {
		c.Files[name] = []byte(content.String())
		return nil
	}

	own, _ := filepath.Abs(filepath.Dir(setPath))
	skill := filepath.Dir(own)
	_, afterSkillsName, _ := strings.Cut(name, "/")
	for _, place := range []struct{ dir, name string }{{skill, name}, {own, name}, {skill, afterSkillsName}} {
		if _, err := os.Stat(filepath.Join(place.dir, place.name)); err == nil && place.name != "" {
			return c.copyFrom(place.dir, place.name, name)
		}
	}
	return fmt.Errorf("its file %s is missing", name)
}

// copyFrom follows no link out of the folder, since the set may be a stranger's.
func (c *Case) copyFrom(dir, from, to string) error {
	const maxInput = 256 << 20

	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	var size int64
	return fs.WalkDir(root.FS(), from, func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := root.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		if size += info.Size(); size > maxInput {
			return fmt.Errorf("%s is over the limit of %d MB", to, maxInput>>20)
		}
		c.Files[to+strings.TrimPrefix(name, from)], err = root.ReadFile(name)
		return err
	})
}
