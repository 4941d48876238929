"""The blocking client: the async client's own methods, over a transport that blocks.

They run with no event loop, so they may await only the transport: not `asyncio.sleep`, a lock or
a task. What has to wait in another way belongs in `Transport`, with a version for each client.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from fumehood_sandbox import Download, Limits

from ..models import SessionInfo
from .async_client import AsyncClient
from .async_execution import AsyncRemoteExecution
from .async_session import AsyncRemoteSession
from .encoding import PathLike
from .facade import Facade, blocking, blocking_context, blocking_iterator, iterate
from .transfers import Source
from .transports import DEFAULT_URL, BlockingTransport, Transport


@dataclass(frozen=True)
class BlockingDownload:
    """A file on its way from a server. `chunks` yields exactly `size` bytes, or raises."""

    size: int
    chunks: Iterator[bytes]


def _download(download: Download) -> BlockingDownload:
    return BlockingDownload(download.size, iterate(download.chunks))


class RemoteExecution(Facade[AsyncRemoteExecution]):
    """A cell that runs to its end whether or not anyone waits."""

    def __init__(self, execution: AsyncRemoteExecution) -> None:
        super().__init__(execution)
        self.id = execution.id
        self.session_id = execution.session_id

    @property
    def done(self) -> bool:
        """Whether it had an outcome in the last answer. `poll()` asks again."""
        return self._target.done

    poll = blocking(AsyncRemoteExecution.poll)
    wait = blocking(AsyncRemoteExecution.wait)
    cancel = blocking(AsyncRemoteExecution.cancel)
    stream = blocking_iterator(AsyncRemoteExecution.stream)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"


def _executions(executions: list[AsyncRemoteExecution]) -> list[RemoteExecution]:
    return [RemoteExecution(each) for each in executions]


class RemoteSession(Facade[AsyncRemoteSession]):
    """An interpreter and a workspace in a sandbox of their own. `with` closes it."""

    def __init__(self, session: AsyncRemoteSession) -> None:
        super().__init__(session)
        self.id = session.id
        self.user_id = session.user_id

    @property
    def backend(self) -> str:
        """The name of what isolates it."""
        return self._target.backend

    @property
    def limits(self) -> Limits:
        """The limits that are really enforced, as of the last answer. `info()` asks again."""
        return self._target.limits

    @property
    def states(self) -> list[str]:
        """The workflow states held, as of the last answer. `info()` asks again."""
        return self._target.states

    @property
    def last_info(self) -> SessionInfo:
        """The description from when it was made or found, or from the last `info()`."""
        return self._target.last_info

    info = blocking(AsyncRemoteSession.info)
    usage = blocking(AsyncRemoteSession.usage)
    export_notebook = blocking(AsyncRemoteSession.export_notebook)
    execute = blocking(AsyncRemoteSession.execute)
    start = blocking(AsyncRemoteSession.start, RemoteExecution)
    stream = blocking_iterator(AsyncRemoteSession.stream)
    call_tool = blocking(AsyncRemoteSession.call_tool)
    get_execution = blocking(AsyncRemoteSession.get_execution, RemoteExecution)
    list_executions = blocking(AsyncRemoteSession.list_executions, _executions)
    interrupt = blocking(AsyncRemoteSession.interrupt)
    run_command = blocking(AsyncRemoteSession.run_command)
    read_file = blocking(AsyncRemoteSession.read_file)
    open_file = blocking_context(AsyncRemoteSession.open_file, _download)
    list_files = blocking(AsyncRemoteSession.list_files)
    delete_file = blocking(AsyncRemoteSession.delete_file)
    close = blocking(AsyncRemoteSession.close)

    # Spelled out because its type is narrower: `data` cannot be an async iterable.
    def write_file(self, path: PathLike, data: Source, *, size: int | None = None) -> None:
        """Write a file whole or not at all. An open file or an iterable is streamed.

        `size`, for data that is streamed, lets a file that cannot fit be refused at once.
        """
        self._run(lambda: self._target.write_file(path, data, size=size))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"


def _sessions(sessions: list[AsyncRemoteSession]) -> list[RemoteSession]:
    return [RemoteSession(each) for each in sessions]


class _NeverSuspendingClient(AsyncClient):
    def _transport(self, url: str, token: str | None) -> Transport:
        return BlockingTransport(url, token)


class Client(Facade[AsyncClient]):
    """A server, over REST. `with` closes its connections, and leaves its sessions.

    Args:
        url: Where the server listens.
        token: Its bearer token. By default, `FUMEHOOD_TOKEN`.
    """

    def __init__(self, url: str = DEFAULT_URL, token: str | None = None) -> None:
        super().__init__(_NeverSuspendingClient(url, token))
        self.url = url

    create_session = blocking(AsyncClient.create_session, RemoteSession)
    get_session = blocking(AsyncClient.get_session, RemoteSession)
    list_sessions = blocking(AsyncClient.list_sessions, _sessions)
    is_admin = blocking(AsyncClient.is_admin)
    list_tools = blocking(AsyncClient.list_tools)
    list_skills = blocking(AsyncClient.list_skills)
    get_skill = blocking(AsyncClient.get_skill)
    read_skill_file = blocking(AsyncClient.read_skill_file)
    plan = blocking(AsyncClient.plan)
    list_functions = blocking(AsyncClient.list_functions)
    call_function = blocking(AsyncClient.call_function)
    close = blocking(AsyncClient.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
