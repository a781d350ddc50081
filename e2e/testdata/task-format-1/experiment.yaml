format: 1
arms:
  mcp:
    mcp:
      notes: {command: node, args: ["${experiment.dir}/notes.js"], env: {NOTES_TOKEN: "${NOTES_TOKEN}"}}
