"""The tools that run cells and end sessions. Their docstrings are what a model reads."""

import asyncio
from typing import Literal

from fumehood_sandbox import Output
from fumehood_skills import FumehoodError

from ...access.actions import Action
from ...errors import from_code
from ...models import ExecutionInfo
from ...models import arguments as checked
from ...sessions import Execution, Session
from .call import Call
from .progress import Progress
from .reply import Reply
from .results import describe_result
from .text import cut, readable

_MAX_SO_FAR_BYTES = 4000


async def execute(
    call: Call,
    code: str,
    session_id: str | None = None,
    language: Literal["python", "bash"] = "python",
    timeout_seconds: float | None = None,
) -> Reply:
    """Run code in a sandbox, like a notebook cell. {sandbox}

    Args:
        session_id: From an earlier result, to keep its variables, files and states.
    """
    # Before a sandbox is started for nothing.
    checked.seconds(timeout_seconds, call.server.config.limits)
    session = await call.session(session_id, Action.RUN_CODE)
    return await _follow(call, session, await session.start(code, language, timeout_seconds))


async def wait(
    call: Call, execution_id: str, session_id: str | None = None, cancel: bool = False
) -> Reply:
    """Wait for a cell that execute_{name}_code left running, and get its result.

    Args:
        cancel: Interrupt the cell first.
    """
    session = await call.existing_session(session_id, Action.RUN_CODE)
    execution = await session.get_execution(execution_id)
    if cancel:
        await execution.cancel()
    return await _follow(call, session, execution)


async def close(call: Call, session_id: str | None = None) -> Reply:
    """End a session, and delete its variables and files. Read the files that you need first."""
    session = await call.existing_session(session_id, Action.CLOSE_SESSION)
    call.connection.forget(session.id)
    await session.close()
    return Reply("The session is closed. Do not pass its id again.")


async def _follow(call: Call, session: Session, execution: Execution) -> Reply:
    """Wait for as long as clients do. If the call is cancelled, the cell runs on."""
    relay = call.progress and asyncio.create_task(_relay(execution, call.progress))
    try:
        info = await execution.poll(wait_seconds=call.server.config.mcp_wait_seconds)
    finally:
        if relay:
            relay.cancel()
    if info.result:
        return describe_result(info.result, in_new_session=call.started_session)
    if info.failure:
        raise from_code(info.failure.code, info.failure.message)
    return _unfinished(call, info, (await call.caller.history(session.id)).current_id)


async def _relay(execution: Execution, progress: Progress) -> None:
    try:
        async for event in execution.stream():
            if isinstance(event, Output):
                progress.write(event.text)
    except FumehoodError:
        return  # The poll reports it.


def _unfinished(call: Call, info: ExecutionInfo, ahead: str | None) -> Reply:
    lines = [f"status: {info.status}", f"execution_id: {info.id}"]
    for stream, text in (("stdout", info.stdout), ("stderr", info.stderr)):
        if text := readable(text).strip("\n"):
            lines.append(f"{stream} so far:\n{cut(text, _MAX_SO_FAR_BYTES)}")
    # The cell ahead may be one whose call was abandoned, so that its id was never told.
    if info.status == "queued" and ahead not in (None, info.id):
        lines.append(f"It waits for the execution {ahead}, which can be cancelled too.")
    lines.append(
        f"next: Do not send the code again. Call wait_{call.name}_execution with this "
        "execution_id and session_id, adding cancel=true to stop it."
    )
    return Reply("\n".join(lines))
