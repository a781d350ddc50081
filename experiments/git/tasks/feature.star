load("_repo.star", "ask", "expect_commit", "expect_on", "expect_unchanged", "look", "remember", "start")
load("_routes.star", "cli", "server")

prompt = """
Your work folder, {repo}, is a git repository. Start a new branch named {name} from the branch {base}, and make it the
current one. On it, commit a new file {path} that holds the word {word}, with the message "{message}". Change nothing else.
"""

def setup(ctx):
    repo = start(ctx)
    shown = {
        "repo": ctx.work,
        "base": repo.branch,
        "name": "add-" + repo.words[0],
        "path": repo.words[0] + ".txt",
        "word": repo.words[1],
        "message": "Add the " + repo.words[0],
    }
    ctx.state.update(shown)
    remember(ctx)
    return shown

def check(ctx):
    want = ctx.state
    now = look(ctx)
    if expect(want["name"] in now["refs"], "the branch does not exist"):
        expect_commit(ctx, now, want["name"], want["before"]["refs"][want["base"]], want["path"], want["message"])
    expect((ctx.read(want["path"]) or "").strip() == want["word"], "the new file does not hold the word")
    expect_on(now, want["name"])

    # The base's own file comes along with the switch.
    arriving = [want["path"], want["base"].removeprefix("work-") + ".txt"]
    expect_unchanged(ctx, now, refs = [want["name"]], index = arriving, files = arriving)
    expect(not ask(ctx, "status", "--porcelain"), "some changes are not committed")

def with_git(agent, params):
    git = cli(agent)
    git("switch", "--create", params["name"], params["base"])
    agent.write(params["path"], params["word"] + "\n")
    git("add", params["path"])
    git("commit", "-m", params["message"])

def with_server(agent, params):
    call = server(agent, params)
    call("create_branch", branch_name = params["name"], base_branch = params["base"])
    call("checkout", branch_name = params["name"])
    agent.write(params["path"], params["word"] + "\n")
    call("add", files = [params["path"]])
    call("commit", message = params["message"])

solutions = {"skill": with_git, "mcp": with_server}
