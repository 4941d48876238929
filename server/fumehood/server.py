"""The server: a pack's tools and skills, and the sessions that use them."""

import asyncio
import contextlib
import copy
import sys
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Self

from fumehood_sandbox import Backend, Limits, Progress, choose_backend
from fumehood_skills import (
    ConfigError,
    Confirmation,
    PermissionChecker,
    Skill,
    SkillProtocol,
    SkillRegistry,
    SkillResultCache,
)

from .config import ServerConfig
from .errors import InvalidRequestError, ServerStoppedError, faults_as_errors
from .observability import AuditedExecutor, Recorder
from .packs.catalogue import Catalogue
from .packs.tools import ToolRegistry
from .sessions import Hosting, Session, SessionTable
from .sessions.functions import build_executor, flatten
from .sessions.trial import try_out
from .storage import StateFolder

AnySkill = Skill | SkillProtocol | Callable[..., Any]


def print_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


class CodeExecutionServer:
    """Runs agents' code in sandboxes. Use it with `async with`, or serve it with the CLI.

    Args:
        server_config: Its name, its sandboxes' packages and limits, and all other settings.
        tool_registry: The functions that cells can call.
        skills: Guides (`Skill`) and function skills alike.
        cache: Keeps the results of cacheable function skills. With none, nothing is cached.
        confirm: Asks a person about a call that requires confirmation, in place of the client.
        progress: Takes each line about the set-up. By default they go to stderr.
    """

    def __init__(
        self,
        server_config: ServerConfig | None = None,
        tool_registry: ToolRegistry | None = None,
        skills: Iterable[AnySkill | SkillRegistry] | SkillRegistry | None = None,
        *,
        cache: SkillResultCache | None = None,
        confirm: Callable[[Confirmation], bool | Awaitable[bool]] | None = None,
        progress: Progress = print_progress,
    ) -> None:
        self.config = server_config or ServerConfig()
        self.tool_registry = ToolRegistry() if tool_registry is None else tool_registry
        self.skills = list(flatten(skills))
        self.cache = cache
        self.confirm = confirm
        self.progress = progress
        self.permissions = PermissionChecker()
        self._executor: AuditedExecutor | None = None
        self._running: tuple[Hosting, SessionTable] | None = None
        self._cleanup: contextlib.AsyncExitStack | None = None

    def configured(self, **changes: Any) -> Self:
        """Return a server like this one, not yet started, with some settings changed."""
        other = copy.copy(self)
        other.config = self.config.changed(**changes)
        other._executor = other._running = other._cleanup = None
        return other

    @property
    def executor(self) -> AuditedExecutor:
        """The one path by which this server's function skills run."""
        if self._executor is None:
            self._executor = build_executor(self)
        return self._executor

    @property
    def catalogue(self) -> Catalogue:
        """The running server's tools, guides and functions, with search and planning."""
        return self._parts()[0].catalogue

    @property
    def backend(self) -> Backend:
        """The backend that the running server chose."""
        return self._parts()[0].backend

    @property
    def state(self) -> StateFolder:
        """The running server's state folder."""
        return self._parts()[0].state

    @property
    def recorder(self) -> Recorder:
        """What keeps the running server's audit log, metrics and spans."""
        return self._parts()[0].recorder

    async def start(self, *, meanwhile: Callable[[], object] | None = None) -> None:
        """Check the pack, install what sandboxes need, and take up stored sessions.

        `meanwhile` is called in a thread while the first sandbox loads the pack.
        """
        if self._cleanup:
            raise ConfigError("This server is running already. Stop it before starting it again.")
        config = self.config
        if config.keep_sessions and config.state_dir is None:
            raise ConfigError("keep_sessions needs a place to keep them. Set state_dir too.")
        catalogue = catalogue_of(self)
        pack, digest = await asyncio.to_thread(catalogue.pack, config)
        async with contextlib.AsyncExitStack() as stack:
            state = StateFolder(config.state_dir)
            stack.callback(state.close)
            recorder = self.executor.recorder = Recorder(config, state)
            stack.callback(setattr, self.executor, "recorder", None)
            with faults_as_errors():
                settings = config.backend_settings(state.owner)
                backend = await choose_backend(config.backend, settings, self.progress)
            stack.push_async_callback(backend.close)
            hosting = Hosting(
                config, backend, state, catalogue, self.executor, recorder, pack, digest
            )
            table = SessionTable(hosting)
            stack.push_async_callback(table.stop)
            side_work = meanwhile and asyncio.create_task(asyncio.to_thread(meanwhile))
            await try_out(hosting, table.pool)
            if side_work:
                await side_work
            await table.recover()
            self._running, self._cleanup = (hosting, table), stack.pop_all()

    async def stop(self) -> None:
        """Free every sandbox. With a `state_dir` their sessions are parked, or kept running."""
        cleanup, self._cleanup, self._running = self._cleanup, None, None
        if cleanup:
            await asyncio.shield(cleanup.aclose())

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    async def create_session(
        self, limits: Limits | None = None, user_id: str | None = None
    ) -> Session:
        """Start a session. `limits` may lower the server's, and never raise them."""
        if not isinstance(limits, Limits | None):
            raise InvalidRequestError("limits must be a Limits, such as Limits(memory='512MiB').")
        return await self._parts()[1].create(limits, user_id)

    async def get_session(self, id: str, *, user_id: str | None = None) -> Session:
        """Find a session. With a `user_id`, anyone else's does not exist."""
        return self._parts()[1].get(id, user_id)

    async def list_sessions(self, *, user_id: str | None = None) -> list[Session]:
        """List the sessions, parked ones too: all of them, or one user's."""
        return self._parts()[1].list(user_id)

    async def pool_filled(self) -> None:
        """Wait until the warm pool has all the spares that it has room for."""
        await self._parts()[1].pool.filled()

    def _parts(self) -> tuple[Hosting, SessionTable]:
        if self._running is None:
            raise ServerStoppedError("The server is not running. Use it in `async with server:`.")
        return self._running


def catalogue_of(server: CodeExecutionServer) -> Catalogue:
    """Check a server's tools, guides and functions against each other, with no need to start it."""
    guides = [each for each in server.skills if isinstance(each, Skill)]
    return Catalogue(server.tool_registry, guides, server.executor.registry)
