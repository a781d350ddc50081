package skill_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/skill"
	. "toolfit/internal/support/testkit"
)

const manifest = "name: p\nversion: 1.0.0\nplatform: sample\n"

// setUp writes a pack, a program and further files into a new folder, and returns options for a skill in its "out".
func setUp(t *testing.T, more map[string]string) (dir string, o skill.Options) {
	files := map[string]string{
		"pack/pack.yaml":   manifest,
		"pack/fields.json": `{"id": "a"}`,
		"program":          "a program",
	}
	maps.Copy(files, more)

	dir = Folder(t, files)
	return dir, skill.Options{
		Pack:   filepath.Join(dir, "pack"),
		Out:    filepath.Join(dir, "out"),
		Binary: filepath.Join(dir, "program"),
		Store:  review.Store(filepath.Join(dir, "state")),
	}
}

func TestWhereASkillMayBeWritten(t *testing.T) {
	for _, c := range []struct {
		name    string
		out     string
		present string // a file in the folder
		force   bool
		refusal string
	}{
		{name: "a new folder", out: "install-p"},
		{name: "capitals", out: "Install", refusal: "like install-p"},
		{name: "a long name", out: strings.Repeat("a", 65), refusal: "small letters"},
		{name: "an earlier skill", out: "out", present: skill.Rules, refusal: "add --force"},
		{name: "an earlier skill, with force", out: "out", present: skill.Rules, force: true},
		{name: "another's skill, with force", out: "out", present: "SKILL.md", force: true, refusal: "is not empty"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir, o := setUp(t, nil)
			o.Out = filepath.Join(dir, c.out)
			o.Force = c.force
			if c.present != "" {
				WriteFiles(t, o.Out, map[string]string{c.present: "old"})
			}

			err := skill.Write(o)
			if c.refusal != "" {
				Fails(t, err, c.refusal)
				return
			}
			Must(t, err)
			Contains(t, ReadFile(t, o.Out, "SKILL.md"), "name: "+c.out)
			Equal(t, "the program", ReadFile(t, o.Out, "scripts", "packctl"), "a program")
		})
	}
}

func TestInstructions(t *testing.T) {
	for _, c := range []struct{ name, manifest, want string }{
		{"no variables", "", "--target TARGET`. It only reads"},
		{
			"only variables that are neither secret nor have a default are asked for",
			"vars: {region: {}, key: {secret: true}, size: {default: big}}",
			"`--var NAME=VALUE` for region unless",
		},
		{"a description cannot end the front matter", `description: "one\n---\ntwo"`, `approves. one - two"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, o := setUp(t, map[string]string{"pack/pack.yaml": manifest + c.manifest})
			Must(t, skill.Write(o))
			Contains(t, ReadFile(t, o.Out, "SKILL.md"), c.want)
		})
	}
}

func TestRulesAskBeforeWritesAndGuardTheToken(t *testing.T) {
	dir, o := setUp(t, nil)
	o.Target = filepath.Join(dir, "live.yaml")
	Must(t, skill.Write(o))

	var rules struct{ Permissions map[string][]string }
	Must(t, json.Unmarshal([]byte(ReadFile(t, o.Out, skill.Rules)), &rules))
	list := func(name string) string { return strings.Join(rules.Permissions[name], " ") }

	Contains(t, list("allow"), "Bash(packctl discover *)", "/out/scripts/packctl show *)")
	Lacks(t, list("allow"), "packctl deploy", "packctl uninstall")
	Contains(t, list("ask"), "Bash(packctl deploy *)", "/out/scripts/packctl uninstall *)")
	Contains(t, list("deny"), "Read(/"+filepath.ToSlash(o.Target)+")", "Edit(/"+filepath.ToSlash(dir)+"/state/**)")
}

func TestTheCopyOfAPackHasItsPlatformAndNoTargetFile(t *testing.T) {
	_, platformText, err := platform.Source("sample", ".")
	Must(t, err)
	_, o := setUp(t, map[string]string{
		"own.yaml":       platformText,
		"pack/pack.yaml": strings.Replace(manifest, "sample", "../own.yaml", 1),
		"pack/live.yaml": "token: secret",
	})
	Must(t, skill.Write(o))

	copied, err := pack.Load(filepath.Join(o.Out, "pack"), pack.Options{})
	Must(t, err)
	Equal(t, "the count of objects", len(copied.Objects), 1)
	_, err = os.Stat(filepath.Join(o.Out, "pack", "live.yaml"))
	Equal(t, "the target file stayed behind", os.IsNotExist(err), true)
}
