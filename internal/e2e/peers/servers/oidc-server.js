// oidc-provider at /oidc, guarding a server on the official TypeScript SDK at /mcp. Both are on loopback.
//
//   node oidc-server.js PORT
//
// A person approves at once. GET /expire ends every access token, and GET /grants lists the grant types so far.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import Provider, { errors } from "oidc-provider";
import { z } from "zod";

const port = Number(process.argv[2]);
const origin = `http://127.0.0.1:${port}`;
const resource = `${origin}/mcp`;

const provider = new Provider(`${origin}/oidc`, {
  scopes: ["openid", "offline_access", "orders"],
  clients: [{ client_id: "job", client_secret: "CANARY job&secret", grant_types: ["client_credentials"], redirect_uris: [], response_types: [] }],
  interactions: { url: () => "/approve" },
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_, indicator) {
        if (indicator !== resource) throw new errors.InvalidTarget();
        return { scope: "orders", accessTokenFormat: "opaque" };
      },
    },
  },
});

const grants = [];
provider.on("grant.success", (ctx) => grants.push(ctx.oidc.params.grant_type));

async function approve(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "tester", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, params.scope);
  await provider.interactionFinished(request, response, { login: { accountId: "tester" }, consent: { grantId: await grant.save() } });
}

const mcp = toNodeHandler(
  createMcpHandler(() => {
    const server = new McpServer({ name: "oidc-server", version: "1.0.0" });
    server.registerTool("echo", { inputSchema: z.object({ message: z.string() }) }, ({ message }) => ({ content: [{ type: "text", text: message }] }));
    return server;
  }),
);

const seen = new Set();

async function guard(request, response) {
  const value = request.headers.authorization?.replace("Bearer ", "");
  const token = value && ((await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value)));
  if (token?.aud !== resource || !token.scopes.has("orders")) {
    return response.writeHead(401, { "WWW-Authenticate": `Bearer resource_metadata="${origin}/about"` }).end();
  }
  seen.add(token);
  return mcp(request, response);
}

const routes = {
  "/mcp": guard,
  "/approve": approve,
  "/about": (_, response) => response.end(JSON.stringify({ resource, authorization_servers: [provider.issuer], scopes_supported: ["orders"] })),
  "/grants": (_, response) => response.end(grants.join(" ")),
  "/expire": (_, response) => Promise.all([...seen].map((token) => token.destroy())).then(() => response.end()),
};

const oidc = provider.callback();
createServer((request, response) => {
  if (request.url.startsWith("/oidc/")) {
    request.originalUrl = request.url;
    request.url = request.url.slice("/oidc".length);
    return oidc(request, response);
  }
  const route = routes[request.url];
  return route ? route(request, response) : response.writeHead(404).end();
}).listen(port, "127.0.0.1");
