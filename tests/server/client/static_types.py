"""Checked by mypy, and never run. An ignored error that stops occurring fails the check."""

from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from fumehood import (
    AsyncPackSession,
    AsyncRemoteExecution,
    AsyncRemoteSession,
    BlockingDownload,
    Client,
    Execution,
    ExecutionLike,
    ExecutionResult,
    Output,
    PackSession,
    RemoteExecution,
    RemoteSession,
    Session,
    SessionLike,
    SessionProtocol,
    Usage,
)


def both_sessions_satisfy_the_protocol(session: Session | AsyncRemoteSession) -> SessionLike:
    return session


def both_executions_satisfy_theirs(execution: Execution | AsyncRemoteExecution) -> ExecutionLike:
    return execution


def any_session_serves_the_built_in_skills(session: SessionLike) -> SessionProtocol:
    return session


def a_blocking_session_does_not(session: RemoteSession) -> SessionLike:
    return session  # type: ignore[return-value]


def blocking_calls_have_blocking_results(client: Client) -> None:
    assert_type(client.list_sessions(), list[RemoteSession])
    with client.create_session() as session, session.open_file("a") as download:
        assert_type(session, RemoteSession)
        assert_type(download, BlockingDownload)
        assert_type(session.usage(), Usage | None)
        assert_type(session.start("1", language="bash"), RemoteExecution)
        assert_type(session.list_executions(last=1)[0].wait(), ExecutionResult)
        assert_type(session.stream("1"), Iterator[Output | ExecutionResult])


def blocking_calls_check_arguments(session: RemoteSession, chunks: AsyncIterator[bytes]) -> None:
    session.execute("1", "ruby")  # type: ignore[arg-type]
    session.execute("1", timeout=1)  # type: ignore[call-arg]
    session.stream()  # type: ignore[call-arg]
    session.open_file(1)  # type: ignore[arg-type]
    session.write_file("a", chunks)  # type: ignore[arg-type]


async def the_fixtures_are_typed(blocking: PackSession, awaited: AsyncPackSession) -> None:
    assert_type(blocking.read_file("a"), bytes)
    assert_type(await awaited.read_file("a"), bytes)
    blocking.execute(1)  # type: ignore[arg-type]
    await awaited.execute(1)  # type: ignore[arg-type]


def a_mistyped_name_is_an_error() -> None:
    from fumehood import Clint  # type: ignore[attr-defined]  # noqa: F401
