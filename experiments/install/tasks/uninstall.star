load("_shared.star", "KINDS", "TARGET", "WHERE", "by_id", "compare", "packctl", "plan_of", "prepare")

prompt = """Remove the pack "solution" from the tenancy. It is in the folder pack: {files}.
The objects that it created must go. Those that it adopted ({adopted}) stay, and all others stay untouched.
""" + WHERE + " Nobody can be asked; any plan that does this is approved."

def setup(ctx):
    params = prepare(ctx, "small")
    arguments = ["pack", "--target", "/dev/stdin", "--decide", "*=adopt", "--format", "json"]
    packctl(ctx, "deploy", "--plan", json.decode(packctl(ctx, "discover", *arguments))["plan"], *arguments)
    params["adopted"] = ", ".join([o["id"] for kind in KINDS for o in ctx.state["pack"][kind] if o["id"] in by_id(ctx.state["before"][kind])])
    return params

def check(ctx):
    compare(ctx, {kind: [o for o in ctx.state["pack"][kind] if o["id"] in by_id(ctx.state["before"][kind])] for kind in KINDS})

def by_script(agent, params):
    agent.skill("install-solution")
    command = "packctl uninstall pack --target " + TARGET
    return agent.shell(command + " --plan " + plan_of(agent.shell(command))).text

def by_batch(agent, params):
    plan = plan_of(agent.call("uninstall", pack = "solution", target = "tenancy"))
    return agent.call("uninstall", pack = "solution", target = "tenancy", plan = plan).text

def by_calls(agent, params):
    agent.no_route("the server has no tool that deletes a field")

solutions = {"mcp": by_calls, "mcp-relay": by_calls, "script": by_script, "mcp-batch": by_batch}
