"""The audit log's table. It refers to no session, so that it outlives them."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from .failures import storage_errors

Kind = Literal["code", "tool", "command", "function", "session", "file", "connection"]
STARTED = "started"
"""The outcome of what is under way, or was when the server died."""


class AuditEntry(BaseModel):
    """Something that a user did, or tried to."""

    number: int = Field(description="Rises with each entry. Pass the last as `before` for more.")
    at: float = Field(description="When it began, in seconds since the epoch.")
    user_id: str | None
    session_id: str | None
    request_id: str | None
    kind: Kind
    name: str
    outcome: str = Field(description="`started` until it has ended.")
    detail: dict[str, Any]


@dataclass(slots=True)
class AuditRecord:
    """An entry as it is written. It has a number once it is stored."""

    at: float
    user_id: str | None
    session_id: str | None
    request_id: str | None
    kind: Kind
    name: str
    outcome: str
    detail: dict[str, Any]
    number: int | None = None
    span: Any = None


class AuditLog:
    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self._folder = folder

    def save(self, record: AuditRecord) -> None:
        with self._transaction():
            self.stage(record)

    def stage(self, record: AuditRecord) -> None:
        """Add an entry or bring it up to date, as part of the caller's transaction."""
        detail = json.dumps(record.detail)
        if record.number is not None:
            # The number of an entry that expired or was rolled back may be another's by now.
            changed = self._db.execute(
                "UPDATE audit SET outcome = ?, detail = ? WHERE number = ? AND at = ?",
                (record.outcome, detail, record.number, record.at),
            )
            if changed.rowcount:
                return
        record.number = self._db.execute(
            "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(record.at, record.user_id, record.session_id, record.request_id),
                *(record.kind, record.name, record.outcome, detail),
            ),
        ).lastrowid

    def unfinished(self, session_id: str) -> dict[str, AuditRecord]:
        """The entries of a session's executions that have no outcome yet, by execution id."""
        return {
            entry.detail["execution_id"]: AuditRecord(**dict(entry))
            for entry in self.find(session=session_id, outcome=STARTED, limit=-1)
            if "execution_id" in entry.detail
        }

    def find(
        self,
        *,
        user: str | None = None,
        session: str | None = None,
        kind: str | None = None,
        outcome: str | None = None,
        since: float | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> list[AuditEntry]:
        """The entries that match every given filter, newest first."""
        filters = {
            "user_id = ?": user,
            "session_id = ?": session,
            "kind = ?": kind,
            "outcome = ?": outcome,
            "at >= ?": since,
            "number < ?": before,
        }
        given = {condition: value for condition, value in filters.items() if value is not None}
        with self._transaction():
            rows = self._db.execute(
                f"SELECT * FROM audit WHERE {' AND '.join(given) or 1}"
                " ORDER BY number DESC LIMIT ?",
                (*given.values(), limit),
            ).fetchall()
        return [AuditEntry(**dict(row) | {"detail": json.loads(row["detail"])}) for row in rows]

    def expire(self, before: float, keep: int) -> None:
        """Delete the entries from before a time, and all but the newest `keep`."""
        with self._transaction():
            # Entries are in order of time, so this reads no further than the first that stays.
            first, last = self._db.execute(
                "SELECT (SELECT number FROM audit WHERE at >= ? ORDER BY number LIMIT 1),"
                " (SELECT coalesce(max(number), 0) FROM audit)",
                (before,),
            ).fetchone()
            oldest = max(first or last + 1, last + 1 - keep)
            self._db.execute("DELETE FROM audit WHERE number < ?", (oldest,))

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with storage_errors(self._folder), self._db:
            yield
