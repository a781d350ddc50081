format: 1
description: The git CLI with a short skill against the MCP project's git server, on a seeded repository.

# The longest solution takes six requests. These caps end a small model's loops early.
request_cap: 20
repeat_cap: 4

# The work folder is the repository, as it is when an agent works on a project.
# Reading git's own files would be a way round the surface, so they count as secret.
arms:
  baseline:
    max_trials: 5
    secrets: &internals [.git/*]

  skill:
    skill: skills/git
    shell: {allow: [git, cd]}
    secrets: *internals

  mcp:
    pypi: mcp-server-git==2026.10.19
    mcp:
      git:
        command: mcp-server-git
        env: {GIT_PYTHON_GIT_EXECUTABLE: "${program:git}"}
    secrets: *internals
