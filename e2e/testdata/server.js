// A server with no dependencies, whose habits are chosen by variables. It logs each method to the file in LOG.
const fs = require("fs");
const env = process.env;
const object = (properties = {}) => ({ type: "object", properties });
const tools = env.TOOLS ? JSON.parse(fs.readFileSync(env.TOOLS, "utf8")) : [
  { name: "where", description: "Say where and how the server runs.", inputSchema: object() },
  { name: "unlock", description: "Offer the further tool.", inputSchema: object() },
  { name: "large", description: "Return so many bytes.", inputSchema: object({ bytes: { type: "integer" } }) },
  { name: "garble", description: "Reply with what no client can read.", inputSchema: object() },
  { name: "keep", description: "Keep a row, slowly.", inputSchema: object({ row: { type: "integer" } }) },
];
const nest = (depth) => '{"a":'.repeat(depth) + 1 + "}".repeat(depth);
// JSON.stringify cannot write so deep a value.
const encode = (message) => JSON.stringify(message).replace(/"NEST(\d+)"/, (_, depth) => nest(depth));
const send = (message) => process.stdout.write(encode({ jsonrpc: "2.0", ...message }) + "\n");
const text = (text) => ({ content: [{ type: "text", text }] });
const log = (line) => env.LOG && fs.appendFileSync(env.LOG, line + "\n");

if (env.DIE) {
  console.error("Error: cannot connect to", env.DIE, ...process.argv.slice(2));
  process.exit(3);
}
console.log('Starting...\n{"level":"info","msg":{"jsonrpc":"2.0"}}');

const calls = {
  where: () => text(JSON.stringify({ cwd: process.cwd(), files: fs.readdirSync("."), note: env.NOTE, args: process.argv.slice(2) })),
  unlock: () => {
    tools.push({ name: "further", description: "Is new.", inputSchema: object() });
    setTimeout(() => send({ method: "notifications/tools/list_changed" }), 200);
    return text("unlocked");
  },
  further: () => text("hello"),
  large: ({ bytes, as }) => {
    if (as === "structure") return { content: [], structuredContent: "NEST" + bytes };
    if (as === "list") return text(JSON.stringify(Array(bytes).fill(1)));
    return text(as === "nest" ? nest(bytes) : "x".repeat(bytes));
  },
  garble: () => ({ content: [{ type: "hologram" }] }),
  keep: async ({ row }) => {
    log("keep " + row);
    await new Promise((resolve) => setTimeout(resolve, 10));
    return { ...text("kept"), isError: row < 0 };
  },
};

require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  log(method);
  const about = { capabilities: { tools: { listChanged: true } }, instructions: "Ask where first." };
  if (method === "initialize" && !env.MODERN) {
    send({ id, result: { ...about, protocolVersion: params.protocolVersion, serverInfo: { name: "test", version: "1.0" } } });
  } else if (method === "server/discover" && env.MODERN) {
    send({ id, result: { ...about, resultType: "complete", supportedVersions: ["2026-07-28"] } });
  } else if (method === "tools/list") {
    send({ id, result: { tools } });
  } else if (method === "tools/call") {
    send({ id, result: await calls[params.name](params.arguments) });
  } else if (method !== "subscriptions/listen") {
    send({ id, error: { code: -32601, message: "no such method" } });
  }
});
