"""The database in one SQLite file.

In WAL mode readers never wait for the writer, and a commit is an append that waits for no disk. It
outlives a killed server, though not a power cut.
"""

import asyncio
import contextlib
import queue
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from ..errors import ServerStoppedError
from .database import Row, Statement
from .failures import storage_error, storage_errors
from .migrations import migrate

T = TypeVar("T")
_Job = tuple[Callable[[sqlite3.Connection], Any], asyncio.Future[Any]]

_PAGES_AT_ONCE = 256
"""How many free pages one write gives back to the disk."""


class ConnectionThreads:
    """Threads that take jobs from one queue, each with a connection of its own.

    Every cell waits for two jobs, and a `ThreadPoolExecutor` would double what handing them over
    costs. A job runs even if its future is cancelled.
    """

    def __init__(self, path: Path, count: int, name: str) -> None:
        self._path = path
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=self._serve, name=name, daemon=True) for _ in range(count)
        ]
        self._closed = False
        for thread in self._threads:
            thread.start()

    def run(self, work: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        if self._closed:
            raise ServerStoppedError("The server has stopped.")
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((work, outcome))
        return outcome

    async def close(self) -> None:
        """Return once the queued jobs are done, and the connections closed."""
        self._closed = True
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            await asyncio.to_thread(thread.join)

    def _serve(self) -> None:
        connection = None
        while job := self._jobs.get():
            work, outcome = job
            value = None
            error: Exception | None = None
            try:
                connection = connection or self._connect()
                value = work(connection)
            except (OSError, sqlite3.Error) as failure:
                error = storage_error(self._path.parent, failure)
            except Exception as failure:
                error = failure
            with contextlib.suppress(RuntimeError):  # The loop has closed, and nobody waits.
                outcome.get_loop().call_soon_threadsafe(_settle, outcome, value, error)
            del job, work, outcome, value, error  # An idle thread holds nobody's data.
        if connection:
            connection.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path)
        try:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            connection.close()
            raise
        return connection


def _settle(outcome: asyncio.Future[T], value: T, error: Exception | None) -> None:
    if outcome.cancelled():
        return
    if error:
        outcome.set_exception(error)
    else:
        outcome.set_result(value)


class SqliteDatabase:
    """A `Database` with one thread that writes, one that reads and two that scan. Use `open`."""

    def __init__(self, path: Path) -> None:
        self._writer = ConnectionThreads(path, 1, "fumehood-db-write")
        self._readers = ConnectionThreads(path, 1, "fumehood-db-read")
        self._scanners = ConnectionThreads(path, 2, "fumehood-db-scan")

    @classmethod
    async def open(cls, path: Path, *, upgrade: bool = True) -> Self:
        """Open the file, or create it. Without `upgrade`, an older schema is left as it is."""
        with storage_errors(path.parent):
            path.touch(0o600)
        database = cls(path)

        def prepare(connection: sqlite3.Connection) -> None:
            migrate(connection, upgrade=upgrade)
            connection.execute("PRAGMA journal_mode = WAL")

        try:
            await database._writer.run(prepare)
        except BaseException:
            await database.close()
            raise
        return database

    async def write(self, *statements: Statement) -> list[list[Row]]:
        def transaction(connection: sqlite3.Connection) -> list[list[Row]]:
            with connection:
                return [_rows(connection, statement) for statement in statements]

        return await self._writer.run(transaction)

    async def read(self, statement: Statement) -> list[Row]:
        return await self._readers.run(lambda connection: _rows(connection, statement))

    async def scan(self, statement: Statement) -> list[Row]:
        return await self._scanners.run(lambda connection: _rows(connection, statement))

    async def release_space(self) -> None:
        def release_some(connection: sqlite3.Connection) -> bool:
            (before,) = connection.execute("PRAGMA freelist_count").fetchone()
            if before:
                connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            (after,) = connection.execute("PRAGMA freelist_count").fetchone()
            return bool(0 < after < before)

        while await self._writer.run(release_some):
            pass

    async def close(self) -> None:
        async def close_all() -> None:
            # The last connection to close folds the log into the file, which takes a writer.
            for threads in (self._scanners, self._readers, self._writer):
                await threads.close()

        await asyncio.shield(close_all())


def _rows(connection: sqlite3.Connection, statement: Statement) -> list[Row]:
    values: Any = statement.values
    return [dict(row) for row in connection.execute(statement.sql, values).fetchall()]
