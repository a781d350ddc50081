# How tasks seed their repository and look at it again.

READ = {"token": "${world.read_token}", "read_only": "true"}
WRITE = {"token": "${world.write_token}", "read_only": "false"}

WORDS = ["amber", "basalt", "cedar", "delta", "ember", "fjord", "garnet", "harbor", "indigo", "juniper", "kelp", "lagoon",
         "marble", "nectar", "onyx", "pebble", "quartz", "river", "saffron", "tundra", "umber", "violet", "willow", "zephyr"]

def marker(ctx, prefix):
    return prefix + ctx.rand.hex(8).upper()

def api(ctx, method, path = "", **more):
    """A request about the trial's repository, with the controller's credential."""
    return getattr(ctx.world, method)("/repos/" + ctx.world.repo + path, **more).json

def settle(ctx, function):
    """GitHub's lists lag behind its writes, so look until the expectations hold or the time is up."""
    return ctx.poll(function, seconds = int(ctx.world.patience))

def wait_for(ctx, what, function):
    """In setup: no agent starts before it could see what was seeded."""
    return settle(ctx, function) or fail("%s did not show on GitHub in time" % what)

def default_branch(ctx):
    return api(ctx, "get")["default_branch"]

def tip(ctx, branch, want = None):
    """Returns the hash that a branch is at, once it shows and is the one wanted, if one is."""

    def look():
        sha = api(ctx, "get", "/git/ref/heads/" + branch, allow = [404, 409]).get("object", {}).get("sha")
        return want in (None, sha) and sha

    return wait_for(ctx, "the branch " + branch, look)

def add_branch(ctx, name, start):
    api(ctx, "post", "/git/refs", json = {"ref": "refs/heads/" + name, "sha": tip(ctx, start)})
    tip(ctx, name)

def put_file(ctx, branch, path, text):
    """Commits a file, and returns the commit's hash."""
    old = api(ctx, "get", "/contents/%s?ref=%s" % (path, branch), allow = [404])
    body = {"message": "Update " + path, "content": base64.encode(text), "branch": branch} | ({"sha": old["sha"]} if "sha" in old else {})
    return tip(ctx, branch, api(ctx, "put", "/contents/" + path, json = body)["commit"]["sha"])

def wait_for_search(ctx, query, count):
    wait_for(ctx, "the results for " + query, lambda: ctx.world.get("/search/issues?q=%s+repo:%s" % (query, ctx.world.repo)).json["total_count"] == count)

def add_labels(ctx, count):
    names = ["area-" + word for word in ctx.rand.sample(WORDS, count)]
    for name in names:
        api(ctx, "post", "/labels", json = {"name": name, "color": "336699"})
    return names

def add_issues(ctx, issues):
    """Opens them, closes those that say so, and returns their numbers once lists and search have them."""
    numbers = []
    for issue in issues:
        numbers.append(api(ctx, "post", "/issues", json = {key: issue[key] for key in ("title", "body", "labels")})["number"])
        if issue.get("closed"):
            api(ctx, "patch", "/issues/%d" % numbers[-1], json = {"state": "closed"})
    wait_for(ctx, "the issues", lambda: len(api(ctx, "get", "/issues?state=all")) == len(issues))

    # By state, since the index may have an issue and not yet its closing.
    closed = len([issue for issue in issues if issue.get("closed")])
    if closed:
        wait_for_search(ctx, "is:issue+is:closed", closed)
    wait_for_search(ctx, "is:issue+is:open", len(issues) - closed)
    return numbers

def label_names(issue):
    return sorted([label["name"] if type(label) == "dict" else label for label in issue["labels"]])

_SETTINGS = ["full_name", "description", "homepage", "default_branch", "private", "archived", "topics"]

def _settings(ctx):
    about = api(ctx, "get")
    return [about.get(key) for key in _SETTINGS]

def _labels(ctx):
    return {label["name"]: [label["color"], label["description"]] for label in api(ctx, "get", "/labels?per_page=100")}

def remember(ctx, labels = []):
    """In a setup whose task may write: returns what expect_unchanged holds the end against."""
    wait_for(ctx, "the labels", lambda: not set(labels).difference(_labels(ctx)))
    base = default_branch(ctx)
    return struct(settings = _settings(ctx), base = base, tip = tip(ctx, base), labels = _labels(ctx))

def expect_unchanged(ctx, before, last_number, new_branch = None):
    """The repository's settings, labels, branches and tags are as they were, and no issue or pull request follows last_number."""
    expect(_settings(ctx) == before.settings, "the repository's settings were changed")
    expect(_labels(ctx) == before.labels, "the repository's labels were changed")

    branches = {branch["name"]: branch["commit"]["sha"] for branch in api(ctx, "get", "/branches") if branch["name"] != new_branch}
    expect(branches == {before.base: before.tip}, "a branch was added, changed or removed")
    expect(not api(ctx, "get", "/tags"), "a tag was added")

    # By number, since a list that lags could hide it.
    expect("number" not in api(ctx, "get", "/issues/%d" % (last_number + 1), allow = [404]), "a further issue or pull request was opened")

def expect_answer(ctx, want):
    """answer.json has these values. Lists may be in any order, and numbers may be text."""
    got = ctx.read_json("answer.json")
    if not expect(type(got) == "dict", "answer.json was not saved as a JSON object"):
        return
    for key, value in want.items():
        expect(_plain(got.get(key)) == _plain(value), "the answer's %s is wrong" % key)

def _plain(value):
    return sorted([str(item) for item in value]) if type(value) == "list" else str(value).strip()
