package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/script"
	"toolfit/internal/harness/surface"
	"toolfit/internal/harness/task"
	"toolfit/internal/model/offer"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/suggest"
)

// An Actor turns a solution's steps into one agent's tool calls, so that the
// same solution runs through every agent.
type Actor struct {
	ctx      context.Context
	recipe   *Recipe
	dialogue *gateway.Dialogue
	surface  *surface.Surface
}

// NewActor returns one for a script's dialogue with the agent of a recipe, on some surface.
func NewActor(ctx context.Context, recipe *Recipe, dialogue *gateway.Dialogue, on *surface.Surface) *Actor {
	return &Actor{ctx: ctx, recipe: recipe, dialogue: dialogue, surface: on}
}

// kindMCP stands beside the kinds of an agent's own tools, for a server's.
const kindMCP = "mcp"

// Do makes the steps' calls in one reply. Like a model, it first has to load
// the schemas that it has not been shown.
func (a *Actor) Do(steps ...task.Step) ([]task.Outcome, error) {
	kinds := make([]string, len(steps))
	calls := make([]transcript.Call, len(steps))
	for i, step := range steps {
		var err error
		if kinds[i], calls[i], err = a.translate(step); err != nil {
			return nil, err
		}
	}

	results, err := a.dialogue.Call(calls...)
	if err != nil {
		return nil, err
	}

	outcomes := make([]task.Outcome, len(steps))
	for i, result := range results {
		if outcomes[i], err = a.recipe.Unwrap(a.ctx, kinds[i], result.Text, !result.Failed); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// translate returns the call that this agent takes for a step, and the kind of its tool.
func (a *Actor) translate(step task.Step) (string, transcript.Call, error) {
	switch step.Action {
	case task.Shell:
		return a.own(surface.KindShell, step.Subject)
	case task.Read:
		return a.own(surface.KindRead, a.locate(step.Subject))
	case task.Write:
		return a.own(surface.KindWrite, a.locate(step.Subject), step.Content)
	case task.Own:
		return a.recipe.Dialect.Tools[step.Subject].Kind, transcript.Call{Name: step.Subject, Arguments: []byte(step.Content)}, nil
	case task.Skill:
		return a.own(surface.KindSkill, step.Subject, path.Join(a.locate(a.recipe.SkillsDir), step.Subject, "SKILL.md"))
	}

	name, err := a.load(step.Subject)
	return kindMCP, transcript.Call{Name: name, Arguments: []byte(step.Content)}, err
}

// own returns a call of one of the agent's own tools.
func (a *Actor) own(kind string, values ...any) (string, transcript.Call, error) {
	tool, arguments, err := a.recipe.call(a.ctx, kind, values...)
	return kind, transcript.Call{Name: a.asOffered(tool), Arguments: arguments}, err
}

// asOffered returns the name of one of the agent's own tools with its namespace, if this model is shown it in one.
func (a *Actor) asOffered(tool string) string {
	for _, offered := range a.dialogue.Request.Tools {
		_, isOwn := a.recipe.Dialect.Tools[offered.Name]
		if isOwn && strings.HasSuffix(offered.Name, "__"+tool) {
			return offered.Name
		}
	}
	return tool
}

func (a *Actor) locate(file string) string {
	return surface.Locate(file, a.surface.Work, a.surface.Home)
}

// load takes a server's tool as "tool" or "server/tool", has its schema loaded
// if need be, and returns the name that the model knows it by.
func (a *Actor) load(tool string) (string, error) {
	name, tool, err := a.find(tool)
	if err != nil {
		return "", err
	}

	shown := slices.Concat(a.dialogue.Request.Tools, a.dialogue.Request.Loaded)
	offered := a.surface.Offers(name) || a.isToldOf(name)
	short := offer.ShortName(name)
	if short != name && slices.ContainsFunc(shown, func(t transcript.Tool) bool { return strings.Contains(t.Text(), short) }) {
		name = short
	}
	if !offered || slices.ContainsFunc(shown, func(t transcript.Tool) bool { return t.Name == name }) {
		return name, nil
	}

	_, search, err := a.own(surface.KindSearch, []string{name}, tool)
	if err != nil {
		return "", err
	}
	_, err = a.dialogue.Call(search)
	return name, err
}

// isToldOf reports whether the latest request names a tool, which a server may have added since it started.
func (a *Actor) isToldOf(name string) bool {
	word := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`)
	request := a.dialogue.Request

	inTool := func(t transcript.Tool) bool {
		return t.Name == name || a.isSearch(t.Name) && word.MatchString(t.Description)
	}
	return slices.ContainsFunc(request.Tools, inTool) || slices.ContainsFunc(request.Loaded, inTool)
}

func (a *Actor) isSearch(tool string) bool {
	return a.recipe.Dialect.Tools[tool].Kind == surface.KindSearch
}

// find returns a tool's name for the model and for its server. It takes
// "server/tool" as it is, so that a solution can step outside its arm.
func (a *Actor) find(tool string) (name, bare string, err error) {
	var owners, known []string
	for _, server := range slices.Sorted(maps.Keys(a.surface.Servers)) {
		tools := a.surface.Servers[server]
		known = append(known, tools...)
		if slices.Contains(tools, tool) || a.isToldOf(a.recipe.Dialect.MCPName(server, tool)) {
			owners = append(owners, server)
		}
	}

	server, bare, qualified := strings.Cut(tool, "/")
	switch {
	case len(owners) == 1:
		return a.recipe.Dialect.MCPName(owners[0], tool), tool, nil
	case len(owners) > 1:
		return "", "", fmt.Errorf("several servers have a tool %s; write %q", tool, owners[0]+"/"+tool)
	case qualified:
		return a.recipe.Dialect.MCPName(server, bare), bare, nil
	}
	return "", "", fmt.Errorf("the arm's servers have no tool %q; %s", tool, suggest.Clause(tool, known))
}

// Unwrapping returns Unwrap for a reader of transcripts, who takes a result as it is if the recipe fails on it.
func (r *Recipe) Unwrapping(ctx context.Context) func(kind, text string, ok bool) (string, bool) {
	return func(kind, text string, ok bool) (string, bool) {
		outcome, err := r.Unwrap(ctx, kind, text, ok)
		if err != nil {
			return text, ok
		}
		return outcome.Text, outcome.OK
	}
}

// Unwrap takes off what the agent puts around a result of some kind of its own tools. An empty kind is a server's tool.
func (r *Recipe) Unwrap(ctx context.Context, kind, text string, ok bool) (task.Outcome, error) {
	unwrap := r.results[cmp.Or(kind, kindMCP)]
	if unwrap == nil {
		return task.Outcome{Text: text, OK: ok}, nil
	}

	returned, err := script.Call(ctx, unwrap, starlark.String(text), starlark.Bool(ok))
	if err != nil {
		return task.Outcome{}, err
	}
	pair, _ := returned.(starlark.Tuple)
	if len(pair) != 2 {
		return task.Outcome{}, r.file.Errorf("results", "%s must return the text and whether the call worked", unwrap.Name())
	}
	return task.Outcome{Text: script.Text(pair[0]), OK: bool(pair[1].Truth())}, nil
}
