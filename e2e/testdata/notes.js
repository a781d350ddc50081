// A server that keeps notes in its memory, and does not start without its token.
if (process.env.NOTES_TOKEN !== "tok-" + "5b1e9c77d0") {
  console.error("Error: NOTES_TOKEN is wrong");
  process.exit(2);
}
const notes = [];
const takes = (properties = {}, required = Object.keys(properties)) => ({ type: "object", properties, required });
const text = { type: "string" };
const tools = [
  { name: "add_note", description: "Keep a note.", inputSchema: takes({ title: text, pinned: { type: "boolean" } }, ["title"]) },
  { name: "pin_note", description: "Pin a note.", inputSchema: takes({ id: text }) },
  { name: "list_notes", description: "List all notes.", inputSchema: takes() },
  { name: "crash", description: "End the server.", inputSchema: takes() },
];
const calls = {
  add_note: (given) => notes[notes.push({ id: require("crypto").randomUUID(), ...given }) - 1],
  pin_note: ({ id }) => Object.assign(notes.find((note) => note.id === id), { pinned: true }),
  list_notes: () => notes,
  crash: () => process.exit(1),
};
const call = ({ name, arguments: given }) => {
  try {
    return { content: [{ type: "text", text: JSON.stringify(calls[name](given)) }] };
  } catch {
    return { content: [{ type: "text", text: "no such note" }], isError: true };
  }
};

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", id, ...message }));
  if (method === "initialize") {
    send({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1" } } });
  } else if (method === "tools/list") {
    send({ result: { tools } });
  } else if (method === "tools/call") {
    send({ result: call(params) });
  } else if (id !== undefined) {
    send({ error: { code: -32601, message: "no such method" } });
  }
});
