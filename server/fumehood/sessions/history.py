"""Reads a session's executions: from memory while they are open, and then from storage."""

import asyncio
from collections.abc import AsyncIterator

from ..errors import ExecutionNotFoundError
from ..models import ExecutionInfo
from ..paging import MappedPages
from ..storage import ExecutionRecord, ExecutionStore
from .execution import Execution, ExecutionProgress
from .lifecycle import SessionLifecycle
from .notebook import Json, NotebookWriter
from .queue import ExecutionQueue


class History:
    """Listings are oldest first, and come in pages of a bounded size."""

    def __init__(
        self,
        lifecycle: SessionLifecycle,
        queue: ExecutionQueue,
        store: ExecutionStore,
        server_name: str,
    ) -> None:
        self.session_id = lifecycle.record.id
        self._lifecycle = lifecycle
        self._queue = queue
        self._store = store
        self._server_name = server_name

    @property
    def current_id(self) -> str | None:
        """The execution that is running, or is about to."""
        return next(iter(self._queue.open), None)

    def is_open(self, id: str) -> bool:
        """Whether an execution is queued or running, so that finding it reads nothing."""
        return id in self._queue.open

    async def get(self, id: str) -> Execution:
        self._lifecycle.check_open()
        if id.isascii() and (found := await self._queue.find(id)):
            return Execution(found, self._queue.cancel)
        raise ExecutionNotFoundError(
            f"The session {self.session_id} has no execution {id[:80]!r}. "
            "Use the id that came back when the cell was started."
        )

    async def ids(self, last: int) -> list[str]:
        """The ids of the newest executions, none of which is read."""
        self._lifecycle.check_open()
        return await self._store.ids(self.session_id, last)

    def executions(self, last: int | None) -> AsyncIterator[list[Execution]]:
        """The newest executions, or with None all."""
        self._lifecycle.check_open()
        return MappedPages(self._store.history(self.session_id, last), self._up_to_date)

    def infos(self, last: int | None) -> AsyncIterator[list[ExecutionInfo]]:
        async def poll(page: list[Execution]) -> list[ExecutionInfo]:
            return [await each.poll() for each in page]

        return MappedPages(self.executions(last), poll)

    def notebook(self) -> tuple[Json, AsyncIterator[list[Json]]]:
        """A notebook that has only its title, and the rest of its cells."""
        writer = NotebookWriter(self.session_id, self._server_name)
        cells = MappedPages(self.infos(None), lambda page: asyncio.to_thread(writer.cells, page))
        return writer.empty_notebook(), cells

    async def _up_to_date(self, page: list[ExecutionRecord]) -> list[Execution]:
        # One that was read without an outcome may have got it since.
        found = [
            ExecutionProgress(record) if record.outcome else await self._queue.find(record.id)
            for record in page
        ]
        return [Execution(each, self._queue.cancel) for each in found if each]
