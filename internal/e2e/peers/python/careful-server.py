"""A server on the official Python SDK whose flows are right on every branch, on stdio."""

import uuid

import anyio
import jsonschema
from mcp import McpError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

server = Server("careful-server")
server.experimental.enable_tasks()

PLAN = {"type": "object", "properties": {"plan": {"type": "string", "enum": ["basic", "pro"]}}, "required": ["plan"]}
WEATHER = types.Tool(name="get_weather", inputSchema={"type": "object", "properties": {"city": {"type": "string"}}})


def text(words, failed=False):
    return types.CallToolResult(content=[types.TextContent(type="text", text=words)], isError=failed)


def need(session, *path):
    declared = session.client_params.capabilities
    for name in path:
        declared = getattr(declared, name)
        if declared is None:
            raise ValueError("This needs " + ".".join(path))


def order(answer):
    if answer.action != "accept":
        return text("Nothing was ordered.")
    if not jsonschema.Draft202012Validator(PLAN).is_valid(answer.content):
        return text("That is no plan.", failed=True)
    return text(f"Order {uuid.uuid4()} is for {answer.content['plan']}.")


async def subscribe(ctx):
    need(ctx.session, "elicitation")
    return order(await ctx.session.elicit_form("Which plan?", PLAN))


async def sign_in(ctx):
    need(ctx.session, "elicitation", "url")
    answer = await ctx.session.elicit_url("Sign in, please.", "https://example.com/sign-in", str(uuid.uuid4()))
    return text("Finish in your browser." if answer.action == "accept" else "You are not signed in.")


async def forecast(ctx):
    need(ctx.session, "sampling", "tools")
    messages = [types.SamplingMessage(role="user", content=types.TextContent(type="text", text="Weather in Oslo?"))]
    for _ in range(5):
        reply = await ctx.session.create_message(messages, max_tokens=100, tools=[WEATHER])
        uses = [block for block in reply.content_as_list if block.type == "tool_use"]
        if not uses:
            return text(getattr(reply.content_as_list[0], "text", "No text."))
        results = [types.ToolResultContent(type="tool_result", toolUseId=use.id, content=text("Sunny").content) for use in uses]
        messages += [types.SamplingMessage(role="assistant", content=reply.content), types.SamplingMessage(role="user", content=results)]
    return text("The model never finished.", failed=True)


async def count_roots(ctx):
    need(ctx.session, "roots")
    return text(f"{len((await ctx.session.list_roots()).roots)} roots")


async def plan_later(ctx):
    need(ctx.session, "elicitation")

    async def work(task):
        try:
            return order(await task.elicit("Which plan?", PLAN))
        except McpError as error:
            # Left to the SDK, the task's result would have no content.
            return text(str(error), failed=True)
        except ValueError:
            # The task was cancelled. Any way of ending it again would end the server too.
            await anyio.sleep_forever()

    return await ctx.experimental.run_task(work)


TOOLS = {tool.__name__: tool for tool in (subscribe, sign_in, forecast, count_roots, plan_later)}


@server.list_tools()
async def list_tools():
    required = types.ToolExecution(taskSupport=types.TASK_REQUIRED)
    return [types.Tool(name=name, inputSchema={"type": "object"}, execution=required if name == "plan_later" else None) for name in TOOLS]


@server.call_tool()
async def call_tool(name, _arguments):
    return await TOOLS[name](server.request_context)


run_tool = server.request_handlers[types.CallToolRequest]


async def require_task(request):
    # Inside call_tool, the SDK would turn this error into a tool's failure.
    if request.params.name == "plan_later":
        server.request_context.experimental.validate_task_mode(types.TASK_REQUIRED)
    return await run_tool(request)


server.request_handlers[types.CallToolRequest] = require_task


async def main():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


anyio.run(main)
