# Recorded from the trial pin/mcp/1 of a scripted model, with the agent builtin.
format: 1
steps:
  - call: {tool: add_note, args: {title: "{title}"}}
    save: {saved1: {jq: ".[\"id\"]"}}
  - call: {tool: pin_note, args: {id: "{saved1}"}}
  - say: "I have pinned {title}"
