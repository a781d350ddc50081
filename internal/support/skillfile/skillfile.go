// Package skillfile reads Agent Skills as leniently as agents load them.
package skillfile

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"toolfit/internal/support/display"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// Name is that of the file that makes a folder a skill.
const Name = "SKILL.md"

// A Skill is an Agent Skills folder.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Dir         string `json:"dir"`

	Body string `json:"-"`
	// ByHandOnly is set if the model is not told of the skill, so that only the user can start it.
	ByHandOnly bool `json:"-"`

	// What is wrong with the front matter, though Claude Code loads the skill:
	NotYAML       bool `json:"-"`
	NoDescription bool `json:"-"` // the body's first line stands in
}

// Read reads the skill in a folder.
func Read(dir string) (*Skill, error) {
	const maxStandIn = 100 // as Claude Code has it

	path := filepath.Join(dir, Name)
	text, err := textfile.Read(path, textfile.SourceLimit)
	if err != nil {
		return nil, err
	}

	head, body := split(text)
	s := &Skill{
		Name:        nameOf(frontValue(head, "name"), dir),
		Description: frontValue(head, "description"),
		Dir:         dir,
		Body:        body,
		ByHandOnly:  frontValue(head, "disable-model-invocation") == "true",
		NotYAML:     !decodes(head, new(map[string]any)),
	}
	if s.Description == "" {
		first, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
		s.Description = display.Clip(strings.TrimLeft(first, "# "), maxStandIn)
		s.NoDescription = true
	}

	if s.Description == "" {
		return nil, usererror.At(path, 1, "a skill starts with a name and a description, between two lines of ---")
	}
	return s, nil
}

const maxName = 64

var (
	plainName = lazyregexp.New(`^[A-Za-z0-9][\w.+-]*$`)
	notPlain  = lazyregexp.New(`[^\w.+-]+`)
)

// nameOf returns one that can be a folder's. A title such as "PDF Tools" gives way to the folder's own name.
func nameOf(written, dir string) string {
	if plainName.MatchString(written) && len(written) <= maxName {
		return written
	}

	absolute, _ := filepath.Abs(dir)
	name := strings.TrimLeft(notPlain.ReplaceAllString(filepath.Base(absolute), "-"), "._+-")
	return cmp.Or(name[:min(len(name), maxName)], "skill")
}

func decodes(text string, into any) bool {
	// The parser's memory grows with the square of the depth, and no front matter is near this.
	const maxBrackets = 1000
	return strings.Count(text, "[")+strings.Count(text, "{") < maxBrackets && yaml.Unmarshal([]byte(text), into) == nil
}

// frontValue returns a text of a skill's front matter, or "". Agents load skills whose front matter is not
// YAML, as with an unquoted colon. There each key is read on its own and, failing that, as it is written.
func frontValue(head, key string) string {
	entry := regexp.MustCompile(`(?m)^` + key + `:.*(\n([ \t].*)?$)*`).FindString(head)
	for _, text := range []string{head, entry} {
		var front struct {
			Name, Description string
			ByHandOnly        string `yaml:"disable-model-invocation"`
		}
		if decodes(text, &front) {
			values := map[string]string{"name": front.Name, "description": front.Description, "disable-model-invocation": front.ByHandOnly}
			return strings.TrimSpace(values[key])
		}
	}
	return display.Squeeze(strings.TrimPrefix(entry, key+":"))
}

// split parts a SKILL.md into its front matter and its body.
func split(text string) (head, body string) {
	isRule := func(line string) bool { return strings.TrimSpace(line) == "---" }

	lines := strings.SplitAfter(strings.TrimLeft(text, " \n"), "\n")
	if !isRule(lines[0]) {
		return "", text
	}

	rest := lines[1:]
	end := slices.IndexFunc(rest, isRule)
	if end < 0 {
		return "", text
	}
	return strings.Join(rest[:end], ""), strings.TrimSpace(strings.Join(rest[end+1:], ""))
}

// Find returns a folder if it is meant as a skill, and else those below it that are, by whatever links.
// Among them are links that lead nowhere and folders whose file has the wrong letter case, which Read refuses.
func Find(dir string) []string {
	// Collections keep skills in folders by subject, and plugins under "plugins/NAME/skills".
	const maxDepth = 4
	return find(dir, maxDepth, map[string]bool{})
}

func find(dir string, depth int, seen map[string]bool) (found []string) {
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return []string{dir}
	}
	entries, _ := os.ReadDir(dir)
	if seen[real] {
		return nil
	}
	seen[real] = true

	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), Name) }) {
		return []string{dir}
	}
	for _, entry := range entries {
		mayBeFolder := entry.IsDir() || entry.Type()&os.ModeSymlink != 0
		if mayBeFolder && depth > 0 && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" {
			found = append(found, find(filepath.Join(dir, entry.Name()), depth-1, seen)...)
		}
	}
	return found
}

// Text returns a SKILL.md.
func Text(name, description, body string) string {
	head, _ := yaml.Marshal(yaml.MapSlice{{Key: "name", Value: name}, {Key: "description", Value: description}}) // texts always encode
	return "---\n" + string(head) + "---\n\n" + strings.TrimSpace(body) + "\n"
}

// DirOf takes a skill's folder or its SKILL.md, and returns the folder.
func DirOf(path string) string { return strings.TrimSuffix(path, "/"+Name) }
