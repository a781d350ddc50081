format: 1
description: Two savers in front of the MCP project's memory server, beside the server as it is.

arms:
  mcp:
    mcp:
      memory: &memory
        command: npx
        args: [-y, "@modelcontextprotocol/server-memory@2026.8.31"]
        env: {MEMORY_FILE_PATH: "${trial.home}/memory.jsonl"}

  # Our relay leaves the schemas as they are, and saves a large result to disk.
  mcp-relay:
    mcp:
      memory: {<<: *memory, relay: true}
    solution: mcp

  # Atlassian Labs' mcp-compressor offers two tools in place of the server's, and each schema on demand.
  compressor:
    pypi: mcp-compressor==0.38.2
    mcp:
      memory: {<<: *memory, via: [mcp-compressor, --server-name, memory, --]}

  # With --shrinkfit it also shortens a large result, and gives the whole one on request.
  compressor-shrinkfit:
    pypi: mcp-compressor==0.38.2
    mcp:
      memory: {<<: *memory, via: [mcp-compressor, --server-name, memory, --shrinkfit, --]}
    solution: compressor
