package surface

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"toolfit/internal/model/transcript"
)

// This file says what an agent has used, alike for every agent.

// SkillLoadedBy returns the skill of the arm that a call loads, or "". Some agents have a tool for that, and others read its file.
func (s *Surface) SkillLoadedBy(call transcript.Call) string {
	subject := s.Subject(call)
	for _, skill := range s.Skills {
		switch s.Dialect.Tools[call.Name].Kind {
		case KindSkill:
			if strings.TrimPrefix(subject, "/") == skill {
				return skill
			}
		case KindRead, KindShell:
			inItsFolder, _ := regexp.MatchString(`/`+regexp.QuoteMeta(skill)+`($|[^\w.+-])`, subject)
			if inItsFolder && strings.Contains(subject, "SKILL.md") {
				return skill
			}
		}
	}
	return ""
}

// ToolCalledBy returns the server's own name for the tool that a call names, and that server. Both are "" for any other call.
func (s *Surface) ToolCalledBy(call transcript.Call) (server, tool string) {
	server = s.Server(call.Name)
	if _, own := s.Dialect.Tools[call.Name]; own || server == "" {
		return "", ""
	}

	for _, name := range s.Servers[server] {
		if s.Dialect.MCPName(server, name) == call.Name {
			return server, name
		}
	}
	return server, strings.TrimPrefix(call.Name, s.Dialect.Prefix(server))
}

// FilesReadBy returns those that a call only reads, for an agent that reads with its shell.
func (s *Surface) FilesReadBy(call transcript.Call) []string {
	if !s.Dialect.ReadsByShell || s.Dialect.Tools[call.Name].Kind != KindShell {
		return nil
	}
	return plainRead(s.Subject(call))
}

// Used returns the skills and the tools in a transcript's calls, but for those that were blocked.
// The tools are servers', the programs run in the shell, and the kinds of the agent's own.
func (s *Surface) Used(t *transcript.Transcript) (skills, tools []string) {
	for step, call := range t.Calls() {
		if slices.Contains(step.Extra.Blocked, call.ID) {
			continue
		}

		kind := s.Dialect.Tools[call.Name].Kind
		_, tool := s.ToolCalledBy(call)
		switch {
		case s.SkillLoadedBy(call) != "":
			skills = append(skills, s.SkillLoadedBy(call))
		case s.FilesReadBy(call) != nil:
			tools = append(tools, KindRead)
		case tool != "":
			tools = append(tools, tool)
		case kind == KindShell:
			tools = append(append(tools, kind), Programs(s.Subject(call))...)
		case kind == KindEdit:
			tools = append(tools, KindWrite)
		case kind != "":
			tools = append(tools, kind)
		}
	}
	return skills, tools
}

// Programs returns those that a shell command names.
func Programs(command string) (names []string) {
	file, err := parse(command)
	if err != nil {
		return nil
	}

	syntax.Walk(file, func(n syntax.Node) bool {
		if call, isCall := n.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
			if name, _ := literal(call.Args[0]); name != "" {
				names = append(names, name)
			}
		}
		return true
	})
	return names
}
