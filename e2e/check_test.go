package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"toolfit/experiments"
	. "toolfit/internal/support/testkit"
)

func TestTheSchemaFitsTheExperiments(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var schema jsonschema.Schema
	Must(t, json.Unmarshal([]byte(u.run("toolfit schema").stdout), &schema))
	resolved, err := schema.Resolve(nil)
	Must(t, err)
	validate := func(text string) error {
		var value any
		data, err := yaml.YAMLToJSON([]byte(text))
		Must(t, err)
		Must(t, json.Unmarshal(data, &value))
		return resolved.Validate(value)
	}
	for _, name := range experiments.Names {
		u.run("toolfit init " + name + " --from " + name)
		text := ReadFile(t, u.dir, name, "experiment.yaml")
		Contains(t, text, "$schema=experiment.schema.json")
		Must(t, validate(text))
		Fails(t, validate(strings.Replace(text, "allow:", "alow:", 1)), "alow")
	}
	Must(t, validate(block.FindStringSubmatch(ReadFile(t, "../docs/experiments.md"))[3]))
}

const echoes = `solutions = {"cli": lambda agent, params: agent.shell("echo hello > note.txt").text}`

// wrapped is a recipe that starts the builtin loop with changes to its settings and its environment.
func wrapped(settings, env string) string {
	return `protocols = ["anthropic"]
tools = {"shell": {"kind": "shell", "arg": "command"}, "read": {"kind": "read", "arg": "path"}, "write": {"kind": "write", "arg": "path", "content": "content"}}
def launch(trial):
    return {"argv": [trial.toolfit, "__agent"], "stdin": json.encode(json.decode(json.encode(trial)) | {` + settings + `}), "env": {` + env + `}}
`
}

func TestCheckCatchesPlantedFaults(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	const cli = "  cli:\n    shell: {allow: [echo]}\n"
	for name, c := range map[string]struct {
		arms, task, flags string
		files             map[string]string
		want              []string
	}{
		"a tool list that restricts nothing": {arms: "  baseline: {}\n" + cli, flags: " --agent mine.star", files: map[string]string{"mine.star": wrapped(`"shell": True`, "")},
			want: []string{"baseline: the model is offered tools that the arm does not have: shell", "launch recipe of mine"}},
		"a scrub that does not apply": {arms: cli, flags: " --agent mine.star",
			files: map[string]string{"mine.star": wrapped("", `"KEY": "`+providerKey+`"`)},
			want:  []string{"the agent can read the provider's key ANTHROPIC_API_KEY", "launch recipe"}},
		"the controller's credential": {arms: cli + "    env: {TOKEN: \"${ADMIN_TOKEN}\"}\nworld: {url: \"http://127.0.0.1:1\", headers: {Authorization: \"Bearer ${ADMIN_TOKEN}\"}}",
			want: []string{"the agent can read the controller's credential ADMIN_TOKEN", "a credential of its own"}},
		"a mounted home":       {arms: cli + "    mounts: [\"~\"]", want: []string{"can read a file in your home folder", "mounts"}},
		"mounted answers":      {arms: cli + "    mounts: [tasks]", want: []string{"can read a file in the experiment's folder"}},
		"a check that is void": {arms: cli, files: map[string]string{"x/tasks/void.star": "prompt = 'Go.'\ndef check(ctx):\n    return True\n"}, want: []string{"void: doing nothing passes"}},
		"a missing program":    {arms: "  cli: {shell: {allow: [no-such-program]}}", want: []string{"no-such-program is not installed"}},
		"a wrong solution":     {arms: cli, task: `solutions = {"cli": lambda agent, params: agent.read("nothing").text}`, want: []string{"the solution failed: there is no note", "last call to fail was read"}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "ANTHROPIC_API_KEY="+providerKey, "ADMIN_TOKEN=dummy-admin-token")
			if c.task == "" {
				c.task = echoes
			}
			u.write(note(c.arms, c.task))
			u.write(c.files)
			o := u.exits(1, "toolfit check x"+c.flags)
			Contains(t, o.stdout, c.want...)
			Lacks(t, o.all(), providerKey, "dummy-admin-token")
		})
	}
}

func TestCheckCatchesATokenWithTheWrongScope(t *testing.T) {
	t.Parallel()
	needGh(t)
	u := newUser(t)
	u.run("toolfit init x --from github")
	Contains(t, u.run("toolfit check x --arm skill --task issue_create").stdout, "0 faults, 0 warnings")
	u.write(map[string]string{
		"x/tasks/issue_create.star": strings.ReplaceAll(ReadFile(t, u.path("x/tasks/issue_create.star")), "WRITE", "READ"),
		"x/skills/gh/more.md":       "```sh\ngh api repos/O/R/readme --jq .content | base64 -d\n```\n"})
	Contains(t, u.exits(1, "toolfit check x --arm skill --task issue_create").stdout,
		"refused POST /graphql to the agent's credential", "scope to write", "gh/more.md:2 shows a command outside the surface")
}

func TestAPaidRunSpendsNothingOnALeakingArm(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	p := new(provider)
	u := p.start(t)
	u.write(note("  cli: {shell: {allow: [echo]}, env: {KEY: \"${ANTHROPIC_API_KEY}\"}}\n  other: {}", ""))
	Contains(t, u.exits(1, paid+"builtin").stderr, "can read the provider's key", "Nothing is spent")
	Equal(t, "requests", len(p.heard()), 0)
}
