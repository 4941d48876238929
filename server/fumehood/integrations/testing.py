"""Real sessions for tests. The server has a thread of its own, so a test may be sync or async."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

from anyio.from_thread import BlockingPortal

from ..server import CodeExecutionServer
from ..sessions import Session

__all__ = ["AsyncPackSession", "PackSession"]

P = ParamSpec("P")
T = TypeVar("T")
Method = Callable[Concatenate[Session, P], Coroutine[Any, Any, T]]


class _Handle:
    def __init__(self, portal: BlockingPortal, session: Session) -> None:
        self._portal = portal
        self._session = session
        self.id = session.id
        self.backend = session.backend
        self.limits = session.limits

    @property
    def states(self) -> list[str]:
        """The workflow states held now."""
        return self._portal.call(lambda: self._session.states)


def _blocking(method: Method[P, T]) -> Callable[Concatenate[_Handle, P], T]:
    @functools.wraps(method)
    def call(self: _Handle, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._portal.call(lambda: method(self._session, *args, **kwargs))

    return call


def _awaited(method: Method[P, T]) -> Callable[Concatenate[_Handle, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: _Handle, /, *args: P.args, **kwargs: P.kwargs) -> T:
        started = self._portal.start_task_soon(lambda: method(self._session, *args, **kwargs))
        return await asyncio.wrap_future(started)

    return call


class PackSession(_Handle):
    """A `Session` whose methods block."""

    execute = _blocking(Session.execute)
    call_tool = _blocking(Session.call_tool)
    run_command = _blocking(Session.run_command)
    write_file = _blocking(Session.write_file)
    read_file = _blocking(Session.read_file)
    list_files = _blocking(Session.list_files)
    delete_file = _blocking(Session.delete_file)
    interrupt = _blocking(Session.interrupt)
    info = _blocking(Session.info)


class AsyncPackSession(_Handle):
    """A `Session` that any event loop can await."""

    execute = _awaited(Session.execute)
    call_tool = _awaited(Session.call_tool)
    run_command = _awaited(Session.run_command)
    write_file = _awaited(Session.write_file)
    read_file = _awaited(Session.read_file)
    list_files = _awaited(Session.list_files)
    delete_file = _awaited(Session.delete_file)
    interrupt = _awaited(Session.interrupt)
    info = _awaited(Session.info)


class Bench:
    """Keeps the latest pack's server running from one test to the next."""

    def __init__(self, portal: BlockingPortal) -> None:
        self.portal = portal
        self._running: tuple[CodeExecutionServer, CodeExecutionServer] | None = None

    def create_session(self, pack: CodeExecutionServer) -> Session:
        if self._running is None or self._running[0] is not pack:
            self.stop()
            server = pack.configured(state_dir=None, keep_sessions=False)
            self.portal.call(server.start)
            self._running = pack, server
        return self.portal.call(self._running[1].create_session)

    def stop(self) -> None:
        running, self._running = self._running, None
        if running:
            self.portal.call(running[1].stop)
