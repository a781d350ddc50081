package inspect

import (
	"context"
	"strings"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/mcpconfig"
)

// A Survey is what the user has, for making something of it. It counts nothing.
type Survey struct {
	Servers []*Surveyed
	Skills  []string // their folders
	// Problems tell of the files and the servers that are left out, and of what to do about each.
	Problems []string
}

// Surveyed is a server that has listed its tools.
type Surveyed struct {
	// Server is its entry as it is written, secrets included.
	*mcpconfig.Server
	// Project is the folder that it starts in.
	Project string
	// Packages has the version that each of a launcher's was resolved to.
	Packages     map[string]string
	Instructions string
	Tools        []SurveyedTool
}

// A SurveyedTool is one of a server's.
type SurveyedTool struct {
	transcript.Tool
	ReadOnly bool // so the server says
}

// Look finds and starts servers as Run does. Of the options, it has no use for those on prices and on an earlier report.
func Look(ctx context.Context, o Options) (*Survey, error) {
	found, err := takeInventory(o)
	if err != nil {
		return nil, err
	}
	askForApproval(found.servers, o.Approve)
	listings := listAll(ctx, found.servers, o.Start, o.Progress)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	s := new(Survey)
	for _, problem := range found.problems {
		s.Problems = append(s.Problems, problem.Error())
	}
	for _, skill := range found.skills {
		s.Skills = append(s.Skills, skill.dir)
	}
	for i, entry := range found.servers {
		s.add(entry, listings[i])
	}
	return s, nil
}

func (s *Survey) add(entry *configured, l listing) {
	if l.status != Listed {
		why := notStarted(newServer(entry, l, Session{}))
		s.Problems = append(s.Problems, strings.Join([]string{entry.Name + ":", why.Text, why.Fix}, " "))
		return
	}
	if len(l.tools) == 0 {
		s.Problems = append(s.Problems, entry.Name+": It has no tools.")
		return
	}

	server := &Surveyed{Server: entry.Server, Project: entry.project, Packages: l.packages, Instructions: l.strike(l.instructions)}
	for _, tool := range l.tools {
		l.strike.Within(tool)
		server.Tools = append(server.Tools, SurveyedTool{
			Tool:     transcript.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.InputSchema},
			ReadOnly: tool.Hints != nil && tool.Hints.ReadOnlyHint,
		})
	}
	s.Servers = append(s.Servers, server)
}
