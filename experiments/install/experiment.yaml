format: 1
description: Installing hundreds of objects one MCP call at a time, against a script and batch tools.
world: tenancy
# An object a call takes a real model hours, and each call carries all the earlier ones.
timeout: 4h
token_cap: 150000000
request_cap: 2000

arms:
  baseline: {}

  mcp:
    mcp:
      tenancy: &tenancy
        url: ${world.url}/mcp
        headers: {Authorization: "Bearer ${world.token}"}

  mcp-relay:
    mcp:
      tenancy: {<<: *tenancy, relay: true}

  # Each task's setup has "packctl skill" write this skill again, with the trial's pack in it.
  script:
    skill: skills/install-solution
    shell: {allow: [packctl]}
    secrets: [~/.config/packctl, ~/.cache/packctl]
    files: &target
      ~/.config/packctl/tenancy.yaml: |
        url: ${world.url}
        token: ${world.token}
        production: false

  mcp-batch:
    mcp:
      packctl:
        command: packctl
        args: [mcp, --pack, "${trial.work}/pack", --target, "${trial.home}/.config/packctl/tenancy.yaml"]
    secrets: [~/.config/packctl]
    files: *target
