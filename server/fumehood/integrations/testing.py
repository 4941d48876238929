"""Real sessions for tests. The server has a thread of its own, so a test may be sync or async."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

from anyio.from_thread import BlockingPortal

from ..client.facade import Facade, blocking
from ..server import CodeExecutionServer
from ..sessions import Session

__all__ = ["AsyncPackSession", "PackSession"]

P = ParamSpec("P")
T = TypeVar("T")


class _SessionInThread(Facade[Session]):
    """A session whose calls run on the event loop of the server's thread."""

    def __init__(self, portal: BlockingPortal, session: Session) -> None:
        super().__init__(session)
        self._portal = portal
        self.id = session.id
        self.backend = session.backend
        self.limits = session.limits

    @property
    def states(self) -> list[str]:
        """The workflow states held now."""
        return self._portal.call(lambda: self._target.states)

    def _run(self, start: Callable[[], Awaitable[T]]) -> T:
        return self._portal.call(start)


def _awaited(
    method: Callable[Concatenate[Session, P], Awaitable[T]],
) -> Callable[Concatenate[_SessionInThread, P], Coroutine[Any, Any, T]]:
    """Like `blocking`, for a caller on another event loop. Cancelling it cancels the call."""

    @functools.wraps(method)
    async def call(self: _SessionInThread, /, *args: P.args, **kwargs: P.kwargs) -> T:
        started = self._portal.start_task_soon(lambda: method(self._target, *args, **kwargs))
        return await asyncio.wrap_future(started)

    return call


class PackSession(_SessionInThread):
    """A `Session` whose methods block."""

    execute = blocking(Session.execute)
    call_tool = blocking(Session.call_tool)
    run_command = blocking(Session.run_command)
    write_file = blocking(Session.write_file)
    read_file = blocking(Session.read_file)
    list_files = blocking(Session.list_files)
    delete_file = blocking(Session.delete_file)
    interrupt = blocking(Session.interrupt)
    info = blocking(Session.info)


class AsyncPackSession(_SessionInThread):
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


class PackRunner:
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
