// Package agent knows agents only as launch recipes: Starlark files that say
// how to start a program with an arm's tools and nothing else, and what its tool
// calls mean. All that is measured comes from the gateway, never from an
// agent's own output.
package agent

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/script"
	"toolfit/internal/harness/surface"
	"toolfit/internal/model/protocols"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

//go:embed recipes/*.star
var recipes embed.FS

// Builtin is the name of our own loop.
const Builtin = record.BuiltinAgent

// A Recipe is one agent.
type Recipe struct {
	Name        string
	Fingerprint string   // empty for our own loop, which toolfit's version stands for
	Protocols   []string // the first is the default
	NPM         string   // the pinned package that holds the program, or
	Program     string   // a program of the user's
	Dialect     surface.Dialect
	SkillsDir   string
	Guards      bool // it asks before each call, so an arm can be enforced
	Defers      bool // it loads MCP schemas on demand, whatever the arm says

	file           *script.File
	launch         *starlark.Function
	models, notes  *starlark.Function // may be nil
	calls, results map[string]*starlark.Function
}

// Names returns the agents that are built in.
func Names() (names []string) {
	entries, _ := recipes.ReadDir("recipes")
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".star"))
	}
	return names
}

// splitVersion takes a version off the name of a built-in agent.
func splitVersion(name string) (agent, version string) {
	agent, version, _ = strings.Cut(name, "@")
	if !slices.Contains(Names(), agent) || version == "" {
		return name, ""
	}
	return agent, version
}

// Load returns a built-in agent, whose name may be followed by @VERSION, or the one in a .star file.
func Load(name string) (*Recipe, error) {
	name, version := splitVersion(name)
	file, err := readFile(name)
	if err != nil {
		return nil, err
	}

	r := &Recipe{
		Name:      strings.TrimSuffix(filepath.Base(file.Path), filepath.Ext(file.Path)),
		SkillsDir: "~/.agents/skills",
		Dialect:   surface.Dialect{MCPPrefix: "mcp__{server}__"},
		file:      file,
	}
	if name != Builtin {
		r.Fingerprint = fingerprint.Of(file.Sources)
	}

	if err := r.readSettings(); err != nil {
		return nil, err
	}
	if err := r.readFunctions(); err != nil {
		return nil, err
	}
	if err := r.validate(); err != nil {
		return nil, err
	}
	return r, r.pin(version)
}

// pin puts another version in place of the recipe's, unless it is "".
func (r *Recipe) pin(version string) error {
	if version == "" {
		return nil
	}
	usual, isPackage := experiment.ParseNPM(r.NPM)
	if !isPackage {
		return usererror.Errorf("the agent %s is a part of toolfit, and has no versions to pick from", r.Name)
	}

	r.NPM = usual.Name + "@" + version
	if _, pinned := experiment.ParseNPM(r.NPM); !pinned {
		return usererror.Errorf("name one exact version, like --agent %s@%s", r.Name, usual.Version)
	}
	return nil
}

// Source returns a name for Load that means the same recipe from any folder.
func Source(name string) string {
	if agent, _ := splitVersion(name); slices.Contains(Names(), agent) {
		return name
	}
	path, _ := filepath.Abs(name)
	return path
}

func readFile(name string) (*script.File, error) {
	if text, err := fs.ReadFile(recipes, "recipes/"+name+".star"); err == nil {
		return script.Parse(name+".star", string(text), nil)
	}
	if strings.HasSuffix(strings.ToLower(name), ".star") {
		return script.Load(name, nil)
	}
	return nil, usererror.Errorf("unknown agent %q; %s (or give the path of a recipe, NAME.star)", name, suggest.Clause(name, Names()))
}

func (r *Recipe) readSettings() error {
	settings := []struct {
		name string
		into any
	}{
		{"protocols", &r.Protocols},
		{"npm", &r.NPM},
		{"program", &r.Program},
		{"tools", &r.Dialect.Tools},
		{"mcp_prefix", &r.Dialect.MCPPrefix},
		{"reads_by_shell", &r.Dialect.ReadsByShell},
		{"skills_dir", &r.SkillsDir},
		{"guards", &r.Guards},
		{"defers", &r.Defers},
	}

	known := []string{"launch", "calls", "results", "models_command", "agent_notes"}
	for _, setting := range settings {
		known = append(known, setting.name)
	}
	if err := r.file.Only(known...); err != nil {
		return err
	}

	for _, setting := range settings {
		if err := r.file.Get(setting.name, setting.into); err != nil {
			return err
		}
	}
	return nil
}

func (r *Recipe) readFunctions() (err error) {
	if r.launch, err = r.file.Function("launch", "trial"); err != nil {
		return err
	}
	if r.models, err = r.file.Function("models_command", "trial"); err != nil {
		return err
	}
	if r.notes, err = r.file.Function("agent_notes", "trial", "stderr"); err != nil {
		return err
	}
	if r.calls, err = r.file.Functions("calls"); err != nil {
		return err
	}
	r.results, err = r.file.Functions("results")
	return err
}

func (r *Recipe) validate() error {
	known := protocols.Names()
	if len(r.Protocols) == 0 {
		return r.file.Errorf("protocols", "say what the agent speaks, like: protocols = [%q]", known[0])
	}
	for _, name := range r.Protocols {
		if !slices.Contains(known, name) {
			return r.file.Errorf("protocols", "unknown protocol %q; %s", name, suggest.Clause(name, known))
		}
	}

	for _, meaning := range r.Dialect.Tools {
		if !slices.Contains(surface.Kinds, meaning.Kind) {
			return r.file.Errorf("tools", "unknown kind %q; %s", meaning.Kind, suggest.Clause(meaning.Kind, surface.Kinds))
		}
		if meaning.Arg == "" && (meaning.Kind == surface.KindShell || meaning.Kind == surface.KindSkill) {
			return r.file.Errorf("tools", `a tool of the kind %s needs "arg", the name of the argument to judge`, meaning.Kind)
		}
	}

	if _, pinned := experiment.ParseNPM(r.NPM); r.NPM != "" && !pinned {
		return r.file.Errorf("npm", "pin %q to one version, like name@1.2.3", r.NPM)
	}
	if r.launch == nil {
		return r.file.Errorf("launch", "the recipe has no launch; add: def launch(trial)")
	}
	return nil
}

// A Trial is what a recipe is told. Paths are as the agent will see them.
type Trial struct {
	Prompt   string `json:"prompt"`
	Model    string `json:"model"`
	Protocol string `json:"protocol"`
	URL      string `json:"url"` // the gateway's
	Key      string `json:"key"`
	Work     string `json:"work"`
	Home     string `json:"home"`
	Toolfit  string `json:"toolfit"` // this executable
	Program  string `json:"program"`
	Modules  string `json:"modules"` // the node_modules folder that holds the recipe's package
	OS       string `json:"os"`
	Arch     string `json:"arch"`
	Version  string `json:"version"` // the agent's
	Models   string `json:"models"`  // what the recipe's models_command has printed

	Shell      bool                       `json:"shell"`
	Skills     []skillfile.Skill          `json:"skills"`
	Servers    map[string]mcpconfig.Entry `json:"servers"`
	ToolSearch bool                       `json:"tool_search"`
	Guard      []string                   `json:"guard"` // a command that judges a call; nil unless the arm is enforced
}

func (t Trial) value() starlark.Value {
	fields := starlark.StringDict{}
	for key, value := range script.Value(t).(*starlark.Dict).Entries() {
		fields[script.Text(key)] = value
	}
	return script.Struct("trial", fields)
}

// A Launch is how to start an agent.
type Launch struct {
	Argv  []string          `json:"argv"`
	Env   map[string]string `json:"env"`
	Files map[string]any    `json:"files"`
	Stdin string            `json:"stdin"`
}

// Launch asks the recipe how to start its agent for a trial.
func (r *Recipe) Launch(ctx context.Context, t Trial) (launch Launch, err error) {
	returned, err := script.Call(ctx, r.launch, t.value())
	if err != nil {
		return launch, err
	}

	if err := script.Decode("what launch returns", returned, &launch); err != nil {
		return launch, r.file.Errorf("launch", "%v", err)
	}
	if len(launch.Argv) == 0 {
		return launch, r.file.Errorf("launch", `launch returned no "argv"`)
	}
	return launch, nil
}

// call returns the tool and arguments for a kind of call: the recipe's own way
// if it has one, or else what its list of tools implies.
func (r *Recipe) call(ctx context.Context, kind string, values ...any) (tool string, arguments []byte, err error) {
	if own := r.calls[kind]; own != nil {
		args := slices.Collect(starlark.Elements(script.Value(values).(*starlark.List)))
		returned, err := script.Call(ctx, own, args...)
		if err != nil {
			return "", nil, err
		}
		pair, err := script.JSON(returned)
		return gjson.GetBytes(pair, "0").Str, []byte(gjson.GetBytes(pair, "1").Raw), err
	}

	tool, meaning := r.Dialect.Find(kind)
	if tool == "" {
		return "", nil, fmt.Errorf("the agent %s has no tool of the kind %s", r.Name, kind)
	}
	named := map[string]any{meaning.Arg: values[0]}
	if kind == surface.KindWrite {
		named[meaning.Content] = values[1]
	}
	arguments, err = script.JSON(script.Value(named))
	return tool, arguments, err
}

// Dir returns the folder that the recipe's relative paths start at.
func (r *Recipe) Dir() string {
	dir, _ := filepath.Abs(filepath.Dir(r.file.Path))
	return dir
}
