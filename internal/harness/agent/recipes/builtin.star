# toolfit's own small loop. It needs nothing installed.

protocols = ["anthropic", "openai", "chat"]
guards = True
tools = {
    "shell": {"kind": "shell", "arg": "command"},
    "read": {"kind": "read", "arg": "path"},
    "write": {"kind": "write", "arg": "path", "content": "content"},
    "skill": {"kind": "skill", "arg": "name"},
    "load_tools": {"kind": "search", "arg": "names"},
}

def launch(trial):
    return {"argv": [trial.toolfit, "__agent"], "stdin": json.encode(trial)}
