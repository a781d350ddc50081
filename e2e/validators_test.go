package e2e

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"toolfit/internal/harness/record"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/packages"
	. "toolfit/internal/support/testkit"
)

// This file holds what we write against the validators of those who made the formats.

func filesNamed(t *testing.T, name string, dirs ...string) (paths []string) {
	for _, dir := range dirs {
		Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == name {
				path, err = filepath.Abs(path)
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}

const validateTranscripts = `
import sys
from harbor.utils.trajectory_validator import TrajectoryValidator
for path in sys.argv[1:]:
    validator = TrajectoryValidator()
    if not validator.validate(path):
        print(path, validator.get_errors())
`

const onePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

func TestHarborAcceptsOurTranscripts(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "npm")
	p := &provider{commands: []string{"echo hello > note.txt", "false"}}
	u := p.start(t)

	// Of Harbor's many dependencies, its validator needs only one.
	pydantic, err := packages.PyPI(t.Context(), "pydantic", "pydantic==2.14.0", packages.Options{})
	Must(t, err)
	harbor, err := cachedir.Folder("harbor-0.26.0", func(dir string) error {
		return u.command(Need(t, "uv")+" pip install --no-deps --python-version 3.12 harbor==0.26.0 --target", dir).Run()
	})
	Must(t, err)
	u.env = append(u.env, "PYTHONPATH="+harbor)
	faults := func(paths ...string) string {
		return u.run(pydantic.Python(), append([]string{"-c", validateTranscripts}, paths...)...).stdout
	}

	u.write(note(shellArm, `solutions = {"cli": lambda agent, params: agent.shell("echo hello > note.txt").text}`))
	u.write(map[string]string{
		"camera/experiment.yaml": "format: 1\narms: {mcp: {mcp: {camera: {command: node, args: [camera.js], env: {PICTURE: " + onePixel + "}}}}}",
		"camera/camera.js":       ReadFile(t, "testdata/camera.js"),
		"camera/tasks/t.yaml":    "prompt: Look.\nexpect: [{answer: {contains: seen}}]\nsolution: [{call: {tool: shoot}}, {say: seen}]",
	})
	u.run("toolfit run camera --out runs/images")
	u.run("toolfit run install --task install_small --out runs/install")
	u.run("toolfit run x --agent builtin --agent claude-code --agent codex --out runs/agents")
	const real = "toolfit run x --model claude-sonnet-4-6 --trials 1 --yes --out runs/"
	u.run(real + "real --agent builtin --agent claude-code")
	p.refuseFromNowOn(func(_ int, w http.ResponseWriter) bool {
		w.WriteHeader(http.StatusBadRequest)
		return true
	})
	u.exits(1, real+"refused")

	transcripts := filesNamed(t, record.TranscriptFile, u.path("runs"))
	Equal(t, "the transcripts", len(transcripts), 12)
	Equal(t, "the images", len(filesNamed(t, "image-1.png", u.path("runs"))), 1)
	Equal(t, "what Harbor finds", faults(transcripts...), "")

	u.write(map[string]string{"wrong.json": strings.Replace(ReadFile(t, transcripts[0]), `"source"`, `"sauce"`, 1)})
	Contains(t, faults("wrong.json"), "sauce")
}

func TestSkillsRefAcceptsOurSkills(t *testing.T) {
	t.Parallel()
	Slow(t)
	Need(t, "uv")
	Need(t, "node")
	reference, err := packages.PyPI(t.Context(), "skills-ref", "skills-ref==0.1.1", packages.Options{})
	Must(t, err)
	validate := reference.Bins["agentskills"] + " validate"

	u := newUser(t)
	pack, err := filepath.Abs("../examples/rabbitmq-orders")
	Must(t, err)
	u.run("packctl skill --out skills/install-orders", pack)
	u.run("toolfit init program --cli git")
	u.run("toolfit init server --env NOTES_TOKEN --mcp", "node "+notesServer(u))

	made := filesNamed(t, "SKILL.md", u.dir)
	Equal(t, "the skills that were made", len(made), 3)
	for _, path := range append(made, filesNamed(t, "SKILL.md", "../experiments", "../examples")...) {
		u.run(validate, filepath.Dir(path))
	}

	u.write(map[string]string{"wrong/SKILL.md": "---\nname: Other\ndescription: A skill.\n---\n"})
	u.exits(1, validate, "wrong")
}
