"""Joins a server's tools to the SDK, for any transport and revision."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

from mcp.server import apply_extensions
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.types import CallToolRequestParams, CallToolResult, InputRequiredResult, ListToolsResult

from fumehood_skills import FumehoodError

from ...errors import SessionNotFoundError
from ...models.identity import acting_as
from ...server import CodeExecutionServer
from ..confirmations import Confirmations
from . import instructions
from .call import Call
from .connection import McpConnection
from .elicitation import Elicitation, InputNeeded
from .progress import Progress
from .reply import Reply
from .resources import GuideResources
from .text import MAX_TEXT_BYTES, cut
from .tool_list import ToolList

logger = logging.getLogger("fumehood.mcp")

Context = ServerRequestContext[Any, Any]


def mcp_server(
    server: CodeExecutionServer, connection_of: Callable[[Context], McpConnection]
) -> Server[Any]:
    tools = ToolList(server)
    guides = GuideResources(server.catalogue.guides)
    confirmations = Confirmations()

    async def list_tools(context: Context, params: object) -> ListToolsResult:
        return ListToolsResult(tools=tools.listings)

    async def call_tool(
        context: Context, params: CallToolRequestParams
    ) -> CallToolResult | InputRequiredResult:
        with _reporting(context) as progress:
            call = Call(
                connection_of(context), progress, Elicitation(context, params, confirmations)
            )
            try:
                with acting_as(call.caller.identity):
                    return (await _answer(tools, call, params)).result(call)
            except InputNeeded as needed:
                return needed.result

    app: Server[Any] = Server(
        f"fumehood-{server.config.name}",
        version=version("fumehood"),
        instructions=instructions.for_server(server),
        get_tool_input_schema=tools.schema,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=guides.list_resources,
        on_read_resource=guides.read_resource,
    )
    apply_extensions(app, [guides.extension])
    return app


async def _answer(tools: ToolList, call: Call, params: CallToolRequestParams) -> Reply:
    try:
        return await tools.run(call, params.name, params.arguments or {})
    except InputNeeded:
        raise
    except SessionNotFoundError as error:
        if call.session_id:  # It ended during the call, and this answer says so.
            call.connection.forget(call.session_id)
        call.session_id, call.started_session = None, False
        message = f"{error.message} To start one, run code without a session_id."
    except FumehoodError as error:
        message = error.message
    except Exception:
        # The text of an unplanned exception may hold a secret, so it goes to the log alone.
        logger.exception("The MCP tool %.100r failed", params.name)
        message = (
            "The server failed unexpectedly, and its log has the cause. "
            "Try once more, then tell the operator."
        )
    return Reply(cut(message, MAX_TEXT_BYTES), failed=True)


@contextlib.contextmanager
def _reporting(context: Context) -> Iterator[Progress | None]:
    if (context.meta or {}).get("progress_token") is None:
        yield None
        return
    progress = Progress()
    sender = asyncio.create_task(progress.send_with(context.session.report_progress))
    try:
        yield progress
    finally:
        if not sender.cancel() and not sender.cancelled():
            logger.debug("Progress could not be sent", exc_info=sender.exception())
