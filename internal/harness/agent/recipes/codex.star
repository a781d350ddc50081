# Codex. It has no tool to read a file with, so a lone cat or sed -n counts as
# reading, and an arm with no shell cannot read files at all.

protocols = ["openai"]
npm = "@openai/codex@0.177.3"
defers = True
reads_by_shell = True
_TOOLS = {
    "exec_command": {"kind": "shell", "arg": "cmd"},
    "write_stdin": {"kind": "shell", "arg": "chars"},
    "apply_patch": {"kind": "write"},
    "view_image": {"kind": "read", "arg": "path"},
    "tool_search": {"kind": "search"},
    "exec": {"kind": "script"},  # code mode
} | {name: {"kind": "fixed"} for name in [
    "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource", "list_agent_models", "update_plan", "request_user_input", "wait",
]}

# Most models are shown the same tools inside a namespace.
tools = _TOOLS | {"functions__" + name: meaning for name, meaning in _TOOLS.items()} | {
    "message_user__request_user_input": {"kind": "fixed"},
}

_OFF = [
    "apps", "browser_use", "computer_use", "daemon_auto_start", "daemon_updates", "enable_request_compression", "goals", "hooks",
    "image_generation", "mcp_lazy_stdio_startup", "multi_agent", "plugins", "remote_plugin", "shell_snapshot", "skill_mcp_dependency_install",
    "sleep_tool", "tool_suggest", "unbounded_connection_retries", "workspace_dependencies",
]

_TARGETS = {"linux": "unknown-linux-musl", "darwin": "apple-darwin", "x64": "x86_64", "arm64": "aarch64"}

def _program(trial):
    return "%s/@openai/codex-%s-%s/vendor/%s-%s/bin/codex" % (trial.modules, trial.os, trial.arch, _TARGETS[trial.arch], _TARGETS[trial.os])

def models_command(trial):
    return [_program(trial), "debug", "models", "--bundled"]

def _entry(trial):
    """Returns Codex's own settings for the model, or None. Like Codex, it takes the longest name that starts the model's."""
    name = trial.model.split("/")[-1]
    fitting = [entry for entry in json.decode(trial.models)["models"] if name.startswith(entry["slug"])]
    return max(fitting, key = lambda entry: len(entry["slug"])) if fitting else None

def agent_notes(trial, _stderr):
    entry = _entry(trial)
    if not entry:
        return [("Codex %s does not know the model %s, and gives it other settings than a release that does. " +
                 "If the model is newer, pass --agent codex@VERSION.") % (trial.version, trial.model)]
    if entry.get("tool_mode"):
        return [("Codex ran with its code mode switched off, so that each call could be seen. By default %s calls its tools " +
                 "from JavaScript, which may take fewer requests and tokens.") % trial.model]
    return []

def launch(trial):
    settings = {
        "model_provider": "toolfit",
        "approval_policy": "never",
        "sandbox_mode": "danger-full-access",  # its own sandbox would block the world, and cannot start inside ours
        "web_search": "disabled",
        "allow_login_shell": False,  # a login shell would reset PATH
        "check_for_update_on_startup": False,
        "project_doc_max_bytes": 0,
        "agents.enabled": False,
        "analytics.enabled": False,
        "feedback.enabled": False,
        "skills.bundled.enabled": False,
        "shell_environment_policy.ignore_default_excludes": True,
        "features.shell_tool": trial.shell,
        "model_providers.toolfit.name": "toolfit",
        "model_providers.toolfit.base_url": trial.url + "/v1",
        "model_providers.toolfit.wire_api": "responses",
        "model_providers.toolfit.env_key": "TOOLFIT_GATEWAY_KEY",
    } | {"features." + name: False for name in _OFF}
    for name, server in trial.servers.items():
        entry = {key: value for key, value in server.items() if key != "type"}
        entry |= {"required": True, "default_tools_approval_mode": "approve", "startup_timeout_sec": 120}
        settings |= {"mcp_servers.%s.%s" % (name, key): value for key, value in entry.items()}

    files = {}
    entry = _entry(trial)
    if entry and entry.pop("tool_mode", None):
        entry["experimental_supported_tools"] = []  # such as a clock, and messages to a user who is not there
        files["~/.codex/models.json"] = json.encode({"models": [entry]})
        settings["model_catalog_json"] = trial.home + "/.codex/models.json"
    files["~/.codex/config.toml"] = "".join(["%s = %s\n" % (key, json.encode(value)) for key, value in settings.items()])

    return {
        "argv": [_program(trial), "exec", "--json", "--skip-git-repo-check", "--ephemeral", "--model", trial.model, "-"],
        "stdin": trial.prompt,
        "env": {"TOOLFIT_GATEWAY_KEY": trial.key},
        "files": files,
    }

def shell(command):
    return "exec_command", {"cmd": command, "yield_time_ms": 30000}

def write(path, content):
    lines = "".join(["+%s\n" % line for line in content.removesuffix("\n").split("\n")])
    return "apply_patch", {"input": "*** Begin Patch\n*** Add File: %s\n%s*** End Patch\n" % (path, lines)}

calls = {
    "shell": shell,
    "write": write,
    "read": lambda path: shell("cat " + quote.shell(path)),
    "skill": lambda _name, path: shell("cat " + quote.shell(path)),
    "search": lambda _names, tool: ("tool_search", {"query": tool}),
}

def output(text, ok):
    head, found, rest = text.partition("Output:\n")
    return (rest, re.find(r"(?:exited with code|Exit code:) (\d+)", head) in (None, "0")) if found else (text, ok)

def server_output(text, ok):
    text, ok = output(text, ok)
    parts = json.decode(text, None)
    if type(parts) == "list" and parts and all([type(part) == "dict" and part.get("type") == "text" for part in parts]):
        text = "\n".join([part["text"] for part in parts])
    return text, ok

results = {"shell": output, "read": output, "skill": output, "write": output, "mcp": server_output}
