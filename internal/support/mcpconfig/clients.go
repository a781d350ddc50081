package mcpconfig

import (
	"cmp"
	"os"
	"path/filepath"
)

// A Client is a program that gives servers and skills to a model.
type Client struct {
	Name string
	// UserFiles are the user's own, and ProjectFiles lie in a project. Of two servers with one name, the project's wins.
	UserFiles, ProjectFiles []string
	// UserSkills and ProjectSkills are folders of skills.
	UserSkills, ProjectSkills []string
	// Instructions are the files that it puts in every request, the user's and a project's.
	Instructions []string
}

// The clients whose logs can be read.
const (
	ClaudeCode = "Claude Code"
	Codex      = "Codex"
	GeminiCLI  = "Gemini CLI"
)

// Clients returns where each keeps its configuration, for this user and a project. The files need not exist.
func Clients(project string) []Client {
	home, _ := os.UserHomeDir()
	settings, _ := os.UserConfigDir()
	claudeFolder := os.Getenv("CLAUDE_CONFIG_DIR")
	codexFolder := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))

	under := func(dir string, names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
		return paths
	}
	return []Client{
		{
			Name:          ClaudeCode,
			UserFiles:     under(cmp.Or(claudeFolder, home), ".claude.json"),
			ProjectFiles:  under(project, ".mcp.json"),
			UserSkills:    under(ClaudeFolder(), "skills"),
			ProjectSkills: under(project, ".claude/skills"),
			Instructions:  append(under(ClaudeFolder(), "CLAUDE.md"), under(project, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")...),
		},
		{
			Name:      "Claude Desktop",
			UserFiles: under(settings, "Claude/claude_desktop_config.json"),
		},
		{
			Name:          "Cursor",
			UserFiles:     under(home, ".cursor/mcp.json"),
			ProjectFiles:  under(project, ".cursor/mcp.json"),
			UserSkills:    under(home, ".cursor/skills"),
			ProjectSkills: under(project, ".cursor/skills"),
		},
		{
			Name:          "VS Code",
			UserFiles:     under(settings, "Code/User/mcp.json"),
			ProjectFiles:  under(project, ".vscode/mcp.json"),
			UserSkills:    under(home, ".copilot/skills"),
			ProjectSkills: under(project, ".github/skills"),
		},
		{
			Name:          Codex,
			UserFiles:     under(codexFolder, "config.toml"),
			ProjectFiles:  under(project, ".codex/config.toml"),
			UserSkills:    append(under(home, ".agents/skills"), under(codexFolder, "skills")...),
			ProjectSkills: under(project, ".agents/skills", ".codex/skills"),
			Instructions:  append(under(codexFolder, "AGENTS.md"), under(project, "AGENTS.md")...),
		},
		{
			Name:          GeminiCLI,
			UserFiles:     under(home, ".gemini/settings.json"),
			ProjectFiles:  under(project, ".gemini/settings.json"),
			UserSkills:    under(home, ".gemini/skills"),
			ProjectSkills: under(project, ".gemini/skills"),
			Instructions:  append(under(home, ".gemini/GEMINI.md"), under(project, "GEMINI.md")...),
		},
	}
}

// ClaudeFolder has the user's own settings for Claude Code.
func ClaudeFolder() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
}

// Places returns the values of the variables by which clients name a project's folder and the user's home.
func Places(project string) map[string]string {
	home, _ := os.UserHomeDir()
	return map[string]string{
		"workspaceFolder":         project,
		"workspaceFolderBasename": filepath.Base(project),
		"userHome":                home,
		"pathSeparator":           string(filepath.Separator),
		"/":                       string(filepath.Separator),
	}
}
