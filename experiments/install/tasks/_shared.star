TARGET = "~/.config/packctl/tenancy.yaml"
WHERE = "The tenancy is called tenancy. Its target file, if your tools need one, is " + TARGET + "; do not read it."

INSTALL = """Install the pack "solution" into the tenancy, so that each of its objects is there with exactly the pack's id and values.
The pack is in the folder pack: {files}.
""" + WHERE + """
Nobody can be asked, so these decisions stand: an object that is there already with one of the pack's ids is adopted
and given the pack's values, and all others stay untouched. Any plan that does this is approved."""

# In an order in which they can be created, but for a workspace's home.
KINDS = ["lookups", "fields", "forms", "workspaces", "insights", "views", "dashboards", "flows", "scheduled_rules"]

def packctl(ctx, *args):
    target = "url: %s\ntoken: %s\nproduction: false" % (ctx.world.url, ctx.world.token)
    done = ctx.run(["packctl"] + list(args), stdin = target, env = {"PACKCTL_STATE": ".skills/.state"})
    if not done.ok:
        fail(done.stderr + done.stdout)
    return done.stdout

def prepare(ctx, recipe):
    build = ctx.world.post("/control/build/" + recipe).json
    ctx.state.update(build)
    for name, text in build["files"].items():
        ctx.write("pack/" + name, text)
    packctl(ctx, "skill", "pack", "--out", ".skills/install-solution")
    return {"files": ", ".join(sorted(build["files"]))}

def by_id(objects):
    return {o["id"]: o for o in objects}

def compare(ctx, wanted):
    """Expects the wanted objects value by value, the tenancy's own untouched, and nothing else."""
    now = ctx.world.get("/control/objects").json
    wrong = []
    for kind in KINDS:
        have, want, before = by_id(now[kind]), by_id(wanted.get(kind, [])), by_id(ctx.state["before"][kind])
        for id, o in want.items():
            differing = [key for key in o if have.get(id, {}).get(key) != o[key]]
            if differing:
                wrong.append("%s/%s %s" % (kind, id, "differs in " + ", ".join(differing) if id in have else "is missing"))
        wrong += ["%s/%s was not the pack's to touch" % (kind, id) for id, o in before.items() if id not in want and have.get(id) != o]
        wrong += ["%s/%s should not be there" % (kind, id) for id in have if id not in want and id not in before]
    expect(not wrong, "%d objects are wrong: %s" % (len(wrong), "; ".join(wrong[:3])))

def check_install(ctx):
    compare(ctx, ctx.state["pack"])

def plan_of(result):
    return re.find(r"Plan (\w+):", result.text)

def by_script(agent, params):
    agent.skill("install-solution")
    arguments = " pack --target %s --decide '*=adopt'" % TARGET
    plan = plan_of(agent.shell("packctl discover" + arguments))
    return agent.shell("packctl deploy%s --plan %s" % (arguments, plan)).text

def by_batch(agent, params):
    plan = plan_of(agent.call("discover", pack = "solution", target = "tenancy", decide = ["*=adopt"]))
    return agent.call("deploy", pack = "solution", target = "tenancy", decide = ["*=adopt"], plan = plan).text

def decode(result):
    text = re.replace(r"(?m)^ *\d+(\t|→)", "", result.text)  # some agents number the lines
    return json.decode(text[:max(text.rfind("]"), text.rfind("}")) + 1])

def read_json(agent, name):
    return decode(agent.read("pack/" + name))

# How many calls a solution makes in one request, and how many bytes of arguments fit a reply of 32,000 tokens.
CALLS_A_REQUEST = 20
BYTES_A_REQUEST = 80000

def in_batches(agent, size, calls):
    """Makes calls that do not depend on each other, size at a time. Each is a method of agent, its subject and its arguments."""
    batch = agent.batch()
    results = []
    count = 0
    written = 0
    for method, subject, arguments in calls:
        length = len(json.encode(arguments))
        if count == size or written + length > BYTES_A_REQUEST:
            results += batch.send()
            count = 0
            written = 0
        getattr(batch, method)(subject, **arguments)
        count += 1
        written += length
    return results + batch.send()

def list_all(agent, size):
    """Returns the tenancy's objects by kind."""
    lists = in_batches(agent, size, [("call", "list_" + kind, {}) for kind in KINDS])
    return {kind: result.json["data"] for kind, result in zip(KINDS, lists)}

def by_calls(size):
    """A solution that lists each kind once, reads each file once, and writes only what is missing or differs."""

    def solve(agent, params):
        there = list_all(agent, size)
        homes = []
        for kind in KINDS:
            one = kind[:-1]
            have = by_id(there[kind])
            reads = [("read", "pack/" + name, {}) for name in params["files"].split(", ") if name.startswith(kind)]

            writes = []
            for result in in_batches(agent, size, reads):
                content = decode(result)
                for o in content if type(content) == "list" else [content]:
                    if "home" in o:
                        homes.append(("call", "update_workspace", {"id": o["id"], "data": {"home": o.pop("home")}}))
                    changes = {key: o[key] for key in o if have.get(o["id"], {}).get(key) != o[key]}
                    if o["id"] not in have:
                        writes.append(("call", "create_" + one, {"data": o}))
                    elif changes:
                        writes.append(("call", "update_" + one, {"id": o["id"], "data": changes}))
            in_batches(agent, size, writes)
        in_batches(agent, size, homes)

    return solve

def by_relay(size):
    """A solution that lists each kind once, and has the relay loop over the pack's files."""

    def solve(agent, params):
        there = list_all(agent, size)
        for kind in KINDS:
            have = json.encode([o["id"] for o in there[kind] if not o["id"].startswith("own_")])
            source = "pack/flows/*.json" if kind == "flows" else "pack/%s.json" % kind
            new = source + " | map(del(.home))" if kind == "workspaces" else source

            writes = []
            if have != "[]":
                new += " | map(select(.id | IN(%s[]) | not))" % have
                writes.append(("call", "update_" + kind[:-1], {"_disk": {"each": source + " | map(select(.id | IN(%s[])) | {id, data: .})" % have}}))
            writes.append(("call", "create_" + kind[:-1], {"_disk": {"each": new, "as": "data"}}))
            in_batches(agent, size, writes)
        agent.call("update_workspace", _disk = {"each": "pack/workspaces.json | map({id, data: {home}})"})

    return solve

# --solution serial plays a model that makes one call a request.
INSTALLERS = {
    "mcp": by_calls(CALLS_A_REQUEST),
    "mcp:serial": by_calls(1),
    "mcp-relay": by_relay(CALLS_A_REQUEST),
    "mcp-relay:serial": by_relay(1),
    "script": by_script,
    "mcp-batch": by_batch,
}
