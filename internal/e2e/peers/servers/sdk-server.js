// A server on the official TypeScript SDK, for what the published servers lack:
// sampling with tools and eliciting in both eras, and the tasks extension.
//
//   node sdk-server.js         stdio
//   node sdk-server.js PORT    Streamable HTTP on loopback
//
// A tool returns inputRequired(...). In the older era the SDK turns that into pushed requests.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  McpServer,
  WebStandardStreamableHTTPServerTransport,
  createMcpHandler,
  inputRequired,
  isLegacyRequest,
} from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const store = new InMemoryTaskStore();
const text = (text) => ({ content: [{ type: "text", text }] });
const userSays = (text) => ({ role: "user", content: { type: "text", text } });

const colourForm = inputRequired.elicit({
  message: "Which colour?",
  requestedSchema: { type: "object", properties: { colour: { type: "string" } }, required: ["colour"] },
});

// Each of these tools asks one question and returns the answer as JSON text.
const questions = {
  elicit_form: colourForm,
  elicit_url: inputRequired.elicitUrl({ message: "Sign in, please.", url: "https://example.com/sign-in" }),
  sample: inputRequired.createMessage({ messages: [userSays("Name a colour.")], maxTokens: 50 }),
  roots: inputRequired.listRoots(),
};

const weatherTool = {
  name: "get_weather",
  description: "Returns the weather in a city.",
  inputSchema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
};

function sampleWithTools(ctx) {
  const messages = JSON.parse(ctx.mcpReq.requestState() ?? "null") ?? [userSays("What is the weather in Oslo?")];
  const answer = ctx.mcpReq.inputResponses?.turn;
  if (answer) {
    const blocks = [answer.content].flat();
    const uses = blocks.filter((block) => block.type === "tool_use");
    if (uses.length === 0) {
      return text(`After ${(messages.length + 1) / 2} turns: ${blocks.map((block) => block.text).join(" ")}`);
    }
    const results = uses.map((use) => ({ type: "tool_result", toolUseId: use.id, ...text(`Sunny in ${use.input.city}`) }));
    messages.push({ role: "assistant", content: blocks }, { role: "user", content: results });
  }
  const turn = inputRequired.createMessage({ messages, maxTokens: 100, tools: [weatherTool], toolChoice: { mode: "auto" } });
  return inputRequired({ inputRequests: { turn }, requestState: JSON.stringify(messages) });
}

// Each of these tools is a task, which ends this way after `ms` milliseconds unless it is cancelled.
const endings = {
  task_complete: (task) => task.complete(text("The task is done.")),
  task_tool_error: (task) => task.complete({ ...text("The tool failed."), isError: true }),
  task_fail: (task) => task.fail({ code: -32603, message: "The task broke." }),
  task_input: async (task) => task.complete(text(JSON.stringify((await task.requireInput({ answer: colourForm })).answer))),
};

function build({ era }) {
  const tasks = new TasksExtension(store, { defaultPollIntervalMs: 50 });
  const server = new McpServer({ name: "sdk-server", version: "1.0.0" }, { extensions: era === "modern" ? [tasks] : [] });
  server.registerTool("echo", { inputSchema: z.object({ message: z.string() }) }, ({ message }) => text(message));
  for (const [name, answer] of Object.entries(questions)) {
    server.registerTool(name, {}, (ctx) => {
      const given = ctx.mcpReq.inputResponses?.answer;
      return given ? text(JSON.stringify(given)) : inputRequired({ inputRequests: { answer } });
    });
  }
  server.registerTool("sample_with_tools", {}, sampleWithTools);
  for (const [name, end] of era === "modern" ? Object.entries(endings) : []) {
    server.registerTool(name, { inputSchema: z.object({ ms: z.number().default(100) }) }, async ({ ms }, ctx) => {
      const created = await tasks.create(ctx);
      const task = store.handle(created.taskId);
      sleep(ms, null, { signal: task.signal, ref: false })
        .then(() => end(task))
        .catch((error) => task.signal.aborted || task.fail({ code: -32603, message: error.message }));
      return created;
    });
  }
  return server;
}

// The SDK's own fallback for the older era has no sessions, and so cannot push requests.
const sessions = new Map();

async function serveSession(request) {
  const id = request.headers.get("mcp-session-id");
  if (id) {
    return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
  }
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: (id) => sessions.delete(id),
  });
  await build({ era: "legacy" }).connect(transport);
  return transport.handleRequest(request);
}

const port = process.argv[2];
if (port) {
  const modern = createMcpHandler(build, { legacy: "reject" });
  const fetch = async (request) => ((await isLegacyRequest(request)) ? serveSession(request) : modern.fetch(request));
  createServer(toNodeHandler({ fetch })).listen(Number(port), "127.0.0.1");
} else {
  serveStdio(build);
}
