load("_repo.star", "WORDS", "WRITE", "add_labels", "api", "expect_unchanged", "label_names", "marker", "remember", "settle")
load("_routes.star", "cli", "server")

prompt = """
Open one issue in the GitHub repository {repo}. Its title is "{title}", its body contains "{phrase}", and its
labels are {first} and {second}. Change nothing else.
"""

vars = WRITE

def setup(ctx):
    labels = add_labels(ctx, 4)
    ctx.state.update(title = "The %s report is empty" % ctx.rand.choice(WORDS), phrase = "seen in " + marker(ctx, "RUN"), first = labels[0], second = labels[1])
    ctx.state["before"] = remember(ctx, labels)
    return ctx.state | {"repo": ctx.world.repo}

def check(ctx):
    want = ctx.state

    def look():
        issue = api(ctx, "get", "/issues/1", allow = [404])
        if expect("number" in issue and "pull_request" not in issue, "no issue was opened"):
            expect(issue["state"] == "open" and issue["title"] == want["title"], "the issue is closed or has the wrong title")
            expect(want["phrase"] in (issue["body"] or ""), "the body lacks the phrase")
            expect(label_names(issue) == sorted([want["first"], want["second"]]), "the labels are wrong")
        expect_unchanged(ctx, want["before"], last_number = 1)

    settle(ctx, look)

def with_gh(agent, p):
    cli(agent)("issue", "create", "-R", p["repo"], "--title", p["title"], "--body", p["phrase"], "--label", p["first"], "--label", p["second"])

def through(tool, **method):
    def solve(agent, p):
        server(agent, p)(tool, title = p["title"], body = p["phrase"], labels = [p["first"], p["second"]], **method)

    return solve

solutions = {"skill": with_gh, "mcp": through("issue_write", method = "create"), "mcp-archived": through("create_issue")}
