# What the solutions share.

def _must(result):
    if not result.ok:
        fail(result.text)
    return result.text

def cli(agent):
    """Loads the skill, and returns a function that runs git with the words given."""
    agent.skill("git")
    return lambda *words: _must(agent.shell(" ".join(["git"] + [quote.shell(word) for word in words])))

def server(agent, params):
    """Returns a function that calls one of the server's tools on the trial's repository."""
    return lambda tool, **arguments: _must(agent.call("git_" + tool, repo_path = params["repo"], **arguments))
