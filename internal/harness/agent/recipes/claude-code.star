# Claude Code. The home folder is fresh, so "user" settings are only ours, and
# leaving out "project" keeps every CLAUDE.md above the work folder unread.

protocols = ["anthropic"]
npm = "@anthropic-ai/claude-code@2.1.358"
skills_dir = "~/.claude/skills"
guards = True
tools = {
    "Bash": {"kind": "shell", "arg": "command"},
    "Read": {"kind": "read", "arg": "file_path"},
    "Write": {"kind": "write", "arg": "file_path", "content": "content"},
    "Edit": {"kind": "edit", "arg": "file_path"},
    "Skill": {"kind": "skill", "arg": "skill"},
    "ToolSearch": {"kind": "search"},
}

def launch(trial):
    offered = ["Read", "Write", "Edit"]
    offered += ["Bash"] if trial.shell else []
    offered += ["Skill"] if trial.skills else []
    offered += ["ToolSearch"] if trial.tool_search else []

    settings = {"skillOverrides": {"doctor": "off", "plugin-authoring": "off"}}
    if trial.guard:
        command = " ".join([quote.shell(word) for word in trial.guard])
        settings["hooks"] = {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": command}]}]}

    argv = [
        "%s/@anthropic-ai/claude-code-%s-%s/claude" % (trial.modules, trial.os, trial.arch),
        "--print", "--output-format", "stream-json", "--verbose", "--model", trial.model,
        "--setting-sources", "user", "--settings", json.encode(settings), "--no-session-persistence",
        "--strict-mcp-config", "--mcp-config", json.encode({"mcpServers": trial.servers}),
        "--permission-mode", "dontAsk", "--tools", ",".join(offered),
        "--allowedTools", ",".join(offered + ["mcp__" + name for name in trial.servers]),
    ]
    return {
        "argv": argv + ([] if trial.skills else ["--disable-slash-commands"]),
        "stdin": trial.prompt,
        "env": {
            "ANTHROPIC_BASE_URL": trial.url,
            "ANTHROPIC_API_KEY": trial.key,
            "ENABLE_TOOL_SEARCH": "true" if trial.tool_search else "false",
            "MCP_TIMEOUT": "120000",
            "MCP_CONNECTION_NONBLOCKING": "false",
            "MCP_CONNECT_TIMEOUT_MS": "120000",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
            "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
        },
    }

def agent_notes(trial, stderr):
    if "[claude-code:unrecognized_model]" not in stderr:
        return []
    return [("Claude Code %s does not know the model %s, and gives it other settings than a release that does. " +
             "If the model is newer, pass --agent claude-code@VERSION.") % (trial.version, trial.model)]

def search(names, _tool):
    return "ToolSearch", {"query": "select:" + ",".join(names), "max_results": len(names)}

def without_reminders(text, ok):
    return re.replace(r"(?s)\s*<system-reminder>.*?</system-reminder>\s*$", "", text), ok

def without_line_numbers(text, ok):
    return re.replace(r"(?m)^ *\d+(\t|→|$)", "", without_reminders(text, ok)[0]), ok

calls = {"search": search}
results = {"read": without_line_numbers, "shell": without_reminders, "mcp": without_reminders}
