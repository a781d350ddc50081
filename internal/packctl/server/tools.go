package server

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/value"
)

func (s *server) addTools(m *mcp.Server) {
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true}
	writes := &mcp.ToolAnnotations{DestructiveHint: new(true)}

	mcp.AddTool(m, &mcp.Tool{
		Name:        "status",
		Description: "Show each target's version and drift.",
		Annotations: reads,
		InputSchema: s.schemaOf(status),
	}, s.handler(status))

	mcp.AddTool(m, &mcp.Tool{
		Name: "discover",
		Description: "Plan the install or update of a pack; writes nothing. " +
			"Explain the result to the person and put its decisions to them.",
		Annotations: reads,
		InputSchema: s.schemaOf(discover),
	}, s.handler(discover))

	mcp.AddTool(m, &mcp.Tool{
		Name:        "show",
		Description: "Page through a plan's differences and questions.",
		Annotations: reads,
	}, s.show)

	mcp.AddTool(m, &mcp.Tool{
		Name:        "deploy",
		Description: "Carry out a plan from discover that the person approved, with the same decide.",
		Annotations: writes,
		InputSchema: s.schemaOf(deploy),
	}, s.handler(deploy))

	mcp.AddTool(m, &mcp.Tool{
		Name:        "rollback",
		Description: "Undo the last deploy. Without plan it only plans; call again with the approved hash.",
		Annotations: writes,
		InputSchema: s.schemaOf(rollback),
	}, s.handler(rollback))

	mcp.AddTool(m, &mcp.Tool{
		Name:        "uninstall",
		Description: "Remove what a pack created. Without plan it only plans; call again with the approved hash.",
		Annotations: writes,
		InputSchema: s.schemaOf(uninstall),
	}, s.handler(uninstall))
}

// jobArgs are the arguments of all tools but show.
type jobArgs struct {
	Pack   string   `json:"pack"`
	Target string   `json:"target"`
	Decide []string `json:"decide"`
	Plan   string   `json:"plan"`
}

// A jobTool is one of the tools that run a job.
type jobTool int

const (
	discover jobTool = iota
	deploy
	uninstall
	rollback
	status
)

// takesAll reports whether the tool works on all targets at once.
func (t jobTool) takesAll() bool { return t != rollback && t != uninstall }

func (s *server) handler(tool jobTool) mcp.ToolHandlerFor[jobArgs, any] {
	return func(ctx context.Context, request *mcp.CallToolRequest, args jobArgs) (*mcp.CallToolResult, any, error) {
		text, failed, err := s.answer(ctx, tool, request, args)
		if err != nil {
			return nil, nil, errors.New(s.withoutPaths(err.Error()))
		}
		return textResult(text, failed), nil, nil
	}
}

// withoutPaths names the targets as the model knows them, so that an error does not tell it where the tokens are.
func (s *server) withoutPaths(text string) string {
	var pairs []string
	for _, m := range s.targets {
		pairs = append(pairs, m.File, "the target file of "+m.Name)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (s *server) answer(ctx context.Context, tool jobTool, request *mcp.CallToolRequest, args jobArgs) (_ string, failed bool, _ error) {
	served := s.packs[args.Pack]
	members := s.named(args.Target, tool)
	if served.dir == "" || len(members) == 0 {
		return "", false, fmt.Errorf("the packs are %s; the targets are %s",
			strings.Join(value.SortedKeys(s.packs), ", "), strings.Join(s.targetNames(), ", "))
	}

	job := packctl.Job{
		Pack:      served.dir,
		Target:    members[0].File,
		Vars:      served.vars,
		Decide:    args.Decide,
		Uninstall: tool == uninstall,
		Rollback:  tool == rollback,
		Store:     s.Store,
		Progress:  progressNotifier(ctx, request),
	}
	if tool == status || args.Target == allTargets {
		text, failed, err := s.runOnSeveral(ctx, tool, job, members, args.Plan)
		return s.withoutPaths(text), failed, err
	}
	report, err := s.run(ctx, tool, job, args)

	// Once writing has begun, the model needs the report more than an error.
	began := report != nil && report.Run != nil
	if report == nil || (err != nil && !began) {
		return "", false, err
	}
	s.plans.Store(report.Plan, true)
	return report.Summary(s.nextStep(report)), began && !report.Succeeded(), nil
}

// run plans, or carries out the plan that the arguments name.
func (s *server) run(ctx context.Context, tool jobTool, job packctl.Job, args jobArgs) (*review.Report, error) {
	if args.Plan == "" && tool != deploy {
		return job.Discover(ctx)
	}

	s.writing.Lock()
	defer s.writing.Unlock()
	return job.Apply(ctx, args.Plan, s.AllowProduction)
}

// progressNotifier returns a function that tells the client of progress, or nil if the client did not ask for that.
func progressNotifier(ctx context.Context, request *mcp.CallToolRequest) func(done, total int, kind string) {
	const steps = 100 // about one notice for each percent, however large the pack

	token := request.Params.GetProgressToken()
	if token == nil {
		return nil
	}

	told := 0
	return func(done, total int, kind string) {
		due := done == total || done-told >= total/steps
		if done <= told || !due {
			return
		}

		told = done
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: token,
			Progress:      float64(done),
			Total:         float64(total),
			Message:       kind,
		})
	}
}

// nextStep returns the advice that ends a summary, if there is any.
func (s *server) nextStep(r *review.Report) string {
	switch {
	case r.Run != nil && r.Run.Error != "":
		return "Once the cause is mended, plan again; what is done stays done."
	case r.Run != nil || len(r.Blocks) > 0:
		return ""
	case r.Count(plan.Open) > 0:
		return "Plan again with the person's choices in decide. The tool show has the details."
	case r.Production && !s.AllowProduction:
		return "This server was not started with --allow-production, so it will not write there."
	}
	return ""
}

type showArgs struct {
	Plan string `json:"plan"`
	What string `json:"what,omitempty" jsonschema:"KIND[/KEY], or TARGET[:KIND[/KEY]]"`
	Page int    `json:"page,omitempty"`
}

func (s *server) show(_ context.Context, _ *mcp.CallToolRequest, args showArgs) (*mcp.CallToolResult, any, error) {
	if _, made := s.plans.Load(args.Plan); !made {
		return nil, nil, fmt.Errorf("this server has made no plan %.40q; call discover", args.Plan)
	}
	view, err := s.Store.View(args.Plan, args.What)
	if err != nil {
		return nil, nil, errors.New(s.withoutPaths(err.Error()))
	}

	page, err := view.Page(max(1, args.Page))
	if view.IsOfSeveral() { // then it has the targets' errors
		page = s.withoutPaths(page)
	}
	return textResult(page, false), nil, err
}

func textResult(text string, failed bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: text}},
		IsError: failed,
	}
}
