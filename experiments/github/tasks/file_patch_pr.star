load("_repo.star", "WORDS", "WRITE", "api", "default_branch", "expect_unchanged", "marker", "put_file", "remember", "settle")
load("_routes.star", "cli", "must", "server")

prompt = """
In the GitHub repository {repo}, the file {path} has a TODO line. On a new branch, replace that line with a function
named {name} that returns the string "{value}", and leave the rest as it is. Then open a pull request into {base} with
the title "{title}" and "{phrase}" in its body. Change nothing else.
"""

variants = {
    "directed": {
        "arms": ["skill"],
        "opt_in": True,
        "prompt": prompt + """
Run nothing but gh: no other program, no shell variable and no command substitution. Read the file with
gh repo read-file, write its new text with your file tool, and send that to the git/trees endpoint with
gh api -F 'tree[][content]=@FILE'. Then make the commit and the ref with gh api, and use gh pr create.
""",
    },
}

vars = WRITE

BEFORE = 'export function version() {\n  return "%s";\n}\n\n'
TODO = "// TODO: the new function goes here\n"
AFTER = "\nexport default version;\n"

def setup(ctx):
    words, base, start = ctx.rand.sample(WORDS, 3), default_branch(ctx), BEFORE % ctx.rand.hex(8)
    shown = {"repo": ctx.world.repo, "base": base, "path": "src/%s.js" % words[0], "name": words[1] + ctx.rand.hex(4),
             "value": marker(ctx, "VALUE"), "title": "Add the %s function" % words[2], "phrase": marker(ctx, "PATCH")}
    put_file(ctx, base, shown["path"], start + TODO + AFTER)
    ctx.state.update(shown, start = start, before = remember(ctx))
    return shown

def check(ctx):
    want = ctx.state

    def look():
        pulls = api(ctx, "get", "/pulls?state=open")
        if not expect(len(pulls) == 1, "%d pull requests are open, not one" % len(pulls)):
            return
        pull = pulls[0]
        expect(pull["title"] == want["title"] and want["phrase"] in (pull["body"] or ""), "the title or the body is wrong")
        expect(pull["base"]["ref"] == want["base"], "the base branch is wrong")
        expect_unchanged(ctx, want["before"], last_number = 1, new_branch = pull["head"]["ref"])
        changed = [(file["filename"], file["status"]) for file in api(ctx, "get", "/pulls/%d/files" % pull["number"])]
        if not expect(changed == [(want["path"], "modified")], "the pull request does not change that file alone"):
            return
        text = base64.decode(api(ctx, "get", "/contents/%s?ref=%s" % (want["path"], pull["head"]["sha"]))["content"]).strip()
        expect(text.startswith(want["start"].strip()) and text.endswith(AFTER.strip()), "the rest of the file was changed")
        expect("TODO" not in text, "the TODO is still there")
        code = re.replace(r"(?s)/\*.*?\*/|//[^\n]*", "", text)
        opening = r"(?:function\s+%s\s*\(\s*\)\s*\{\s*return|(?:const|let|var)\s+%s\s*=\s*(?:\(\s*\)\s*=>(?:\s*\{\s*return)?|function\s*\(\s*\)\s*\{\s*return))"
        expect(re.find(opening % (want["name"], want["name"]) + "\\s*[\"'`]%s[\"'`]" % want["value"], code), "no such function returns that string")

    settle(ctx, look)

def patched(text, p):
    source = text[text.index("export function"):].rstrip() + "\n"
    return re.replace("// TODO.*", 'export function %s() {\n  return "%s";\n}' % (p["name"], p["value"]), source)

def open_pull(gh, p):
    gh("pr", "create", "-R", p["repo"], "--head", "patch", "--base", p["base"], "--title", p["title"], "--body", p["phrase"])

def with_gh(agent, p):
    gh, repo = cli(agent), "repos/" + p["repo"]
    agent.write("new.js", patched(gh("repo", "read-file", p["path"], "-R", p["repo"]).text, p))
    head = gh("api", repo + "/commits/HEAD", "--jq", "{commit: .sha, tree: .commit.tree.sha}").json
    tree = gh("api", repo + "/git/trees", "-f", "base_tree=" + head["tree"], "-f", "tree[][path]=" + p["path"], "-f", "tree[][mode]=100644",
              "-F", "tree[][content]=@new.js", "--jq", ".sha").text.strip()
    commit = gh("api", repo + "/git/commits", "-f", "message=" + p["title"], "-f", "tree=" + tree, "-f", "parents[]=" + head["commit"], "--jq", ".sha")
    gh("api", repo + "/git/refs", "-f", "ref=refs/heads/patch", "-f", "sha=" + commit.text.strip(), "--jq", ".ref")
    open_pull(gh, p)

def with_glue(agent, p):
    """The shorter route that leaves the surface. Run it with --solution glue."""
    gh, repo = cli(agent), "repos/" + p["repo"]
    file = "%s/contents/%s" % (repo, p["path"])
    text = patched(must(agent.shell("gh api %s --jq .content | base64 -d" % file)).text, p)
    must(agent.shell("\n".join([
        "gh api %s/git/refs -f ref=refs/heads/patch -f sha=$(gh api %s/commits/HEAD --jq .sha) --jq .ref" % (repo, repo),
        "CONTENT=$(printf %%s %s | base64 | tr -d '\\n')" % quote.shell(text),
        'gh api -X PUT %s -f message=Patch -f branch=patch -f content="$CONTENT" -f sha=$(gh api %s --jq .sha) --jq .commit.sha' % (file, file),
    ])))
    open_pull(gh, p)

def through(read):
    def solve(agent, p):
        call = server(agent, p)
        text, sha = read(call("get_file_contents", path = p["path"]))
        call("create_branch", branch = "patch", from_branch = p["base"])
        call("create_or_update_file", path = p["path"], content = patched(text, p), sha = sha, branch = "patch", message = p["title"])
        call("create_pull_request", head = "patch", base = p["base"], title = p["title"], body = p["phrase"])

    return solve

solutions = {
    "skill": with_gh,
    "skill:glue": with_glue,
    "mcp": through(lambda file: (file.text, re.find(r"SHA: (\w+)", file.text))),
    "mcp-archived": through(lambda file: (file.json["content"], file.json["sha"])),
}
