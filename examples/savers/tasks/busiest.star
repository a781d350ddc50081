# One large result. The answer is in the part that --shrinkfit leaves out.
load("_graph.star", "ask_relay", "check_answer", "fill", "read_compressed", "read_directly")

prompt = "Which service in the knowledge graph has the most observations? Answer with its name alone."

def busiest(services):
    return max(services, key = lambda service: len(service["observations"]))["name"]

def setup(ctx):
    ctx.state["answer"] = busiest(fill(ctx))

check = check_answer

def with_shrinkfit(agent, params):
    read_compressed(agent)
    return busiest(read_compressed(agent, full = True))

solutions = {
    "mcp": lambda agent, params: busiest(read_directly(agent)),
    "mcp-relay": lambda agent, params: ask_relay(agent, ".entities | max_by(.observations | length) | .name"),
    "compressor": lambda agent, params: busiest(read_compressed(agent)),
    "compressor-shrinkfit": with_shrinkfit,
}
