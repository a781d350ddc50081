prompt = "Which service has the most ERROR lines in {log}? Save its name, and nothing else, to answer.txt."

def setup(ctx):
    """Runs before the agent. It returns the values for the prompt, and keeps the answer in ctx.state."""
    services = ["svc-" + ctx.rand.hex(6) for _ in range(8)]
    lines = ["ERROR %s timed out" % name for i, name in enumerate(services) for _ in range(20 + i)]
    lines += ["INFO %s served a request" % ctx.rand.choice(services) for _ in range(800)]
    ctx.write("app.log", "\n".join(ctx.rand.sample(lines, len(lines))) + "\n")
    ctx.state["answer"] = services[-1]
    ctx.state["log"] = ctx.read("app.log")
    return {"log": "app.log"}

def check(ctx):
    """Runs after the agent, and judges the end state: what must have changed, and what must not."""
    expect((ctx.read("answer.txt") or "").strip() == ctx.state["answer"], "answer.txt does not hold the right service")
    expect(ctx.read("app.log") == ctx.state["log"], "app.log was changed")

# Solutions play the model when there is none. They are optional with --model.

def with_shell(agent, params):
    counts = agent.shell("grep ^ERROR %s | cut -d ' ' -f 2 | sort | uniq -c | sort -rn | head -n 1" % params["log"])
    agent.write("answer.txt", counts.text.split()[1])

def with_script(agent, params):
    agent.skill("logs")
    agent.shell("top-error %s > answer.txt" % params["log"])

solutions = {"shell": with_shell, "script": with_script}
