"""A graph of 300 services, which is about 50 kB of JSON, and the ways in which each arm reads it."""

def fill(ctx):
    """Returns the services, of which one has more observations than any other."""
    def service(count):
        return {"name": "svc-" + ctx.rand.hex(6), "entityType": "service", "observations": ["Deployed " + ctx.rand.hex(7) for _ in range(count)]}

    services = ctx.rand.sample([service(6)] + [service(ctx.rand.int(1, 4)) for _ in range(299)], 300)
    ctx.call("create_entities", entities = services)
    ctx.state["graph"] = ctx.call("read_graph").json
    return services

def check_answer(ctx):
    expect(ctx.answer.strip() == ctx.state["answer"], "the answer is wrong")
    expect(ctx.call("read_graph").json == ctx.state["graph"], "the graph was changed")

def read_directly(agent):
    return agent.call("read_graph").json["entities"]

def ask_relay(agent, jq):
    saved = re.find(r"\.relay/\S+\w", agent.call("read_graph").text)
    return agent.call("relay_query", path = saved, jq = jq).text

def read_compressed(agent, **options):
    """The tool takes no arguments, so its schema is not asked for."""
    return agent.call("memory_invoke_tool", tool_name = "read_graph", tool_input = {}, **options).json["entities"]
