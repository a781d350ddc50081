// A server whose one tool returns JSON, many lines, markup and the image in PICTURE.
const send = (id, result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
const markup = '</pre><b id="planted">bold</b>';
const rows = Array.from({ length: 40 }, (_, id) => ({ id, title: id ? "Row " + id : markup }));
console.error("camera: ready");

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    send(id, { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "camera", version: "1.0" } });
  } else if (method === "tools/list") {
    const tool = (name) => ({ name, description: "Take a picture. " + markup, inputSchema: { type: "object", properties: {} } });
    send(id, { tools: [tool("rows"), tool("shoot")] });
  } else if (method === "tools/call" && params.name === "rows") {
    send(id, { content: [{ type: "text", text: JSON.stringify(rows) }] });
  } else if (method === "tools/call") {
    send(id, { content: [{ type: "image", mimeType: "image/png", data: process.env.PICTURE }] });
  } else if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601, message: "no such method" } }));
  }
});
