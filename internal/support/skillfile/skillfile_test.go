package skillfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestFrontMatterThatAgentsTakeThoughItIsNotYAML(t *testing.T) {
	for head, want := range map[string]string{
		"description: Keeps notes.\n":                                         "Keeps notes.",
		"description: Use it for: lists\n  and memos.\nlicense: MIT\n":        "Use it for: lists and memos.",
		"description: \"Quoted: yes\"\nargument-hint: [title] [--draft]\n":    "Quoted: yes",
		"argument-hint: [a] [b]\ndescription: >\n  Folded\n\n  text.\nx: 1\n": "Folded\ntext.",
	} {
		skill, err := Read(Folder(t, map[string]string{Name: "---\nname: notes\n" + head + "---\nBody."}))
		Must(t, err)
		Equal(t, head, skill.Name+": "+skill.Description, "notes: "+want)
	}

	_, err := Read(Folder(t, map[string]string{Name: "---\nname: a: b\n---\n"}))
	Fails(t, err, "SKILL.md:1", "a name and a description")
}

func TestSkillsAreFoundByWhateverLinks(t *testing.T) {
	dir := Folder(t, map[string]string{
		"store/a/SKILL.md": "", "store/text.md": "", "skills/b/keep": "",
		"skills/subject/c/SKILL.md": "", "skills/subject/c/inner/SKILL.md": "", "skills/node_modules/d/SKILL.md": "",
	})
	for link, target := range map[string]string{"a": "../store/a", "b/SKILL.md": "../../store/text.md", "gone": "nowhere", "loop": "."} {
		Must(t, os.Symlink(target, filepath.Join(dir, "skills", link)))
	}

	t.Chdir(filepath.Join(dir, "skills"))
	Equal(t, "the skills", strings.Join(Find("."), " "), "a b gone subject/c")
}
