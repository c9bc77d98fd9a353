// A server with state, on the official TypeScript SDK. Its ids, times and the order of its lists differ in each run.
//
//   node shop-server.js [regressed]
import { randomBytes, randomInt, randomUUID } from "node:crypto";
import { McpServer, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const price = process.argv[2] === "regressed" ? 12 : 12.5;
const text = (text) => ({ content: [{ type: "text", text }] });
const orders = new Map();
const shelves = ["north", "south", "east"].map((name, i) => ({ id: 3 * randomInt(1, 9000) + i, name })).sort((a, b) => a.id - b.id);
const confirm = inputRequired.elicit({
  message: "Ship it?",
  requestedSchema: { type: "object", properties: { express: { type: "boolean" } }, required: ["express"] },
});

serveStdio(() => {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  server.registerTool("create_order", { inputSchema: z.object({ qty: z.number() }) }, ({ qty }) => {
    const id = `ord_${randomInt(10)}${randomBytes(randomInt(2, 9)).toString("hex")}`;
    orders.set(id, { id, qty, total: qty * price, receipt: randomUUID(), createdAt: new Date().toISOString() });
    return text(`Created order ${id}. It was placed on ${new Date()}.`);
  });
  server.registerTool("get_order", { inputSchema: z.object({ id: z.string() }) }, ({ id }) =>
    orders.has(id) ? { ...text(JSON.stringify(orders.get(id))), structuredContent: orders.get(id) } : { ...text("No such order."), isError: true },
  );
  server.registerTool("list_shelves", {}, () => text(JSON.stringify(shelves)));
  server.registerTool("ship", { inputSchema: z.object({ order: z.string(), shelfId: z.number() }) }, ({ order, shelfId }, ctx) => {
    const answer = ctx.mcpReq.inputResponses?.confirm;
    if (!answer) {
      return inputRequired({ inputRequests: { confirm } });
    }
    const shelf = shelves.find(({ id }) => id === shelfId);
    return text(`Shipped ${orders.get(order).id} from ${shelf.name}, ${answer.content.express ? "express" : "slowly"}`);
  });
  return server;
});
