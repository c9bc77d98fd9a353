// A host on the official TypeScript client, for server-everything. It prints one line for each step.
//
//   sdk-host.js STEPS (stdio COMMAND [ARG...] | http URL | sse URL)
//
// STEPS is a list of echo, elicit, task and wait, which waits for a line on stdin.
import { once } from "node:events";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [wanted, kind, target, ...args] = process.argv.slice(2);
const transports = {
  stdio: () => new StdioClientTransport({ command: target, args, env: process.env, stderr: "ignore" }),
  http: () => new StreamableHTTPClientTransport(new URL(target)),
  sse: () => new SSEClientTransport(new URL(target)),
};

const client = new Client({ name: "typescript-host", version: "1.0.0" }, { capabilities: { elicitation: { form: {} }, tasks: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Example Corp" } }));
await client.connect(transports[kind]());
await client.listTools();

const texts = (result) => JSON.stringify(result.content.map((block) => block.text));
const steps = {
  echo: async () => texts(await client.callTool({ name: "echo", arguments: { message: "héllo" } })),
  elicit: async () => texts(await client.callTool({ name: "trigger-elicitation-request", arguments: {} })),
  async task() {
    const call = { name: "simulate-research-query", arguments: { topic: "parcels" } };
    const seen = new Set();
    for await (const message of client.experimental.tasks.callToolStream(call, CallToolResultSchema, { task: { ttl: 60000 } })) {
      if (message.type === "error") throw message.error;
      if (message.type === "result") return `${[...seen]} ${texts(message.result)}`;
      seen.add(message.type);
    }
  },
  async wait() {
    console.log("waiting");
    await once(process.stdin, "data");
    return "over";
  },
};
for (const step of wanted.split(",")) console.log(`${step}: ${await steps[step]()}`);
await client.close();
process.exit(0);
