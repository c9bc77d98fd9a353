// A server on the official TypeScript SDK whose flows are right on every branch, on stdio in both eras.
// It checks each answer, and seals its requestState.
import { randomBytes, randomUUID } from "node:crypto";
import { McpServer, acceptedContent, createRequestStateCodec, inputRequired, inputResponse } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const store = new InMemoryTaskStore();
const codec = createRequestStateCodec({ key: randomBytes(32) });
const text = (text) => ({ content: [{ type: "text", text }] });
const failure = (why) => ({ ...text(why), isError: true });
const userSays = (text) => ({ role: "user", content: { type: "text", text } });
const answerTo = (ctx, key) => inputResponse(ctx.mcpReq.inputResponses, key);
const saidNo = (answer) => answer.kind === "elicit" && answer.action !== "accept";

const planSchema = z.object({ plan: z.enum(["basic", "pro"]), seats: z.number().int().min(1).optional() });
const sureSchema = z.object({ sure: z.boolean() });
const planForm = inputRequired.elicit({ message: "Which plan?", requestedSchema: planSchema });

async function subscribe(ctx) {
  const state = ctx.mcpReq.requestState();
  const key = state ? "sure" : "plan";
  if (saidNo(answerTo(ctx, key))) {
    return text("Nothing was ordered.");
  }
  const plan = state?.plan ?? acceptedContent(ctx.mcpReq.inputResponses, key, planSchema)?.plan;
  if (!plan) {
    return inputRequired({ inputRequests: { plan: planForm } });
  }
  const confirmed = state && acceptedContent(ctx.mcpReq.inputResponses, key, sureSchema);
  if (confirmed) {
    return text(confirmed.sure ? `Order ${randomUUID()} is for ${plan}.` : "Nothing was ordered.");
  }
  const sure = inputRequired.elicit({ message: `Order ${plan} at ${new Date().toISOString()}?`, requestedSchema: sureSchema });
  return inputRequired({ inputRequests: { sure }, requestState: await codec.mint({ plan }, ctx) });
}

// Nobody ever completes the page, so it is asked for again until the user gives up.
function signIn(ctx) {
  const page = inputRequired.elicitUrl({ message: "Sign in, please.", url: `https://example.com/sign-in?once=${randomUUID()}` });
  return saidNo(answerTo(ctx, "page")) ? text("You are not signed in.") : inputRequired({ inputRequests: { page } });
}

const weatherTool = { name: "get_weather", inputSchema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] } };

async function forecast(ctx) {
  const state = ctx.mcpReq.requestState();
  const messages = state?.messages ?? [userSays("What is the weather in Oslo?")];
  const answer = answerTo(ctx, "turn");
  if (state && answer.kind === "sampling") {
    const blocks = [answer.result.content].flat();
    const uses = blocks.filter((block) => block.type === "tool_use");
    if (uses.length === 0) {
      return blocks[0]?.text ? text(blocks[0].text) : failure("The model gave no text.");
    }
    const run = (use) => (use.name === weatherTool.name && typeof use.input.city === "string" ? text("Sunny") : failure("Bad call"));
    const results = uses.map((use) => ({ type: "tool_result", toolUseId: use.id, ...run(use) }));
    messages.push({ role: "assistant", content: blocks }, { role: "user", content: results });
  }
  const turn = inputRequired.createMessage({ messages, maxTokens: 100, tools: [weatherTool] });
  return inputRequired({ inputRequests: { turn }, requestState: await codec.mint({ messages }, ctx) });
}

function countRoots(ctx) {
  const answer = answerTo(ctx, "roots");
  return answer.kind === "roots" ? text(`${answer.roots.length} roots`) : inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
}

async function planLater(task) {
  const { plan } = await task.requireInput({ plan: planForm });
  if (plan.action !== "accept") {
    return task.complete(text("Nothing was ordered."));
  }
  const parsed = planSchema.safeParse(plan.content);
  return task.complete(parsed.success ? text(`The plan is ${parsed.data.plan}.`) : failure("That is no plan."));
}

serveStdio(({ era }) => {
  const tasks = new TasksExtension(store, { defaultPollIntervalMs: 50 });
  const options = { extensions: era === "modern" ? [tasks] : [], requestState: { verify: codec.verify } };
  const server = new McpServer({ name: "careful-server", version: "1.0.0" }, options);
  for (const [name, run] of Object.entries({ subscribe, sign_in: signIn, forecast, count_roots: countRoots })) {
    server.registerTool(name, {}, run);
  }
  if (era === "modern") {
    server.registerTool("plan_later", {}, async (ctx) => {
      const created = await tasks.create(ctx);
      const task = store.handle(created.taskId);
      planLater(task).catch((error) => task.signal.aborted || task.fail({ code: -32603, message: error.message }));
      return created;
    });
  }
  return server;
});
