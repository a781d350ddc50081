# One large result. The answer is in the part that --shrinkfit keeps.
load("_graph.star", "ask_relay", "check_answer", "fill", "read_compressed", "read_directly")

prompt = "Which service is the last in the knowledge graph? Answer with its name alone."

def setup(ctx):
    ctx.state["answer"] = fill(ctx)[-1]["name"]

check = check_answer

solutions = {
    "mcp": lambda agent, params: read_directly(agent)[-1]["name"],
    "mcp-relay": lambda agent, params: ask_relay(agent, ".entities[-1].name"),
    "compressor": lambda agent, params: read_compressed(agent)[-1]["name"],
}
