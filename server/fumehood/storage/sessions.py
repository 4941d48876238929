"""The table of sessions."""

import functools
import json
from collections.abc import AsyncGenerator, Collection
from typing import Any

from fumehood_sandbox import Limits

from .database import Database, Row, Statement
from .records import Loss, SessionRecord

LEAST_PARKED_BYTES = 1 << 20
"""What an empty parked session counts for, so that the quota bounds their number too."""

_PAGE_ROWS = 25
_CHANGING = (
    *("used_at", "expiry_starts_at", "sandbox_id", "sandbox_limits", "pack_digest"),
    *("tool_states", "host_states", "loss", "archive_bytes"),
)
_ALL = ("id", "user_id", "limits", "created_at", *_CHANGING)
_INSERT = f"INSERT INTO sessions ({', '.join(_ALL)}) VALUES ({', '.join(f':{n}' for n in _ALL)})"
_UPDATE = f"UPDATE sessions SET {', '.join(f'{n} = :{n}' for n in _CHANGING)} WHERE id = :id"
_PARKED_BYTES = (
    f"sum(CASE WHEN archive_bytes + history_bytes > {LEAST_PARKED_BYTES}"
    f" THEN archive_bytes + history_bytes ELSE {LEAST_PARKED_BYTES} END)"
)


def changed_by_cells(record: SessionRecord) -> Row:
    """The columns that an execution's outcome can change, with their values."""
    return {
        "used_at": record.used_at,
        "expiry_starts_at": max(
            record.expiry_starts_at, record.used_at + record.limits.idle_seconds
        ),
        "tool_states": json.dumps(record.tool_states),
        "loss": record.loss and record.loss.model_dump_json(),
    }


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, record: SessionRecord) -> None:
        await self._database.write(Statement(_INSERT, _values(record)))

    async def save(self, record: SessionRecord) -> None:
        await self._database.write(Statement(_UPDATE, _values(record)))

    async def delete(self, id: str) -> None:
        """Delete a session, and whatever is left of its history."""
        await self._database.write(Statement("DELETE FROM sessions WHERE id = :id", {"id": id}))
        await self._database.release_space()

    async def get(self, id: str) -> SessionRecord | None:
        query = Statement("SELECT * FROM sessions WHERE id = :id", {"id": id})
        return next(map(_record, await self._database.read(query)), None)

    def of_user(self, user_id: str | None) -> AsyncGenerator[list[SessionRecord]]:
        """One user's sessions, or with None everyone's, oldest first and a page at a time."""
        return self._pages("TRUE" if user_id is None else "user_id = :user", user=user_id)

    async def sandbox_ids(self) -> list[str]:
        query = Statement("SELECT sandbox_id FROM sessions WHERE sandbox_id IS NOT NULL")
        return [row["sandbox_id"] for row in await self._database.scan(query)]

    async def interrupted(self) -> list[SessionRecord]:
        """The sessions that an earlier server left with a sandbox or an unfinished execution."""
        unfinished = "SELECT session_id FROM executions WHERE finished_at IS NULL"
        query = f"SELECT * FROM sessions WHERE sandbox_id IS NOT NULL OR id IN ({unfinished})"
        return [_record(row) for row in await self._database.scan(Statement(query))]

    def unmeasured(self) -> AsyncGenerator[list[SessionRecord]]:
        """The sessions from schema 2, which did not store the size of an archive."""
        return self._pages("archive_bytes IS NULL")

    def expiry_started_before(self, moment: float) -> AsyncGenerator[list[SessionRecord]]:
        return self._pages("sandbox_id IS NULL AND expiry_starts_at < :moment", moment=moment)

    async def count(self) -> int:
        [row] = await self._database.scan(Statement("SELECT count(*) AS count FROM sessions"))
        return int(row["count"])

    async def parked_bytes(self, leave_out: Collection[str] = ()) -> int:
        """What the parked sessions count for: each its archive and its history."""
        parked, ids = _parked_but_for(leave_out)
        [row] = await self._database.scan(
            Statement(f"SELECT {_PARKED_BYTES} AS bytes {parked}", ids)
        )
        return int(row["bytes"] or 0)

    async def next_to_give_way(self, leave_out: Collection[str] = ()) -> SessionRecord | None:
        """The longest unused parked session of the user whose parked sessions count for most."""
        (parked, ids), user = _parked_but_for(leave_out), "coalesce(user_id, '')"
        heaviest = f"SELECT {user} {parked} GROUP BY 1 ORDER BY {_PARKED_BYTES} DESC, min(used_at)"
        query = f"SELECT * {parked} AND {user} = ({heaviest} LIMIT 1) ORDER BY used_at LIMIT 1"
        return next(map(_record, await self._database.scan(Statement(query, ids))), None)

    async def _pages(self, condition: str, **values: Any) -> AsyncGenerator[list[SessionRecord]]:
        query = (
            f"SELECT * FROM sessions WHERE {condition} AND (created_at, id) > (:created_at, :id)"
            f" ORDER BY created_at, id LIMIT {_PAGE_ROWS}"
        )
        after: Row = {"created_at": -1.0, "id": ""}
        while rows := await self._database.scan(Statement(query, values | after)):
            yield [_record(row) for row in rows]
            if len(rows) < _PAGE_ROWS:
                return
            after = {name: rows[-1][name] for name in after}


def _parked_but_for(ids: Collection[str]) -> tuple[str, Row]:
    values = {f"id{number}": id for number, id in enumerate(["", *ids])}
    listed = ", ".join(f":{name}" for name in values)
    return f"FROM sessions WHERE sandbox_id IS NULL AND id NOT IN ({listed})", values


def _values(record: SessionRecord) -> Row:
    encoded = {
        "limits": record.limits.model_dump_json(),
        "sandbox_limits": record.sandbox_limits and record.sandbox_limits.model_dump_json(),
        "host_states": json.dumps(record.host_states),
    }
    return vars(record) | encoded | changed_by_cells(record)


def _record(row: Row) -> SessionRecord:
    decoded = {
        "limits": _limits(row["limits"]),
        "sandbox_limits": row["sandbox_limits"] and _limits(row["sandbox_limits"]),
        "tool_states": json.loads(row["tool_states"]),
        "host_states": json.loads(row["host_states"]),
        "loss": row["loss"] and Loss.model_validate_json(row["loss"]),
        "archive_bytes": row["archive_bytes"] or 0,
    }
    return SessionRecord(**{name: row[name] for name in _ALL} | decoded)


@functools.lru_cache(maxsize=256)
def _limits(text: str) -> Limits:
    """Most sessions have the same limits, and checking them is the slow part of reading a row."""
    return Limits.model_validate_json(text)
