# How tasks seed their repository and look at it again.

WORDS = ["amber", "cedar", "delta", "ember", "garnet", "harbor", "indigo", "juniper", "lagoon", "marble",
         "nectar", "pebble", "quartz", "river", "saffron", "tundra", "violet", "willow"]

# With a fixed date, a seed gives the same hashes on every arm.
_DATES = {"GIT_AUTHOR_DATE": "2026-01-05T12:00:00Z", "GIT_COMMITTER_DATE": "2026-01-05T12:00:00Z"}

def _run(ctx, args):
    """The agent may have set hooks or options in the repository, so git runs confined."""
    return ctx.run(["git"] + list(args), env = _DATES, sandbox = True)

def git(ctx, *args):
    """In setup: runs git, which must work."""
    done = _run(ctx, args)
    if not done.ok:
        fail("git %s: %s" % (args[0], done.stderr))
    return done.stdout.strip()

def ask(ctx, *args):
    """In a check: what git prints, or "" where the agent has left it nothing to show."""
    done = _run(ctx, args)
    return done.stdout.strip() if done.ok else ""

def commit(ctx, path, text, message):
    ctx.write(path, text)
    git(ctx, "add", path)
    git(ctx, "commit", "--quiet", "-m", message)

def start(ctx):
    """Makes a repository with three files on main, and a branch that is one commit ahead.

    Returns the files, the branch, and words that the repository does not use yet.
    """
    words = ctx.rand.sample(WORDS, 10)
    files = [word + ".txt" for word in words[:3]]
    branch = "work-" + words[3]

    git(ctx, "init", "--quiet", "--initial-branch", "main")
    git(ctx, "config", "user.name", "toolfit")
    git(ctx, "config", "user.email", "toolfit@example.com")
    for path in files:
        commit(ctx, path, "first line\n", "Add " + path)

    git(ctx, "switch", "--quiet", "--create", branch)
    commit(ctx, words[3] + ".txt", "first line\n", "Start on " + words[3])
    git(ctx, "switch", "--quiet", "main")
    return struct(files = files, branch = branch, words = words[4:])

def edit(ctx, path):
    ctx.write(path, "first line\nsecond line\n")

def look(ctx):
    """All that a task may or may not change."""
    refs = ask(ctx, "for-each-ref", "--format=%(refname) %(objectname)%(symref)")
    index = ask(ctx, "ls-files", "--stage")
    return {
        "head": ask(ctx, "symbolic-ref", "--short", "HEAD"),
        "refs": dict([line.removeprefix("refs/heads/").split(" ") for line in refs.splitlines()]),
        "index": dict([reversed(line.split("\t")) for line in index.splitlines()]),
        "files": {path: ctx.read(path) for path in ctx.list() if not path.startswith(".git/")},
    }

def remember(ctx):
    """Ends a setup: keeps the state that the check holds the end against."""
    ctx.state["before"] = look(ctx)

def _differing(before, now, allowed):
    return sorted([key for key in before | now if before.get(key) != now.get(key) and key not in allowed])

def expect_unchanged(ctx, now, refs = [], index = [], files = []):
    """Nothing differs from what setup left, but the refs and paths named. The caller sees to HEAD."""
    before = ctx.state["before"]
    for part, allowed, message in [
        ("refs", refs, "these branches or tags should not have changed: "),
        ("index", index, "what is staged should not have changed for: "),
        ("files", files, "these files should not have changed: "),
    ]:
        changed = _differing(before[part], now[part], allowed)
        expect(not changed, message + ", ".join(changed))

def expect_on(now, *branches):
    expect(now["head"] in branches, "the current branch is %s, not %s" % (now["head"] or "none", branches[0]))

def expect_commit(ctx, now, branch, parent, path, message):
    """The branch has one commit on top of parent, with that message. It holds path as the work folder has it, and no other change."""
    tip = now["refs"].get(branch)
    if not expect(tip and tip != parent, "%s has no new commit" % branch):
        return
    if not expect(ask(ctx, "log", "-1", "--format=%P", tip) == parent, "%s is not one commit ahead of where it should start" % branch):
        return

    changed = ask(ctx, "diff", "--name-only", parent, tip).splitlines()
    expect(changed == [path], "the commit changes %s, not %s alone" % (", ".join(changed) or "nothing", path))
    expect(ask(ctx, "log", "-1", "--format=%B", tip) == message, "the commit has the wrong message")
    expect(not ask(ctx, "status", "--porcelain", "--", path), "%s is not as it was committed" % path)
