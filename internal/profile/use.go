package profile

import (
	"context"
	"strings"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/usererror"
)

// Use says which servers' tools and which skills some logs have used.
type Use struct {
	// Logs counts them by the name of their client, which is "" for ATIF.
	Logs map[string]int

	tools  map[string]bool
	skills map[string]bool
}

var notWordLike = lazyregexp.New(`[^a-z0-9]+`)

// useKey is alike for the ways in which agents spell one name.
func useKey(name string) string { return notWordLike.ReplaceAllString(strings.ToLower(name), "_") }

// Tool reports whether a server's tool was called.
func (u *Use) Tool(server, tool string) bool {
	// An agent cuts a name that is too long for the APIs, and ends it with a hash.
	const keptOfLongName = 48

	key := useKey("mcp_" + server + "_" + tool)
	if u.tools[key] || u.tools[useKey(server+"_"+tool)] { // OpenCode has no prefix
		return true
	}
	if len(key) <= keptOfLongName {
		return false
	}
	for called := range u.tools {
		if endsInHash.MatchString(called) && strings.HasPrefix(called, key[:keptOfLongName]) {
			return true
		}
	}
	return false
}

// Skill reports whether a skill was loaded, by the model or by the user.
func (u *Use) Skill(name string) bool { return u.skills[useKey(name)] }

var (
	endsInHash = lazyregexp.New(`[0-9a-f]{8}$`)
	// toolInScript is a call in the code that Codex has some models write.
	toolInScript = lazyregexp.New(`\b(mcp__[\w-]+)\(`)
	// skillInText is the path of a skill that is read, or its name as a command of the user's.
	skillInText = lazyregexp.New(`([\w.+-]+)/SKILL\.md|<command-name>/?([\w.+-]+)<`)
)

func (u *Use) add(e *logs.Event) {
	switch e.Kind {
	case logs.Call:
		u.tools[useKey(e.Tool)] = true
		if strings.EqualFold(e.Tool, "skill") {
			u.skills[useKey(e.Text.Get("skill").Inner()+e.Text.Get("name").Inner())] = true
		}
		if strings.Contains(string(e.Text), "mcp__") {
			for _, call := range toolInScript.FindAllStringSubmatch(string(e.Text), -1) {
				u.tools[useKey(call[1])] = true
			}
		}
	case logs.Skill, logs.Prompt:
	default:
		return
	}

	if strings.Contains(string(e.Text), "SKILL.md") || strings.Contains(string(e.Text), "<command-name>") {
		for _, found := range skillInText.FindAllStringSubmatch(string(e.Text), -1) {
			u.skills[useKey(found[1]+found[2])] = true
		}
	}
}

var clientOfFormat = map[string]string{
	logs.ClaudeSession:  mcpconfig.ClaudeCode,
	logs.ClaudeStream:   mcpconfig.ClaudeCode,
	logs.CodexRollout:   mcpconfig.Codex,
	logs.CodexExec:      mcpconfig.Codex,
	logs.GeminiStream:   mcpconfig.GeminiCLI,
	logs.GeminiLines:    mcpconfig.GeminiCLI,
	logs.GeminiDocument: mcpconfig.GeminiCLI,
}

// UseIn reads the logs in some files and folders.
func UseIn(ctx context.Context, paths []string) (*Use, error) {
	sources, err := listSources(paths)
	if err != nil {
		return nil, err
	}

	sources, _ = toRead(sources)
	u := &Use{Logs: map[string]int{}, tools: map[string]bool{}, skills: map[string]bool{}}
	var reader logs.Reader
	for _, source := range sources {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		found, err := reader.Read(source.path, u.add)
		if err != nil {
			return nil, err
		}
		for _, log := range found {
			if log.Format != "" {
				u.Logs[clientOfFormat[log.Format]]++
			}
		}
	}

	if len(u.Logs) == 0 {
		return nil, usererror.At(paths[0], 0, "there are no logs here in a format that toolfit reads: %s", knownFormats)
	}
	return u, nil
}

// HasLogs reports whether a file is a log, or a folder has one.
func HasLogs(path string) bool {
	sources, _ := sourcesAt(path)
	sources, _ = toRead(sources)
	var reader logs.Reader
	for _, source := range sources {
		if found, err := reader.Read(source.path, func(*logs.Event) {}); err == nil && found[0].Format != "" {
			return true
		}
	}
	return false
}
