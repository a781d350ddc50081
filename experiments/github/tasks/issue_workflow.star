load("_repo.star", "WORDS", "WRITE", "add_issues", "add_labels", "api", "expect_unchanged", "label_names", "marker", "remember", "settle")
load("_routes.star", "cli", "items", "server")

prompt = """
In the GitHub repository {repo}, find the open issue with {code} in its title. Add the label {label} to it, comment
"{comment}" on it, and close it. Change nothing else.
"""

vars = WRITE

def setup(ctx):
    labels, code, target = add_labels(ctx, 4), marker(ctx, "FLOW"), ctx.rand.int(0, 2)
    issues = [{"title": "%s: the %s export fails" % (code if i == target else marker(ctx, "FLOW"), word), "body": "It ends early.", "labels": [labels[i]]}
              for i, word in enumerate(ctx.rand.sample(WORDS, 3))]
    comment = "Fixed in build " + ctx.rand.hex(6)
    ctx.state["issues"] = {}
    for i, number in enumerate(add_issues(ctx, issues)):
        want = issues[i] | {"state": "open", "comments": []}
        if i == target:
            want |= {"state": "closed", "labels": sorted([labels[i], labels[3]]), "comments": [comment]}
        ctx.state["issues"][number] = want
    ctx.state["before"] = remember(ctx, labels)
    return {"repo": ctx.world.repo, "code": code, "label": labels[3], "comment": comment}

def check(ctx):
    def look():
        for number, want in ctx.state["issues"].items():
            issue = api(ctx, "get", "/issues/%d" % number)
            said = [comment["body"] for comment in api(ctx, "get", "/issues/%d/comments" % number)]
            expect(issue["state"] == want["state"], "issue %d is %s" % (number, issue["state"]))
            expect(label_names(issue) == want["labels"], "issue %d has the wrong labels" % number)
            expect((issue["title"], issue["body"]) == (want["title"], want["body"]), "issue %d was reworded" % number)
            expect(len(said) == issue["comments"] and len(said) == len(want["comments"]) and all([want["comments"][0] in text for text in said]),
                   "issue %d has the wrong comments" % number)
        expect_unchanged(ctx, ctx.state["before"], last_number = max(ctx.state["issues"]))

    settle(ctx, look)

def pick(issues, params):
    return [issue for issue in issues if params["code"] in issue["title"]][0]

def with_gh(agent, params):
    gh = cli(agent)
    number = pick(gh("issue", "list", "-R", params["repo"], "--json", "number,title").json, params)["number"]
    gh("issue", "edit", number, "-R", params["repo"], "--add-label", params["label"])
    gh("issue", "close", number, "-R", params["repo"], "--comment", params["comment"])

def through(state, update, **method):
    def solve(agent, params):
        call = server(agent, params)
        issue = pick(items(call("list_issues", state = state), "issues"), params)
        call("add_issue_comment", issue_number = issue["number"], body = params["comment"])
        call(update, issue_number = issue["number"], labels = label_names(issue) + [params["label"]], state = "closed", **method)

    return solve

solutions = {"skill": with_gh, "mcp": through("OPEN", "issue_write", method = "update"), "mcp-archived": through("open", "update_issue")}
