package experiment

import (
	"encoding/json"
	"time"

	"toolfit/internal/harness/surface"
	"toolfit/internal/support/duration"
	"toolfit/internal/support/yamlfile"
)

// Format is the version of experiment.yaml.
const Format = 1

// Settings is experiment.yaml. The jsonschema tags are what editors show.
type Settings struct {
	Format      int                 `json:"format" jsonschema:"The version of this file's format: 1."`
	Description string              `json:"description,omitempty" jsonschema:"What the experiment compares."`
	World       World               `json:"world,omitzero" jsonschema:"The service that the tasks act on."`
	Timeout     Duration            `json:"timeout,omitempty" jsonschema:"A trial's time budget, like 90s or 5m. The default is 240s, or 20m for a local model."`
	TokenCap    int64               `json:"token_cap,omitempty" jsonschema:"A trial is stopped once it has used this many tokens. The default is 2000000."`
	RequestCap  int                 `json:"request_cap,omitempty" jsonschema:"A real model is stopped once it has made this many requests. The default is 1000."`
	RepeatCap   int                 `json:"repeat_cap,omitempty" jsonschema:"A real model is stopped after this many replies in a row that repeat earlier calls and get the same results. The default is 15."`
	MemoryCapMB int64               `json:"memory_cap_mb,omitempty" jsonschema:"A trial is stopped once its programs hold this many megabytes. The default is 4096."`
	ProcessCap  int64               `json:"process_cap,omitempty" jsonschema:"A trial is stopped once it runs this many processes at once. The default is 512."`
	DiskCapMB   int64               `json:"disk_cap_mb,omitempty" jsonschema:"A trial is stopped once it has written this many megabytes. The default is 4096."`
	Programs    map[string]Program  `json:"programs,omitempty" jsonschema:"Other names of the programs that arms use, and how to install them."`
	Variables   map[string]Borrowed `json:"variables,omitempty" jsonschema:"Where to read a credential that is not in the environment."`
	Agents      yamlfile.Strings    `json:"agents,omitempty" jsonschema:"The agents that a run uses unless --agent is given: names, or paths of recipes."`
	Models      []Model             `json:"models,omitempty" jsonschema:"The models that a run uses unless --model is given. Each agent drives each model that it can."`
	Judge       string              `json:"judge,omitempty" jsonschema:"The model that grades prose, where a task names none."`
	Evals       yamlfile.Strings    `json:"evals,omitempty" jsonschema:"Skills whose evals and trigger sets are tasks too, or such files."`
	Arms        map[string]*Arm     `json:"arms" jsonschema:"The surfaces to compare, by name."`
}

// The kinds of World that mean something to this package. The registry of worlds has the rest.
const (
	WorldNone    = "none"
	WorldSite    = "site"
	WorldCommand = "command"
	WorldURL     = "url"
)

// A World is a name, a command or a URL.
type World struct {
	Kind    string            `json:"-"`
	Command []string          `json:"command,omitempty" jsonschema:"A program and its arguments, started for each trial. It must listen on 127.0.0.1 at ${world.port}."`
	Env     map[string]string `json:"env,omitempty" jsonschema:"Further variables for the command."`
	Ready   string            `json:"ready,omitempty" jsonschema:"A path that answers with a status below 400 once the service is ready."`
	URL     string            `json:"url,omitempty" jsonschema:"A service that is already running. All trials share it."`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"Headers for the requests of setup and check. No arm sees them."`
}

// UnmarshalYAML accepts a name or keys.
func (w *World) UnmarshalYAML(decode func(any) error) error {
	if decode(&w.Kind) == nil {
		return nil
	}
	type keys World
	return decode((*keys)(w))
}

// A Duration is written like 90s, or as seconds.
type Duration string

// UnmarshalYAML accepts text or a number.
func (d *Duration) UnmarshalYAML(decode func(any) error) error { return decode((*string)(d)) }

// Value returns a Duration that has been validated, or 0 for an empty one.
func (d Duration) Value() time.Duration {
	value, _ := duration.Parse(string(d))
	return value
}

// A Program says how to find or get one.
type Program struct {
	Any     []string `json:"any,omitempty" jsonschema:"Names or paths to try, in order."`
	Install string   `json:"install,omitempty" jsonschema:"What to tell someone who lacks it."`
}

// An Arm is one surface.
type Arm struct {
	Name string `json:"-"`

	NPM            yamlfile.Strings   `json:"npm,omitempty" jsonschema:"Packages to install on first use, each as name@version. Their programs can be named in shell and mcp."`
	PyPI           yamlfile.Strings   `json:"pypi,omitempty" jsonschema:"Python packages to install with uv on first use, each as name==version. Their programs can be named in shell and mcp."`
	InstallScripts bool               `json:"install_scripts,omitempty" jsonschema:"Let the packages run their install scripts, or be built from source, outside the sandbox."`
	Skill          yamlfile.Strings   `json:"skill,omitempty" jsonschema:"Agent Skills folders, or folders of them."`
	Shell          *surface.Shell     `json:"shell,omitempty" jsonschema:"Gives the model a shell, and says what is inside the surface there."`
	MCP            map[string]*Server `json:"mcp,omitempty" jsonschema:"MCP servers by name, as in .mcp.json."`
	ToolSearch     bool               `json:"tool_search,omitempty" jsonschema:"Load MCP schemas on demand, not into every request."`
	Enforce        *bool              `json:"enforce,omitempty" jsonschema:"Refuse a call outside the surface before it runs."`
	Env            map[string]string  `json:"env,omitempty" jsonschema:"Variables for the agent and its shell. The model can read them."`
	Files          map[string]any     `json:"files,omitempty" jsonschema:"Files to put into the work folder, or under ~/ into the home folder. Keys with values are written as JSON."`
	Secrets        yamlfile.Strings   `json:"secrets,omitempty" jsonschema:"Files that the model must not read."`
	Mounts         yamlfile.Strings   `json:"mounts,omitempty" jsonschema:"Further files and folders to show in the sandbox, read-only."`
	Network        bool               `json:"network,omitempty" jsonschema:"Open the whole network to this arm."`
	MaxTrials      *int               `json:"max_trials,omitempty" jsonschema:"Run at most this many trials of each task; 0 for no cap. The default is 2 for an arm named baseline."`
	Optional       bool               `json:"optional,omitempty" jsonschema:"Skip this arm, and go on, where one of its programs is not installed."`
	Solution       string             `json:"solution,omitempty" jsonschema:"Play another arm's reference solutions where a task has none for this one."`
}

// FileText returns what an entry of Files is written as.
func FileText(content any) string {
	if text, ok := content.(string); ok {
		return text
	}
	data, _ := json.MarshalIndent(content, "", "  ")
	return string(data) + "\n"
}
