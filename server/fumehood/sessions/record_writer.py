"""Writes one session to storage, and remembers what a failing storage has not taken yet."""

import logging

from ..errors import StorageError
from ..storage import ExecutionRecord, ExecutionStore, SessionRecord, SessionStore
from .archives import Archives

logger = logging.getLogger("fumehood")


class RecordWriter:
    """Only the task that owns the session calls its methods, so its writes never overtake."""

    def __init__(
        self,
        record: SessionRecord,
        sessions: SessionStore,
        executions: ExecutionStore,
        archives: Archives,
        *,
        is_stored: bool,
    ) -> None:
        self.record = record
        self.unsaved: dict[str, ExecutionRecord] = {}
        """The executions whose outcomes are not stored yet, by id."""
        self._sessions = sessions
        self._executions = executions
        self._archives = archives
        self.is_stored = is_stored
        self._must_save = self._must_delete = False

    @property
    def is_behind(self) -> bool:
        return self._must_save or self._must_delete or bool(self.unsaved)

    async def save(self, record: SessionRecord) -> None:
        """Store a changed copy of the record, and make it the record only if that succeeds."""
        await (self._sessions.save if self.is_stored else self._sessions.add)(record)
        self.record, self.is_stored, self._must_save = record, True, False

    async def save_or_retry(self) -> None:
        """Store a change that has happened, whether or not it can be stored now."""
        self._must_save = self.is_stored
        await self.catch_up_or_log()

    async def finish(self, execution: ExecutionRecord) -> None:
        """Store an outcome, with the states that it left. If this raises, it stays `unsaved`."""
        self.unsaved[execution.id] = execution
        await self.catch_up()

    async def delete(self) -> None:
        """Closing sessions is how a full disk is relieved, so this does not fail."""
        self._must_delete = True
        self.unsaved.clear()
        await self.catch_up_or_log()

    async def catch_up(self) -> None:
        id = self.record.id
        if self._must_delete:
            await self._archives.delete(id)
            await self._executions.delete_history(id)
            await self._sessions.delete(id)
            self._must_delete = self._must_save = False
        for execution in list(self.unsaved.values()):
            await self._executions.finish(execution, self.record)
            del self.unsaved[execution.id]
        if self._must_save:
            await self.save(self.record)

    async def catch_up_or_log(self) -> None:
        try:
            await self.catch_up()
        except StorageError as error:
            logger.warning("The record of the session %s is behind. %s", self.record.id, error)
