"""Running cells, tools and programs in a session."""

import contextlib
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Query, Request, Response

from fumehood_sandbox import ExecutionResult

from ....access.actions import Action
from ....access.caller import Caller
from ....models import ExecutionInfo
from ....sessions import Execution
from ..bodies import CellRequest, CommandAnswer, CommandRequest, ToolRequest
from ..idempotency import Answer, once
from ..inputs import Key, User, new_router
from ..listings import JsonListing, page_turn
from ..openapi import EVENTS
from ..streams import HeldResponse, command_stream, event_stream, wants_events

router = new_router("/v1/sessions/{id}", "executions")


@router.post("/execute", response_model=ExecutionResult, responses=EVENTS)
async def execute(
    id: str, body: CellRequest, request: Request, caller: User, key: Key = None
) -> Response:
    """Run a cell and answer with its result. `Accept: text/event-stream` streams its output."""
    execution = await _start(caller, id, body, key)
    if wants_events(request):
        response = event_stream(execution)
    else:
        response = Response((await execution).model_dump_json(), media_type="application/json")
    response.headers["Location"] = _location(execution)
    return response


@router.post("/executions", status_code=202)
async def start_execution(
    id: str, body: CellRequest, response: Response, caller: User, key: Key = None
) -> ExecutionInfo:
    """Queue a cell and answer at once."""
    execution = await _start(caller, id, body, key)
    response.headers["Location"] = _location(execution)
    return await execution.poll()


@router.get("/executions", response_model=list[ExecutionInfo])
async def list_executions(
    id: str, request: Request, caller: User, last: Annotated[int, Query(ge=0, le=1000)] = 100
) -> Response:
    """List the newest executions, oldest first."""
    return JsonListing(request, (await caller.history(id)).infos(last))


@router.get("/executions/{execution_id}", response_model=ExecutionInfo, responses=EVENTS)
async def get_execution(
    id: str,
    execution_id: str,
    request: Request,
    caller: User,
    wait_seconds: Annotated[float, Query(ge=0, le=3600)] = 0,
) -> Response:
    """Report an execution once it ends or `wait_seconds` pass, or stream it as `/execute` does."""
    history = await caller.history(id)
    async with contextlib.nullcontext() if history.is_open(execution_id) else page_turn(request):
        execution = await history.get(execution_id)
    if wants_events(request):
        return event_stream(execution)
    return Answer.of(await execution.poll(wait_seconds=wait_seconds)).response()


@router.post("/executions/{execution_id}/cancel", status_code=204)
async def cancel_execution(id: str, execution_id: str, caller: User) -> None:
    """Interrupt an execution, or take it out of the queue."""
    session = await caller.session(id, Action.INTERRUPT)
    execution = await session.get_execution(execution_id)
    await execution.cancel()


@router.post("/interrupt", status_code=204)
async def interrupt(id: str, caller: User) -> None:
    """Interrupt the running cell, if there is one."""
    session = await caller.session(id, Action.INTERRUPT)
    await session.interrupt()


@router.post("/tools/{name}")
async def call_tool(
    id: str, name: str, caller: User, body: ToolRequest | None = None, key: Key = None
) -> ExecutionResult:
    """Call a tool. Its return value, as JSON, is the result's `data`."""
    body = body or ToolRequest()
    session = await caller.session(id, Action.RUN_CODE)
    return await session.call_tool(
        name, body.arguments, timeout_seconds=body.timeout_seconds, idempotency_key=key
    )


@router.post("/commands", response_model=CommandAnswer)
async def run_command(
    id: str, body: CommandRequest, request: Request, caller: User, key: Key = None
) -> Response:
    """Run a program, with no shell, beside any cell. Its streams are exact bytes in base64."""
    commands = await caller.commands(id)

    @contextlib.asynccontextmanager
    async def answering() -> AsyncIterator[Response]:
        async with contextlib.AsyncExitStack() as until_sent:

            async def run() -> Answer:
                result = await until_sent.enter_async_context(
                    commands.run(body.argv, body.stdin, body.cwd, body.env, body.timeout_seconds)
                )
                size = len(result.stdout) + len(result.stderr)
                return Answer(size, lambda: command_stream(result))

            yield await once(request, key, run)

    return HeldResponse(answering())


async def _start(caller: Caller, id: str, cell: CellRequest, key: str | None) -> Execution:
    session = await caller.session(id, Action.RUN_CODE)
    return await session.start(cell.code, cell.language, cell.timeout_seconds, idempotency_key=key)


def _location(execution: Execution) -> str:
    return f"/v1/sessions/{execution.session_id}/executions/{execution.id}"
