"""The server: builds the storage, the backend and the sessions' shared parts, and wires them."""

import asyncio
import contextlib
import copy
import functools
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from fumehood_sandbox import Backend, Fault, Limits, Progress, choose_backend
from fumehood_skills import (
    ConfigError,
    PermissionChecker,
    Skill,
    SkillRegistry,
    SkillResultCache,
)

from .config import ServerConfig
from .errors import InvalidRequestError, ServerStoppedError, StorageError, faults_as_errors
from .observability import AuditedExecutor, Recorder
from .packs.catalogue import Catalogue
from .packs.tools import ToolRegistry
from .sessions import Session, SessionRegistry
from .sessions.admission import Occupant
from .sessions.capacity import Capacity
from .sessions.expiry import Chore, Expiry, Sweeper
from .sessions.factory import SessionFactory
from .sessions.functions import AnySkill, Confirm, SessionsForSkills, build_executor, flatten
from .sessions.launcher import Launcher
from .sessions.pool import Pool
from .sessions.startup_check import try_out
from .storage import StateFolder, Storage
from .tasks import BackgroundTasks


def print_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class _Running:
    """What the interfaces use of a running server."""

    folder: StateFolder
    storage: Storage
    backend: Backend
    catalogue: Catalogue
    recorder: Recorder
    sessions: SessionRegistry
    pool: Pool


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
        confirm: Confirm | None = None,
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
        self._running: _Running | None = None
        self._cleanup: contextlib.AsyncExitStack | None = None

    def configured(self, **changes: Any) -> Self:
        """Return a server like this one, not yet started, with some settings changed."""
        other = copy.copy(self)
        other.config = self.config.changed(**changes)
        vars(other).update(_executor=None, _running=None, _cleanup=None)
        return other

    @property
    def executor(self) -> AuditedExecutor:
        """The one path by which this server's function skills run."""
        if self._executor is None:
            sessions = SessionsForSkills(lambda: self.sessions, lambda: self.catalogue)
            self._executor = build_executor(
                self.config, self.skills, sessions, self.permissions, self.cache, self.confirm
            )
        return self._executor

    @property
    def catalogue(self) -> Catalogue:
        """The running server's tools, guides and functions, with search and planning."""
        return self._parts().catalogue

    @property
    def backend(self) -> Backend:
        """The backend that the running server chose."""
        return self._parts().backend

    @property
    def state_folder(self) -> StateFolder:
        """The running server's state folder, which is temporary if there is no `state_dir`."""
        return self._parts().folder

    @property
    def storage(self) -> Storage:
        """What the running server keeps."""
        return self._parts().storage

    @property
    def recorder(self) -> Recorder:
        """What keeps the running server's audit log, metrics and spans."""
        return self._parts().recorder

    @property
    def sessions(self) -> SessionRegistry:
        """All the running server's sessions."""
        return self._parts().sessions

    async def start(self, *, meanwhile: Callable[[], object] | None = None) -> None:
        """Check the pack, install what sandboxes need, and take up stored sessions.

        `meanwhile` is called in a thread while the first sandbox loads the pack.
        """
        if self._cleanup:
            raise ConfigError("This server is running already. Stop it before starting it again.")
        if self.config.keep_sessions and self.config.state_dir is None:
            raise ConfigError("keep_sessions needs a place to keep them. Set state_dir too.")
        async with contextlib.AsyncExitStack() as stack:
            self._running = await self._build(stack, meanwhile)
            self._cleanup = stack.pop_all()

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
        return await self.sessions.create(limits, user_id)

    async def get_session(self, id: str, *, user_id: str | None = None) -> Session:
        """Find a session. With a `user_id`, anyone else's does not exist."""
        return await self.sessions.get(id, user_id)

    async def list_sessions(self, *, user_id: str | None = None) -> list[Session]:
        """List the sessions, parked ones too: all of them, or one user's."""
        return await self.sessions.all(user_id)

    async def pool_filled(self) -> None:
        """Wait until the warm pool has all the spares that it has room for."""
        await self._parts().pool.filled()

    async def _build(
        self, stack: contextlib.AsyncExitStack, meanwhile: Callable[[], object] | None
    ) -> _Running:
        """Start each part, and leave on `stack` what stops them in the opposite order."""
        config, catalogue, tasks = self.config, catalogue_of(self), BackgroundTasks()
        pack, digest = await asyncio.to_thread(catalogue.pack, config)
        durable = config.state_dir is not None

        if config.state_dir:
            folder = StateFolder(config.state_dir.resolve())
        else:
            folder = await stack.enter_async_context(StateFolder.temporary())
        storage = await stack.enter_async_context(folder.hold())
        recorder = self.executor.recorder = Recorder(config, storage.audit, tasks)
        stack.callback(setattr, self.executor, "recorder", None)
        with contextlib.suppress(StorageError):
            recorder.redactor.hide(folder.stored_token() or "")

        with faults_as_errors():
            settings = config.backend_settings(storage.owner)
            backend = await choose_backend(
                config.backend, settings, pack.environment, self.progress
            )
        stack.push_async_callback(backend.close)
        timing = {"lease_seconds": config.lease_seconds, "grace_seconds": config.grace_seconds}
        launcher = Launcher(backend, pack, digest, **timing)
        remove_orphans = functools.partial(launcher.remove_orphans, storage.sessions.sandbox_ids)
        capacity = Capacity[Occupant](config)
        pool = Pool(config.pool_size, config.limits, launcher, capacity, tasks)

        factory = SessionFactory(
            config,
            storage=storage,
            launcher=launcher,
            capacity=capacity,
            pool=pool,
            catalogue=catalogue,
            executor=self.executor,
            recorder=recorder,
            tasks=tasks,
        )
        sessions = SessionRegistry(
            factory, storage, recorder, config, on_parked=lambda: sweeper.request()
        )
        expiry = Expiry(
            storage.sessions,
            sessions.expire,
            sessions.exempt_from_quota,
            config.parked_seconds,
            config.parked_quota,
        )
        chores: list[Chore] = [recorder.expire, sessions.catch_up, expiry.by_age, remove_orphans]
        sweeper = Sweeper(chores, expiry.by_quota, config.parked_seconds)

        @stack.push_async_callback
        async def stop_sessions() -> None:
            sweeper.stop()
            tasks.spawn(pool.stop())
            await sessions.stop(durable=durable, keep_running=config.keep_sessions)
            await tasks.finish()
            with contextlib.suppress(Fault, StorageError):  # Their leases end them.
                await (remove_orphans() if durable else launcher.remove_orphans())

        side_work = meanwhile and asyncio.create_task(asyncio.to_thread(meanwhile))
        await try_out(pack, config.data, folder.path, pool)
        if side_work:
            await side_work
        await sessions.take_over()
        await sweeper.start(tasks)
        pool.refill()
        return _Running(folder, storage, backend, catalogue, recorder, sessions, pool)

    def _parts(self) -> _Running:
        if self._running is None:
            raise ServerStoppedError("The server is not running. Use it in `async with server:`.")
        return self._running


def catalogue_of(server: CodeExecutionServer) -> Catalogue:
    """Check a server's tools, guides and functions against each other, with no need to start it."""
    guides = [each for each in server.skills if isinstance(each, Skill)]
    return Catalogue(server.tool_registry, guides, server.executor.registry)
