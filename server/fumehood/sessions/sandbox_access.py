"""Lends a session's sandbox to a call, and explains it when the sandbox fails that call."""

import contextlib
from collections.abc import AsyncIterator

from fumehood_sandbox import Fault, Sandbox
from fumehood_skills import FumehoodError

from ..errors import BackendUnavailableError, SandboxLostError, from_fault
from . import losses
from .lifecycle import SessionLifecycle
from .states import State

_MOST_WAKES = 3


@contextlib.asynccontextmanager
async def using(session: SessionLifecycle, *, writes: bool = True) -> AsyncIterator[Sandbox]:
    """Use the session's sandbox, which is started if there is none."""
    with session.activity.call():
        sandbox = await _live_sandbox(session)
        async with explaining_faults(session, sandbox.id, writes=writes):
            yield sandbox


@contextlib.asynccontextmanager
async def explaining_faults(
    session: SessionLifecycle, sandbox_id: str, *, writes: bool
) -> AsyncIterator[None]:
    """Turn the faults of a call that is under way into errors that say what became of it."""
    try:
        yield
        if writes and await _missed_the_archive(session, sandbox_id):
            raise Fault("sandbox-lost", "The sandbox was lost.")
    except Fault as fault:
        raise await _explain(session, sandbox_id, fault) from None


async def _live_sandbox(session: SessionLifecycle) -> Sandbox:
    for _ in range(_MOST_WAKES):
        session.check_open()
        if sandbox := _ready(session):
            return sandbox
        if not _is_disconnected(session):
            await session.wake()
        if _is_disconnected(session):
            await session.settle()
            session.check_open()
        if _is_disconnected(session):
            raise BackendUnavailableError(
                "The session's sandbox cannot be reached now, and nothing was sent to it. The "
                "server goes on trying. Try again shortly."
            )
    session.check_open()
    if sandbox := _ready(session):
        return sandbox
    raise SandboxLostError("Each new sandbox of the session ended at once. Tell the operator.")


def _ready(session: SessionLifecycle) -> Sandbox | None:
    sandbox = session.sandbox
    return sandbox if session.state is State.LIVE and sandbox and not sandbox.ended.done() else None


def _is_disconnected(session: SessionLifecycle) -> bool:
    return session.state is State.DISCONNECTED


async def _missed_the_archive(session: SessionLifecycle, sandbox_id: str) -> bool:
    """What a call wrote while its session was being parked may not be in the archive."""
    if session.state is State.SAVING:
        await session.settle()
    loss = session.last_loss
    return session.record.sandbox_id != sandbox_id and loss is not None and loss.files == "kept"


async def _explain(session: SessionLifecycle, sandbox_id: str, fault: Fault) -> FumehoodError:
    if fault.code == "file-not-found" and (untold := session.record.loss):
        return from_fault(Fault(fault.code, f"{fault} {losses.notice(untold)}"))
    if fault.code != "sandbox-lost":
        return from_fault(fault)
    await session.settle()
    session.check_open()
    if session.record.sandbox_id == sandbox_id or session.last_loss is None:
        return SandboxLostError(
            "The connection to the sandbox broke during this call, which may or may not have been "
            "carried out. The session has lost nothing so far. Check, and send the call again."
        )
    return SandboxLostError(losses.failed_call(session.last_loss))
