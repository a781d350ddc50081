format: 1
description: The gh CLI with a skill against GitHub's MCP servers, on a seeded repository.
world: github

programs:
  gh:
    install: install GitHub's CLI, version 2.102 or later (https://cli.github.com)
  github-mcp-server:
    install: put GitHub's official server on PATH (https://github.com/github/github-mcp-server/releases)

# Each task's vars pick the credential: read-only on tier 1, read-write on tier 2.
arms:
  baseline: {}

  skill:
    skill: skills/gh
    shell:
      allow: [gh]
      deny: [gh auth token, gh auth status --show-token, gh auth status -t, gh auth git-credential, gh alias, gh extension, gh ext, gh config set]
    env: {GH_TOKEN: "${task.token}"}
    files:
      ~/.config/gh/config.yml: |
        version: "1"
        http_unix_socket: ${world.dir}/socket

  mcp:
    optional: true
    mcp:
      github:
        command: github-mcp-server
        args: [stdio, --gh-host, "${world.url}", --toolsets, "default,actions", "--read-only=${task.read_only}"]
        env: {GITHUB_PERSONAL_ACCESS_TOKEN: "${task.token}"}

  # An older and different product, although it gives its name as github-mcp-server.
  mcp-archived:
    npm: "@modelcontextprotocol/server-github@2025.4.8"
    mcp:
      github:
        command: node
        args: [--import, ./redirect.mjs, "${npm:@modelcontextprotocol/server-github}/dist/index.js"]
        env: {GITHUB_PERSONAL_ACCESS_TOKEN: "${task.token}", GITHUB_API_URL: "${world.url}"}
