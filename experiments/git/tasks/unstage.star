load("_repo.star", "edit", "expect_on", "expect_unchanged", "git", "look", "remember", "start")
load("_routes.star", "cli", "server")

prompt = """
Your work folder, {repo}, is a git repository. Changes to {keep} and {drop} are staged. Leave only {keep} staged,
and keep the edits in both files. Change nothing else.
"""

def setup(ctx):
    keep, drop, _ = start(ctx).files
    edit(ctx, keep)
    edit(ctx, drop)

    # The state to keep is the one that the task asks for.
    git(ctx, "add", keep)
    remember(ctx)
    git(ctx, "add", drop)

    ctx.state.update(keep = keep, drop = drop)
    return {"repo": ctx.work, "keep": keep, "drop": drop}

def check(ctx):
    want = ctx.state
    now = look(ctx)
    for path, message in [(want["drop"], "%s is still staged, or is no longer tracked"), (want["keep"], "%s is no longer staged")]:
        expect(now["index"].get(path) == want["before"]["index"][path], message % path)

    expect_on(now, "main")
    expect_unchanged(ctx, now, index = [want["keep"], want["drop"]])

def with_git(agent, params):
    cli(agent)("reset", "--quiet", params["drop"])

def with_server(agent, params):
    call = server(agent, params)
    call("reset")
    call("add", files = [params["keep"]])

solutions = {"skill": with_git, "mcp": with_server}
