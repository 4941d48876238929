"""The database in one SQLite file.

In WAL mode readers never wait for the writer, and a commit is an append that waits for no disk. It
outlives a killed server, though not a power cut.
"""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

from ..errors import ServerStoppedError
from .database import Row, Statement
from .failures import storage_errors
from .migrations import migrate

T = TypeVar("T")

_PAGES_AT_ONCE = 256
"""How many free pages one write gives back to the disk."""


class SqliteDatabase:
    """A `Database` with one thread that writes, and others that read and scan. Use `open`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = ThreadPoolExecutor(1, "fumehood-db-write")
        self._readers = ThreadPoolExecutor(1, "fumehood-db-read")
        self._scanners = ThreadPoolExecutor(2, "fumehood-db-scan")
        self._of_thread = threading.local()
        self._connections: list[sqlite3.Connection] = []

    @classmethod
    async def open(cls, path: Path, *, upgrade: bool = True) -> Self:
        """Open the file, or create it. Without `upgrade`, an older schema is left as it is."""
        database = cls(path)

        def prepare(connection: sqlite3.Connection) -> None:
            migrate(connection, upgrade=upgrade)
            connection.execute("PRAGMA journal_mode = WAL")

        try:
            with storage_errors(path.parent):
                path.touch(0o600)
            await database._run(database._writer, prepare)
        except BaseException:
            await database.close()
            raise
        return database

    async def write(self, *statements: Statement) -> list[list[Row]]:
        def transaction(connection: sqlite3.Connection) -> list[list[Row]]:
            with connection:
                return [_rows(connection, statement) for statement in statements]

        return await asyncio.shield(self._run(self._writer, transaction))

    async def read(self, statement: Statement) -> list[Row]:
        return await self._run(self._readers, lambda connection: _rows(connection, statement))

    async def scan(self, statement: Statement) -> list[Row]:
        return await self._run(self._scanners, lambda connection: _rows(connection, statement))

    async def release_space(self) -> None:
        def release_some(connection: sqlite3.Connection) -> bool:
            (before,) = connection.execute("PRAGMA freelist_count").fetchone()
            if before:
                connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            (after,) = connection.execute("PRAGMA freelist_count").fetchone()
            return bool(0 < after < before)

        while await self._run(self._writer, release_some):
            pass

    async def close(self) -> None:
        def disconnect() -> None:
            for threads in (self._scanners, self._readers, self._writer):
                threads.shutdown()
            for connection in self._connections:
                connection.close()

        await asyncio.shield(asyncio.to_thread(disconnect))

    def _run(
        self, threads: ThreadPoolExecutor, work: Callable[[sqlite3.Connection], T]
    ) -> asyncio.Future[T]:
        def in_thread() -> T:
            with storage_errors(self._path.parent):
                return work(self._connection())

        try:
            return asyncio.get_running_loop().run_in_executor(threads, in_thread)
        except RuntimeError:  # The threads have been shut down.
            raise ServerStoppedError("The server has stopped.") from None

    def _connection(self) -> sqlite3.Connection:
        """The calling thread's own connection."""
        connection: sqlite3.Connection | None = getattr(self._of_thread, "connection", None)
        if connection is None:
            connection = sqlite3.connect(self._path, check_same_thread=False)
            self._connections.append(connection)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA foreign_keys = ON")
            self._of_thread.connection = connection
        return connection


def _rows(connection: sqlite3.Connection, statement: Statement) -> list[Row]:
    values: Any = statement.values
    return [dict(row) for row in connection.execute(statement.sql, values)]
