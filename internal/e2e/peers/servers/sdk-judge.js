// An official TypeScript client as a judge of replies. Each line of stdin is a trial: a revision, the methods to
// call after connecting, and the replies by method. For each it prints a JSON string: why the client refused, or "".
// Usage: node sdk-judge.js 1|2
import { createInterface } from "node:readline";

const { Client, deserializeMessage } =
  process.argv[2] === "2"
    ? await import("@modelcontextprotocol/client")
    : { ...(await import("@modelcontextprotocol/sdk/client/index.js")), ...(await import("@modelcontextprotocol/sdk/shared/stdio.js")) };

const steps = {
  ping: (client) => client.ping(),
  "tools/list": (client) => client.listTools(),
  "tools/call": (client) => client.callTool({ name: "order", arguments: {} }),
  "resources/list": (client) => client.listResources(),
  "resources/templates/list": (client) => client.listResourceTemplates(),
  "resources/read": (client) => client.readResource({ uri: "shop://orders/1" }),
  "prompts/list": (client) => client.listPrompts(),
  "prompts/get": (client) => client.getPrompt({ name: "review" }),
  // Version 2 has no tasks of 2025-11-25.
  "tasks/get": (client) => client.experimental?.tasks?.getTask("t"),
  "completion/complete": (client) => client.complete({ ref: { type: "ref/prompt", name: "review" }, argument: { name: "tone", value: "" } }),
};

async function attempt({ revision, steps: methods, replies }) {
  const transport = {
    async start() {},
    async close() {
      transport.onclose?.();
    },
    async send({ id, method, params }) {
      if (id === undefined) return;
      // The SDK's transports read a line with this call. Where they would go on waiting, this throws.
      const reply = deserializeMessage(JSON.stringify({ ...replies[params?.cursor === undefined ? method : "last page"], id }));
      queueMicrotask(() => transport.onmessage(reply));
    },
  };
  const client = new Client({ name: "judge", version: "1" }, "server/discover" in replies ? { versionNegotiation: { mode: { pin: revision } } } : {});
  try {
    await client.connect(transport);
    for (const method of methods) await steps[method](client);
  } finally {
    await client.close();
  }
}

console.warn = console.debug = () => {};
for await (const line of createInterface({ input: process.stdin })) {
  const refusal = await attempt(JSON.parse(line)).then(() => "", String);
  console.log(JSON.stringify(refusal));
}
