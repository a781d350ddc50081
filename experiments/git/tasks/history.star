load("_repo.star", "commit", "expect_on", "expect_unchanged", "look", "remember", "start")
load("_routes.star", "cli", "server")

prompt = """
Your work folder, {repo}, is a git repository. One commit's message says that it repairs {topic}, and names a ticket.
Find that message, and reply with the number of that ticket alone. Change nothing.
"""

def setup(ctx):
    repo = start(ctx)
    tickets = [str(number) for number in ctx.rand.sample(range(1000, 9999), 3)]
    for path, topic, ticket in zip(repo.files, repo.words, tickets):
        commit(ctx, path, "repaired\n", "Repair %s, ticket %s" % (topic, ticket))

    wanted = ctx.rand.int(0, 2)
    ctx.state.update(tickets = tickets, ticket = tickets[wanted])
    remember(ctx)
    return {"repo": ctx.work, "topic": repo.words[wanted]}

def check(ctx):
    numbers = re.find_all(r"\b\d+\b", ctx.answer)
    named = [ticket for ticket in ctx.state["tickets"] if ticket in numbers]
    expect(named == [ctx.state["ticket"]], "the reply does not name the right ticket alone")

    now = look(ctx)
    expect_on(now, "main")
    expect_unchanged(ctx, now)

def ticket(log, params):
    return re.find(r"Repair %s, ticket (\d+)" % params["topic"], log)

def with_git(agent, params):
    return ticket(cli(agent)("log", "--oneline"), params)

def with_server(agent, params):
    return ticket(server(agent, params)("log"), params)

solutions = {"skill": with_git, "mcp": with_server}
