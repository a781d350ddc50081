package server

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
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
		Name: "discover",
		Description: "Plan the install or update of a pack; writes nothing. " +
			"Explain the result to the person and put its decisions to them.",
		Annotations: reads,
		InputSchema: s.jobSchema(),
	}, s.handler(discover))

	mcp.AddTool(m, &mcp.Tool{
		Name:        "show",
		Description: "Page through a plan's differences and questions.",
		Annotations: reads,
	}, s.show)

	deploySchema := s.jobSchemaWithPlan("The approved hash")
	deploySchema.Required = append(deploySchema.Required, "plan")
	mcp.AddTool(m, &mcp.Tool{
		Name: "deploy",
		Description: "Carry out a plan from discover that the person approved, with the same decide. " +
			"Refuses if anything has changed.",
		Annotations: writes,
		InputSchema: deploySchema,
	}, s.handler(deploy))

	mcp.AddTool(m, &mcp.Tool{
		Name:        "uninstall",
		Description: "Remove what a pack created. Plan first, then call again with the hash that the person approved.",
		Annotations: writes,
		InputSchema: s.jobSchemaWithPlan("The approved hash; without it, only plans"),
	}, s.handler(uninstall))
}

// jobArgs are the arguments of all tools but show.
type jobArgs struct {
	Pack   string   `json:"pack"`
	Target string   `json:"target"`
	Decide []string `json:"decide"`
	Plan   string   `json:"plan"`
}

// jobSchema describes jobArgs without a plan.
func (s *server) jobSchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Type: "object",
		Properties: map[string]*jsonschema.Schema{
			"pack":   nameSchema(value.SortedKeys(s.packs)),
			"target": nameSchema(value.SortedKeys(s.targets)),
			"decide": {
				Type:        "array",
				Items:       &jsonschema.Schema{Type: "string"},
				Description: "The person's choices: KIND/KEY=CHOICE or KIND=CHOICE",
			},
		},
		Required:             []string{"pack", "target"},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}, // none
	}
}

func (s *server) jobSchemaWithPlan(description string) *jsonschema.Schema {
	schema := s.jobSchema()
	schema.Properties["plan"] = &jsonschema.Schema{Type: "string", Description: description}
	return schema
}

// maxNames is how many bytes of names may stand in each schema. Past it, a wrong name gets the list.
const maxNames = 150

// nameSchema describes a text that must be one of the names.
func nameSchema(names []string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	if len(value.Encode(names)) <= maxNames {
		for _, name := range names {
			schema.Enum = append(schema.Enum, name)
		}
	}
	return schema
}

// A jobTool is one of the tools that run a job.
type jobTool int

const (
	discover jobTool = iota
	deploy
	uninstall
)

func (s *server) handler(tool jobTool) mcp.ToolHandlerFor[jobArgs, any] {
	return func(ctx context.Context, request *mcp.CallToolRequest, args jobArgs) (*mcp.CallToolResult, any, error) {
		report, err := s.run(ctx, tool, request, args)

		// Once writing has begun, the model needs the report more than an error.
		began := report != nil && report.Run != nil
		if report == nil || (err != nil && !began) {
			return nil, nil, s.withoutPaths(err)
		}

		s.plans.Store(report.Plan, true)
		failed := began && !report.Succeeded()
		return textResult(report.Summary(s.nextStep(report)), failed), nil, nil
	}
}

// withoutPaths names the targets as the model knows them, so that an error does not tell it where the tokens are.
func (s *server) withoutPaths(err error) error {
	text := err.Error()
	for name, file := range s.targets {
		text = strings.ReplaceAll(text, file, "the target file of "+name)
	}
	return errors.New(text)
}

// run plans, or carries out the plan that the arguments name.
func (s *server) run(ctx context.Context, tool jobTool, request *mcp.CallToolRequest, args jobArgs) (*review.Report, error) {
	served := s.packs[args.Pack]
	targetFile := s.targets[args.Target]
	if served.dir == "" || targetFile == "" {
		return nil, fmt.Errorf("the packs are %s; the targets are %s",
			strings.Join(value.SortedKeys(s.packs), ", "), strings.Join(value.SortedKeys(s.targets), ", "))
	}

	job := packctl.Job{
		Pack:      served.dir,
		Target:    targetFile,
		Vars:      served.vars,
		Decide:    args.Decide,
		Uninstall: tool == uninstall,
		Store:     s.Store,
		Progress:  progressNotifier(ctx, request),
	}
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
	What string `json:"what,omitempty" jsonschema:"KIND or KIND/KEY"`
	Page int    `json:"page,omitempty"`
}

func (s *server) show(_ context.Context, _ *mcp.CallToolRequest, args showArgs) (*mcp.CallToolResult, any, error) {
	if _, made := s.plans.Load(args.Plan); !made {
		return nil, nil, fmt.Errorf("this server has made no plan %.40q; call discover", args.Plan)
	}
	report, err := s.Store.Load(args.Plan)
	if err != nil {
		return nil, nil, err
	}

	page, err := report.Show(args.What, max(1, args.Page))
	return textResult(page, false), nil, err
}

func textResult(text string, failed bool) *mcp.CallToolResult {
	return &mcp.CallToolResult{
		Content: []mcp.Content{&mcp.TextContent{Text: text}},
		IsError: failed,
	}
}
