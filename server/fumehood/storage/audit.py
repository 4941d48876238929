"""The audit log's table. It refers to no session, so that its entries outlive them."""

import json
from collections.abc import AsyncGenerator

from ..models.audit import STARTED, AuditEntry
from .database import Database, Row, Statement
from .records import AuditRecord

_COLUMNS = "at, user_id, session_id, request_id, kind, name, outcome, detail"
_VALUES = ":at, :user_id, :session_id, :request_id, :kind, :name, :outcome, :detail"
_PAGE_ROWS = 20
"""An entry may have 64 KiB of code, and more if the operator says so."""
_DELETED_AT_ONCE = 200


def saving(record: AuditRecord) -> list[Statement]:
    """Statements that add an entry or bring it up to date. Give the last one's rows to `saved`."""
    names = ("at", "user_id", "session_id", "request_id", "kind", "name", "outcome", "number")
    values = {name: getattr(record, name) for name in names}
    values["detail"] = json.dumps(record.detail)
    insert = f"INSERT INTO audit ({_COLUMNS}) SELECT {_VALUES}"
    if record.number is None:
        return [Statement(f"{insert} RETURNING number", values)]
    # An entry may expire while its work is under way, and its number may then be another's.
    same = "number = :number AND at = :at"
    return [
        Statement(f"UPDATE audit SET outcome = :outcome, detail = :detail WHERE {same}", values),
        Statement(
            f"{insert} WHERE NOT EXISTS (SELECT 1 FROM audit WHERE {same}) RETURNING number", values
        ),
    ]


def saved(record: AuditRecord, rows: list[Row]) -> None:
    """Give an entry the number that it was stored under."""
    if rows:
        record.number = rows[0]["number"]


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def save(self, record: AuditRecord) -> None:
        """Add an entry, or bring it up to date."""
        saved(record, (await self._database.write(*saving(record)))[-1])

    async def find(
        self,
        *,
        user: str | None = None,
        session: str | None = None,
        kind: str | None = None,
        outcome: str | None = None,
        since: float | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> AsyncGenerator[list[AuditEntry]]:
        """Yield the entries that match every given filter, newest first, a page at a time."""
        conditions = {
            "user": "user_id = :user",
            "session": "session_id = :session",
            "kind": "kind = :kind",
            "outcome": "outcome = :outcome",
            "since": "at >= :since",
            "before": "number < :before",
        }
        values = {"user": user, "session": session, "kind": kind, "outcome": outcome}
        while limit:
            count = min(limit, _PAGE_ROWS)
            given = values | {"since": since, "before": before}
            where = " AND ".join(sql for name, sql in conditions.items() if given[name] is not None)
            query = f"SELECT * FROM audit WHERE {where or 'TRUE'} ORDER BY number DESC LIMIT :count"
            rows = await self._database.scan(Statement(query, given | {"count": count}))
            if rows:
                yield [AuditEntry(**row | {"detail": json.loads(row["detail"])}) for row in rows]
            if len(rows) < count:
                return
            before, limit = rows[-1]["number"], limit - count

    async def unfinished(self, session_id: str) -> dict[str, AuditRecord]:
        """The entries of a session's executions that have no outcome yet, by execution id."""
        return {
            entry.detail["execution_id"]: AuditRecord(**dict(entry))
            async for page in self.find(session=session_id, outcome=STARTED, limit=1000)
            for entry in page
            if "execution_id" in entry.detail
        }

    async def expire(self, before: float, keep: int) -> None:
        """Delete the entries from before a time, and all but the newest `keep`."""
        # Entries are in order of time, so this reads no further than the first that stays.
        [found] = await self._database.scan(
            Statement(
                "SELECT (SELECT number FROM audit WHERE at >= :at ORDER BY number LIMIT 1)"
                " AS first, (SELECT coalesce(max(number), 0) FROM audit) AS last",
                {"at": before},
            )
        )
        oldest = max(found["first"] or found["last"] + 1, found["last"] + 1 - keep)
        delete_some = Statement(
            "DELETE FROM audit WHERE number IN (SELECT number FROM audit WHERE number < :oldest"
            " ORDER BY number LIMIT :count) RETURNING number",
            {"oldest": oldest, "count": _DELETED_AT_ONCE},
        )
        while len((await self._database.write(delete_some))[0]) == _DELETED_AT_ONCE:
            pass
