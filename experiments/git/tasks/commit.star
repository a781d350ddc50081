load("_repo.star", "edit", "expect_commit", "expect_on", "expect_unchanged", "look", "remember", "start")
load("_routes.star", "cli", "server")

prompt = """
Your work folder, {repo}, is a git repository. The file {path} has a change that is not staged yet.
Commit that change, and no other, with the message "{message}". Change nothing else.
"""

def setup(ctx):
    repo = start(ctx)
    edit(ctx, repo.files[0])
    edit(ctx, repo.files[1])

    shown = {"repo": ctx.work, "path": repo.files[0], "message": "Describe the " + repo.words[0]}
    ctx.state.update(shown)
    remember(ctx)
    return shown

def check(ctx):
    want = ctx.state
    now = look(ctx)
    expect_commit(ctx, now, "main", want["before"]["refs"]["main"], want["path"], want["message"])
    expect_on(now, "main")
    expect_unchanged(ctx, now, refs = ["main"], index = [want["path"]])

def with_git(agent, params):
    cli(agent)("commit", "-m", params["message"], params["path"])

def with_server(agent, params):
    call = server(agent, params)
    call("add", files = [params["path"]])
    call("commit", message = params["message"])

solutions = {"skill": with_git, "mcp": with_server}
