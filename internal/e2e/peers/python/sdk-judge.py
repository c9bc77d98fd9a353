"""The official Python client as a judge of replies. It reads and prints what servers/sdk-judge.js does."""

import json
import logging
import sys

import anyio
from mcp import ClientSession, types
from mcp.shared.message import SessionMessage

STEPS = {
    "ping": lambda session: session.send_ping(),
    "tools/list": lambda session: session.list_tools(),
    "tools/call": lambda session: session.call_tool("order", {}),
    "resources/list": lambda session: session.list_resources(),
    "resources/templates/list": lambda session: session.list_resource_templates(),
    "resources/read": lambda session: session.read_resource("shop://orders/1"),
    "prompts/list": lambda session: session.list_prompts(),
    "prompts/get": lambda session: session.get_prompt("review"),
    "tasks/get": lambda session: session.experimental.get_task("t"),
    "completion/complete": lambda session: session.complete(
        types.PromptReference(type="ref/prompt", name="review"), {"name": "tone", "value": ""}
    ),
}


async def serve(replies, requests, responses):
    async for sent in requests:
        request = sent.message.root
        if isinstance(request, types.JSONRPCRequest):
            # The SDK's transports read a line with this call. Where they would go on waiting, this raises.
            line = json.dumps({**replies[request.method], "id": request.id})
            await responses.send(SessionMessage(types.JSONRPCMessage.model_validate_json(line)))


async def attempt(trial):
    to_server, requests = anyio.create_memory_object_stream(1)
    responses, from_server = anyio.create_memory_object_stream(1)
    async with anyio.create_task_group() as group, ClientSession(from_server, to_server) as session:
        group.start_soon(serve, trial["replies"], requests, responses)
        await session.initialize()
        for step in trial["steps"]:
            await STEPS[step](session)
        group.cancel_scope.cancel()


async def main():
    logging.disable()
    for line in sys.stdin:
        refusal = ""
        try:
            await attempt(json.loads(line))
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            refusal = repr(error)
        print(json.dumps(refusal))


anyio.run(main)
