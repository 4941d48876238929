"""The table of executions, which is each session's history."""

import json
from collections.abc import AsyncGenerator, Iterable, Iterator

from fumehood_sandbox import ExecutionResult
from fumehood_skills import FumehoodError

from ..errors import from_code
from . import audit, sessions
from .database import Database, Row, Statement
from .records import ExecutionRecord, SessionRecord

HISTORY_BYTES = 64 * 1024 * 1024
"""What a session's finished executions may take. The oldest give way."""

_ROW_BYTES = 200
"""What an execution counts for besides its request and outcome."""
_ALL_ROWS = 2**53
_PAGE_BYTES = 128 * 1024
_PAGE_ROWS = 25
_DELETED_BYTES = 1024 * 1024
_DELETED_ROWS = 200
_OF_SESSION = "FROM executions WHERE session_id = :session"
_UNFINISHED = "session_id = :session_id AND id = :id AND finished_at IS NULL"
_COUNT_OUTCOME = (
    "UPDATE sessions SET used_at = :used_at, expiry_starts_at = :expiry_starts_at,"
    " tool_states = :tool_states, loss = :loss,"
    " history_bytes = history_bytes + coalesce((SELECT size + :added FROM executions"
    f" WHERE {_UNFINISHED}), 0) WHERE id = :session_id RETURNING history_bytes"
)
_STORE_OUTCOME = (
    "UPDATE executions SET finished_at = :finished_at, idempotency_key = :idempotency_key,"
    f" error_code = :code, outcome = :outcome, size = size + :added WHERE {_UNFINISHED}"
)


class ExecutionStore:
    """A history can be large, so it is read and deleted in pages of a bounded size."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, record: ExecutionRecord) -> None:
        """Store an execution that has not run yet, together with its audit entry."""
        request = json.dumps(record.request)
        insert = Statement(
            "INSERT INTO executions (id, session_id, timeout_seconds, idempotency_key, created_at,"
            " size, request) VALUES (:id, :session_id, :timeout_seconds, :idempotency_key,"
            " :created_at, :size, :request)",
            vars(record) | {"request": request, "size": len(request) + _ROW_BYTES},
        )
        await audit.write_with(self._database, record.audit, insert)

    async def finish(self, record: ExecutionRecord, session: SessionRecord) -> None:
        """Store an outcome with its audit entry, and what it changed of its session.

        This may safely be repeated.
        """
        assert record.outcome is not None
        if isinstance(record.outcome, FumehoodError):
            code, outcome = record.outcome.code, record.outcome.message
        else:
            code, outcome = None, record.outcome.model_dump_json(exclude_defaults=True)
        values = vars(record) | sessions.changed_by_cells(session)
        values |= {"code": code, "outcome": outcome, "added": len(outcome)}
        statements = Statement(_COUNT_OUTCOME, values), Statement(_STORE_OUTCOME, values)
        counted, _ = await audit.write_with(self._database, record.audit, *statements)
        if any(row["history_bytes"] > HISTORY_BYTES for row in counted):
            # Well below the cap, so that this is not done again for every cell.
            await self._delete_oldest(session.id, down_to=HISTORY_BYTES * 3 // 4)

    async def get(self, session_id: str, id: str) -> ExecutionRecord | None:
        query = Statement(f"SELECT * {_OF_SESSION} AND id = :id", {"session": session_id, "id": id})
        return next(map(_record, await self._database.scan(query)), None)

    async def id_with_key(self, session_id: str, key: str) -> str | None:
        query = f"SELECT id {_OF_SESSION} AND idempotency_key = :key"
        rows = await self._database.read(Statement(query, {"session": session_id, "key": key}))
        return next((row["id"] for row in rows), None)

    async def unfinished(self, session_id: str) -> list[ExecutionRecord]:
        query = f"SELECT * {_OF_SESSION} AND finished_at IS NULL ORDER BY number"
        return [*map(_record, await self._database.scan(Statement(query, {"session": session_id})))]

    async def ids(self, session_id: str, last: int) -> list[str]:
        """The ids of the newest executions, oldest first."""
        query = f"SELECT id {_OF_SESSION} ORDER BY number DESC LIMIT :last"
        rows = await self._database.scan(Statement(query, {"session": session_id, "last": last}))
        return [row["id"] for row in reversed(rows)]

    async def history(
        self, session_id: str, last: int | None
    ) -> AsyncGenerator[list[ExecutionRecord]]:
        """Yield the newest executions, or with None all, oldest first and a page at a time."""
        newest = f"SELECT number {_OF_SESSION} ORDER BY number DESC LIMIT :last"
        values = {
            "session": session_id,
            "last": _ALL_ROWS if last is None else min(last, _ALL_ROWS),
        }
        [span] = await self._database.scan(
            Statement(
                f"SELECT min(number) AS first, max(number) AS last FROM ({newest}) AS n", values
            )
        )
        if span["first"] is None:
            return
        within = "number BETWEEN :first AND :last"
        query = f"SELECT * {_OF_SESSION} AND {within} ORDER BY number"
        async for page in self._pages(session_id, within, span, _PAGE_BYTES, _PAGE_ROWS):
            # No name holds the page while its reader, who may be slow, has it.
            yield [*map(_record, await self._database.scan(Statement(query, page)))]

    async def bytes_of(self, session_id: str) -> int:
        query = Statement("SELECT history_bytes FROM sessions WHERE id = :id", {"id": session_id})
        return sum(row["history_bytes"] for row in await self._database.read(query))

    async def delete_history(self, session_id: str) -> None:
        await self._delete_oldest(session_id, down_to=0)

    async def _delete_oldest(self, session_id: str, *, down_to: int) -> None:
        """Delete finished executions until the history has at most `down_to` bytes."""
        finished = "finished_at IS NOT NULL"
        doomed = f"{_OF_SESSION} AND {finished} AND number <= :last"
        count = (
            "UPDATE sessions SET history_bytes = history_bytes -"
            f" (SELECT coalesce(sum(size), 0) {doomed}) WHERE id = :session RETURNING history_bytes"
        )
        most = min(_DELETED_BYTES, HISTORY_BYTES // 8)
        async for page in self._pages(session_id, finished, {}, most, _DELETED_ROWS):
            statements = Statement(count, page), Statement(f"DELETE {doomed}", page)
            counted, _ = await self._database.write(*statements)
            if sum(row["history_bytes"] for row in counted) <= down_to:
                return

    async def _pages(
        self, session_id: str, condition: str, values: Row, most_bytes: int, most_rows: int
    ) -> AsyncGenerator[Row]:
        """Yield the `session` with the `first` and `last` number of each page, in order."""
        query = (
            f"SELECT number, size {_OF_SESSION} AND {condition} AND number > :after"
            f" ORDER BY number LIMIT {most_rows}"
        )
        values = values | {"session": session_id, "after": -1}
        while sizes := await self._database.read(Statement(query, values)):
            for first, last in _runs(sizes, most_bytes):
                yield {"session": session_id, "first": first, "last": last}
            values["after"] = sizes[-1]["number"]


def _runs(sizes: Iterable[Row], most_bytes: int) -> Iterator[tuple[int, int]]:
    """Group rows into runs of at most `most_bytes`. A larger row is a run by itself."""
    run: list[int] = []
    room = most_bytes
    for row in sizes:
        if run and row["size"] > room:
            yield run[0], run[-1]
            run, room = [], most_bytes
        run.append(row["number"])
        room -= row["size"]
    yield run[0], run[-1]


def _record(row: Row) -> ExecutionRecord:
    outcome: ExecutionResult | FumehoodError | None = None
    if row["error_code"]:
        outcome = from_code(row["error_code"], row["outcome"])
    elif row["outcome"]:
        outcome = ExecutionResult.model_validate_json(row["outcome"])
    plain = ("id", "session_id", "timeout_seconds", "idempotency_key", "created_at", "finished_at")
    fields = {name: row[name] for name in plain}
    return ExecutionRecord(**fields, request=json.loads(row["request"]), outcome=outcome)
