"""The audit log's table. It refers to no session, so that its entries outlive them."""

import json
from collections.abc import AsyncGenerator, Collection

from ..models.audit import STARTED, AuditEntry
from .database import Database, Row, Statement
from .records import AuditRecord

_FIELDS = ("number", "at", "user_id", "session_id", "request_id", "kind", "name", "outcome")
_INSERT = (
    "INSERT INTO audit (at, user_id, session_id, request_id, kind, name, outcome, detail) VALUES"
    " (:at, :user_id, :session_id, :request_id, :kind, :name, :outcome, :detail) RETURNING number"
)
# With the time, since the number of an entry that has expired may be another's by now.
_UPDATE = (
    "UPDATE audit SET outcome = :outcome, detail = :detail WHERE number = :number AND at = :at"
    " RETURNING number"
)
_PAGE_ROWS = 20
"""An entry may have 64 KiB of code, and more if the operator says so."""
_DELETED_AT_ONCE = 200


async def write_with(
    database: Database, record: AuditRecord | None, *others: Statement
) -> list[list[Row]]:
    """Add an entry or bring it up to date, in one transaction with others. Return their rows."""
    if record is None:
        return await database.write(*others)
    values = {name: getattr(record, name) for name in _FIELDS}
    values["detail"] = json.dumps(record.detail)
    saving = Statement(_INSERT if record.number is None else _UPDATE, values)
    *results, saved = await database.write(*others, saving)
    if not saved:  # It expired while its work was under way.
        [saved] = await database.write(Statement(_INSERT, values))
    record.number = saved[0]["number"]
    return results


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def save(self, record: AuditRecord) -> None:
        """Add an entry, or bring it up to date."""
        await write_with(self._database, record)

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

    async def unfinished(
        self, session_id: str, execution_ids: Collection[str]
    ) -> dict[str, AuditRecord]:
        """The entries of executions that have no outcome yet, by execution id."""
        found: dict[str, AuditRecord] = {}
        before = None
        # One at a time, since a search for more than there are would read the whole log.
        while len(found) < len(execution_ids):
            pages = self.find(session=session_id, outcome=STARTED, before=before, limit=1)
            if not (entries := [entry async for page in pages for entry in page]):
                break
            if (id := entries[0].detail.get("execution_id", "")) in execution_ids:
                found[id] = AuditRecord(**dict(entries[0]))
            before = entries[0].number
        return found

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
