format: 1
prompt: Keep a note with the title {title}, and pin it.
params: {title: {hex: 8}}
setup:
  - call: {tool: add_note, args: {title: first}}
expect:
  - call: {tool: list_notes, jq: ".[] | select(.pinned).title", equals: "{title}"}
  - call: {tool: list_notes, jq: ".[0]", unchanged: true}
  - used: {tool: pin_note}
  - not_used: {tool: list_notes}
  - answer: {contains: "{title}"}
