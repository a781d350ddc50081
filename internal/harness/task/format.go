package task

import (
	"toolfit/internal/support/yamlfile"
)

// Format is the version of a task in YAML, and of a recorded solution.
const Format = 1

// A File is a task in YAML. The jsonschema tags are what editors show.
type File struct {
	Format      int    `json:"format,omitempty" jsonschema:"The version of this file's format. The default is 1."`
	Description string `json:"description,omitempty" jsonschema:"What the task is for. The model does not see it."`

	Prompt string           `json:"prompt" jsonschema:"What the agent is asked. {name} stands for a parameter."`
	Params map[string]Param `json:"params,omitempty" jsonschema:"Values that are drawn from the trial's seed, by name."`
	Files  Files            `json:"files,omitempty" jsonschema:"Files for the work folder by path, or a folder beside this file to copy."`
	Setup  []SetupStep      `json:"setup,omitempty" jsonschema:"What the controller does before the agent starts."`
	Expect []Expectation    `json:"expect" jsonschema:"What must hold once the agent has ended. Each item names one source."`

	Solution  []SolutionStep            `json:"solution,omitempty" jsonschema:"Calls that play the model, on any arm that can make them."`
	Solutions map[string][]SolutionStep `json:"solutions,omitempty" jsonschema:"Calls that play the model, by arm."`

	Arms     yamlfile.Strings   `json:"arms,omitempty" jsonschema:"Run only on these arms."`
	OptIn    bool               `json:"opt_in,omitempty" jsonschema:"Run only when --task names it."`
	Timeout  Scalar             `json:"timeout,omitempty" jsonschema:"A trial's time budget, like 90s."`
	Vars     map[string]string  `json:"vars,omitempty" jsonschema:"Values for ${task.NAME} in experiment.yaml."`
	Variants map[string]Variant `json:"variants,omitempty" jsonschema:"Other wordings, by name."`
}

// A Scalar is a text that may be written as a number or a flag. It keeps its spelling.
type Scalar string

// A Param is drawn in one of these ways, or is written as a plain value, in which {name} is filled in.
type Param struct {
	Hex    int    `json:"hex,omitempty" jsonschema:"So many random hexadecimal digits."`
	Int    []int  `json:"int,omitempty" jsonschema:"A whole number from the first to the second."`
	Choice []any  `json:"choice,omitempty" jsonschema:"One of these."`
	World  string `json:"world,omitempty" jsonschema:"A variable of the world, such as url."`

	plain any
}

// UnmarshalYAML accepts a plain value or keys.
func (p *Param) UnmarshalYAML(decode func(any) error) error {
	var written any
	if err := decode(&written); err != nil {
		return err
	}
	if _, hasKeys := written.(map[string]any); !hasKeys {
		p.plain = written
		return nil
	}

	type keys Param
	return decode((*keys)(p))
}

// Files are texts by path. A folder's name stands under the path "".
type Files map[string]string

// UnmarshalYAML accepts a folder's name or keys.
func (f *Files) UnmarshalYAML(decode func(any) error) error {
	var folder string
	if decode(&folder) == nil {
		*f = Files{"": folder}
		return nil
	}
	return decode((*map[string]string)(f))
}

// A ToolCall is a call of one of a server's tools.
type ToolCall struct {
	Tool string         `json:"tool" jsonschema:"The tool's name, or server/tool."`
	Args map[string]any `json:"args,omitempty" jsonschema:"Its arguments."`
}

// A Command is a program that the controller runs in the work folder.
type Command struct {
	Run     yamlfile.Strings `json:"run" jsonschema:"The program and its arguments. No shell is involved."`
	Sandbox *bool            `json:"sandbox,omitempty" jsonschema:"With false, it runs with your rights and your variables."`
}

// A Request is one that the controller sends to the world.
type Request struct {
	Path    string            `json:"path" jsonschema:"The path, from the world's address."`
	Method  string            `json:"method,omitempty" jsonschema:"The default is GET, or POST with json or a body."`
	JSON    any               `json:"json,omitempty" jsonschema:"A body, sent as JSON."`
	Body    string            `json:"body,omitempty" jsonschema:"A body, sent as it is."`
	Headers map[string]string `json:"headers,omitempty"`
}

// A Pick takes a value out of a result. With neither key it takes the whole text.
type Pick struct {
	JQ   string `json:"jq,omitempty" jsonschema:"A jq program, for a result that is JSON."`
	Find string `json:"find,omitempty" jsonschema:"A regular expression. The value is its group, or else its match."`
}

// A SetupStep has one of Call, Command and HTTP.
type SetupStep struct {
	Call    *ToolCall       `json:"call,omitempty" jsonschema:"Call a tool of the trial's own server."`
	Command *Command        `json:"command,omitempty" jsonschema:"Run a program."`
	HTTP    *Request        `json:"http,omitempty" jsonschema:"Send a request to the world."`
	Save    map[string]Pick `json:"save,omitempty" jsonschema:"Parameters to take from the result, by name."`
}

// A SolutionStep is one thing that the model does.
type SolutionStep struct {
	Call    *ToolCall `json:"call,omitempty" jsonschema:"Call a server's tool. On an arm where the server is a command, that is run."`
	Shell   string    `json:"shell,omitempty" jsonschema:"Run a command."`
	Skill   string    `json:"skill,omitempty" jsonschema:"Load a skill."`
	Read    string    `json:"read,omitempty" jsonschema:"Read a file."`
	Write   *NewFile  `json:"write,omitempty" jsonschema:"Write a file."`
	Own     *ToolCall `json:"own,omitempty" jsonschema:"Call one of the agent's own tools, which only that agent has."`
	Say     string    `json:"say,omitempty" jsonschema:"End with these words."`
	NoRoute string    `json:"no_route,omitempty" jsonschema:"Stop, since the arm has no way to do this."`

	Together bool            `json:"together,omitempty" jsonschema:"Make this call in the same reply as the one before."`
	Save     map[string]Pick `json:"save,omitempty" jsonschema:"Values to take from the result, by name."`
}

// A NewFile is one that a solution writes.
type NewFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// An Expectation names one source.
type Expectation struct {
	Answer  *Tests         `json:"answer,omitempty" jsonschema:"The model's last words."`
	File    *FileSource    `json:"file,omitempty" jsonschema:"A file of the work folder, or the list of a folder's files."`
	Call    *CallSource    `json:"call,omitempty" jsonschema:"What a tool of the trial's own server returns to the controller."`
	Command *CommandSource `json:"command,omitempty" jsonschema:"What a program prints."`
	HTTP    *HTTPSource    `json:"http,omitempty" jsonschema:"The world's reply to a request."`
	Used    *Ability       `json:"used,omitempty" jsonschema:"The agent has used this, if its arm offers it."`
	NotUsed *Ability       `json:"not_used,omitempty" jsonschema:"The agent has not used this."`
	Judge   *Judgment      `json:"judge,omitempty" jsonschema:"A model finds statements true of the answer and of the files that were written."`
}

// Tests are what must hold of a source's text.
type Tests struct {
	JQ        string           `json:"jq,omitempty" jsonschema:"Test only what this jq program picks from the text."`
	Equals    *Scalar          `json:"equals,omitempty" jsonschema:"It is this, but for space around it or the layout of JSON."`
	Contains  yamlfile.Strings `json:"contains,omitempty" jsonschema:"It holds each of these."`
	Lacks     yamlfile.Strings `json:"lacks,omitempty" jsonschema:"It holds none of these."`
	Matches   yamlfile.Strings `json:"matches,omitempty" jsonschema:"Each of these regular expressions, in Go's syntax, is found in it."`
	Unchanged bool             `json:"unchanged,omitempty" jsonschema:"It is what it was after the setup."`
}

// A FileSource must exist, unless it is said to be missing.
type FileSource struct {
	Path    string `json:"path"`
	Missing bool   `json:"missing,omitempty" jsonschema:"There is no such file."`
	Tests   `json:",inline"`
}

// A CallSource must succeed, unless it is said to fail.
type CallSource struct {
	ToolCall `json:",inline"`
	Fails    bool `json:"fails,omitempty" jsonschema:"The tool reports an error."`
	Tests    `json:",inline"`
}

// A CommandSource must end with its Code.
type CommandSource struct {
	Command `json:",inline"`
	Code    int `json:"code,omitempty" jsonschema:"Its exit code. The default is 0."`
	Tests   `json:",inline"`
}

// An HTTPSource must answer with its Status, or else with one below 400.
type HTTPSource struct {
	Request `json:",inline"`
	Status  int `json:"status,omitempty" jsonschema:"The default is any below 400."`
	Tests   `json:",inline"`
}

// An Ability has one of the two.
type Ability struct {
	Skill string `json:"skill,omitempty"`
	Tool  string `json:"tool,omitempty" jsonschema:"A server's tool, a program of the shell, or one of shell, read and write."`
}

// A Judgment is left to a model.
type Judgment struct {
	That  yamlfile.Strings `json:"that" jsonschema:"The statements that must be true."`
	Model string           `json:"model,omitempty" jsonschema:"The judge. The default is the experiment's."`
	Files yamlfile.Strings `json:"files,omitempty" jsonschema:"The files that it sees. The default is those that the agent wrote."`
}

// A Recording is the file of a solution that was made from a trial.
type Recording struct {
	Format int            `json:"format"`
	Steps  []SolutionStep `json:"steps"`
}
