description: One small call, so the schemas are most of the cost.
prompt: Add a service named {name} to the knowledge graph.
params:
  id: {hex: 6}
  name: svc-{id}
expect:
  - call: {tool: read_graph, jq: ".entities[].name", equals: "{name}"}
solutions:
  mcp:
    - call:
        tool: create_entities
        args: &service {entities: [{name: "{name}", entityType: service, observations: []}]}
  compressor:
    - call: {tool: memory_get_tool_schema, args: {tool_name: create_entities}}
    - call: {tool: memory_invoke_tool, args: {tool_name: create_entities, tool_input: *service}}
