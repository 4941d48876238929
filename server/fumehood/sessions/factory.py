"""Puts one session together from its record, and hands each of its parts what that part uses."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fumehood_sandbox import Limits, Sandbox, parse_size
from fumehood_skills import SkillExecutor

from ..config import ServerConfig
from ..errors import SessionNotFoundError
from ..models import SessionInfo
from ..network import Gateway
from ..observability import Recorder
from ..packs.catalogue import Catalogue
from ..storage import SessionRecord, Storage
from ..tasks import BackgroundTasks
from .admission import Admission, Occupant
from .archives import Archives
from .capacity import Capacity
from .cell_calls import CellCalls
from .commands import Commands
from .description import describe_parked
from .history import History
from .host_states import HostStates
from .launcher import Launcher
from .lifecycle import SessionLifecycle
from .network_log import log_connection
from .output_budget import OutputBudget
from .pool import Pool
from .queue import ExecutionQueue
from .record_writer import RecordWriter
from .results import ResultCompleter
from .session import Session


@dataclass(frozen=True, eq=False)
class SessionParts:
    """What callers hold of a session, and the parts behind it that the server uses itself."""

    session: Session
    lifecycle: SessionLifecycle
    writer: RecordWriter
    queue: ExecutionQueue
    history: History
    commands: Commands
    host_states: HostStates

    @property
    def is_closed(self) -> bool:
        return isinstance(self.lifecycle.refusal, SessionNotFoundError)


class SessionFactory:
    def __init__(
        self,
        config: ServerConfig,
        *,
        storage: Storage,
        launcher: Launcher,
        capacity: Capacity[Occupant],
        pool: Pool,
        catalogue: Catalogue,
        executor: SkillExecutor,
        recorder: Recorder,
        tasks: BackgroundTasks,
    ) -> None:
        self._config = config
        self._storage = storage
        self._launcher = launcher
        self._capacity = capacity
        self._pool = pool
        self._catalogue = catalogue
        self._recorder = recorder
        self._tasks = tasks
        self._admission = Admission(capacity)
        self._archives = Archives(
            storage.blobs, storage.executions, parse_size(config.parked_quota)
        )
        self._budget = OutputBudget()
        self._calls = CellCalls(executor, recorder, tasks)

    def make(
        self,
        record: SessionRecord,
        close: Callable[[], Awaitable[None]],
        on_task: Callable[[bool], None],
        *,
        is_new: bool,
    ) -> SessionParts:
        store, recorder, tasks = self._storage.executions, self._recorder, self._tasks
        writer = RecordWriter(
            record, self._storage.sessions, store, self._archives, is_stored=not is_new
        )
        results = ResultCompleter(
            writer, self._catalogue.workflow.tool_states, self._launcher.pack_digest
        )
        lifecycle = SessionLifecycle(
            writer,
            record.limits if is_new else self._limits_of(record),
            launcher=self._launcher,
            pool=self._pool,
            admission=self._admission,
            archives=self._archives,
            tasks=tasks,
            on_connected=functools.partial(self._serve_network, record, results),
            on_task=on_task,
        )
        queue = ExecutionQueue(
            lifecycle,
            writer,
            results.complete,
            store=store,
            recorder=recorder,
            calls=self._calls,
            tasks=tasks,
        )
        history = History(lifecycle, queue, store, self._config.name)
        commands = Commands(lifecycle, self._budget, recorder)
        session = Session(
            lifecycle,
            queue=queue,
            history=history,
            commands=commands,
            tools=self._catalogue.registry,
            backend=self._launcher.backend,
            recorder=recorder,
            close=close,
        )
        host_states = HostStates(writer, lifecycle.mailbox)
        return SessionParts(session, lifecycle, writer, queue, history, commands, host_states)

    def describe_parked(self, record: SessionRecord) -> SessionInfo:
        return describe_parked(record, self._limits_of(record), self._launcher.backend)

    def _limits_of(self, record: SessionRecord) -> Limits:
        return self._capacity.limits_for(record.user_id, record.limits)

    def _serve_network(
        self, record: SessionRecord, results: ResultCompleter, sandbox: Sandbox
    ) -> None:
        if self._config.allow_hosts:
            report = functools.partial(log_connection, self._recorder, record, results.add)
            self._tasks.spawn(Gateway(self._config, report).serve(sandbox), for_caller=False)
