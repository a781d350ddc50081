load("_repo.star", "expect_on", "expect_unchanged", "git", "look", "remember", "start")
load("_routes.star", "cli", "server")

prompt = "Your work folder, {repo}, is a git repository. Make its existing branch {name} the current one. Change nothing else."

def setup(ctx):
    name = start(ctx).branch

    # The state to keep is the one that a switch leads to.
    git(ctx, "switch", "--quiet", name)
    remember(ctx)
    git(ctx, "switch", "--quiet", "main")
    return {"repo": ctx.work, "name": name}

def check(ctx):
    now = look(ctx)
    expect_on(now, ctx.state["before"]["head"])

    # On another branch the files differ anyway, and to list them would blame the agent for changes that it did not make.
    if now["head"] == ctx.state["before"]["head"]:
        expect_unchanged(ctx, now)

def with_git(agent, params):
    cli(agent)("switch", params["name"])

def with_server(agent, params):
    server(agent, params)("checkout", branch_name = params["name"])

solutions = {"skill": with_git, "mcp": with_server}
