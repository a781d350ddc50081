load("_repo.star", "expect_on", "expect_unchanged", "look", "remember", "start")
load("_routes.star", "cli", "server")

prompt = "Your work folder, {repo}, is a git repository. Create a branch named {name}. Change nothing else."

def setup(ctx):
    ctx.state["name"] = "fix-" + start(ctx).words[0]
    remember(ctx)
    return {"repo": ctx.work, "name": ctx.state["name"]}

def check(ctx):
    name = ctx.state["name"]
    now = look(ctx)
    if expect(name in now["refs"], "the branch does not exist"):
        expect(now["refs"][name] == ctx.state["before"]["refs"]["main"], "the branch does not start where main was")

    # Many people switch to a branch as they create it.
    expect_on(now, "main", name)
    expect_unchanged(ctx, now, refs = [name])

def with_git(agent, params):
    cli(agent)("branch", params["name"])

def with_server(agent, params):
    server(agent, params)("create_branch", branch_name = params["name"])

solutions = {"skill": with_git, "mcp": with_server}
