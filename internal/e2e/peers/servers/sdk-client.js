// The official TypeScript client: it calls server-everything's tools that ask and run tasks, and prints what it meets.
// Usage: node sdk-client.js URL | COMMAND [ARG...]
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CreateMessageRequestSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "sdk-client", version: "1" }, { capabilities: { elicitation: {}, sampling: {} } });
client.onerror = (error) => console.log("client error:", error.message);
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  console.log("asked:", params.message);
  return { action: "accept", content: { name: "The maintainer" } };
});
client.setRequestHandler(CreateMessageRequestSchema, ({ params }) => {
  console.log("sampled:", params.messages[0].content.text);
  return { role: "assistant", model: "none", content: { type: "text", text: "Other words." } };
});
await client.connect(
  command.startsWith("http://") ? new StreamableHTTPClientTransport(new URL(command)) : new StdioClientTransport({ command, args }),
);

const print = (result) => console.log("result:", result.content.map((block) => block.text).join("\n"));
await client.ping();
console.log("tools:", (await client.listTools()).tools.map((tool) => tool.name).join(" "));
const research = { name: "simulate-research-query", arguments: { ambiguous: true, topic: "paper" } };
for await (const step of client.experimental.tasks.callToolStream(research, undefined, { task: { ttl: 60000 } })) {
  if (step.type === "error") throw step.error;
  if (step.type === "result") print(step.result);
  else console.log("task:", step.task.status);
}
print(await client.callTool({ name: "trigger-sampling-request", arguments: { prompt: "Say hello" } }));
print(await client.callTool({ name: "trigger-elicitation-request" }));
await client.callTool({ name: "echo", arguments: { message: "new" } }).catch((error) => console.log("refused:", error.message));
client.onerror = undefined;
await client.close();
