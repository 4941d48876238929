"""Sessions and their history, in SQLite.

Calls block, and are made on the event loop: in WAL mode a commit is an append that waits for no
disk, and it outlives a killed server, though not a power cut (nor do the sandboxes).
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from fumehood_sandbox import ExecutionResult, Limits
from fumehood_skills import FumehoodError

from ..errors import from_code
from .audit import AuditLog
from .failures import storage_errors
from .migrations import migrate
from .records import ExecutionRecord, SessionRecord

HISTORY_BYTES = 64 * 1024 * 1024
"""What a session's history may take. The oldest executions give way."""
_ROW_BYTES = 200


class Store:
    def __init__(self, path: Path) -> None:
        self._folder = path.parent
        path.touch(0o600)
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.row_factory = sqlite3.Row
        self.audit = AuditLog(self._db, self._folder)
        self._history_sizes: dict[str, int] = {}
        try:
            self._db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            migrate(self._db)
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
                self._db.execute(f"PRAGMA {pragma}")
            self.id: str = self._db.execute("SELECT id FROM folder").fetchone()[0]
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def sessions(self) -> list[SessionRecord]:
        with self._transaction():
            rows = self._db.execute("SELECT * FROM sessions ORDER BY created_at").fetchall()
        records = []
        for row in map(dict, rows):
            row["limits"] = Limits.model_validate_json(row["limits"])
            row.update({name: json.loads(row[name]) for name in ("tool_states", "host_states")})
            records.append(SessionRecord(**row))
        return records

    def add_session(self, record: SessionRecord) -> None:
        with self._transaction():
            self._db.execute(
                "INSERT INTO sessions VALUES (?, ?, ?, ?, 0, NULL, '', '[]', '[]', NULL)",
                (record.id, record.user_id, record.limits.model_dump_json(), record.created_at),
            )
            self._update_session(record)

    def save_session(self, record: SessionRecord) -> None:
        with self._transaction():
            self._update_session(record)

    def delete_session(self, id: str) -> None:
        self._history_sizes.pop(id, None)
        with self._transaction():
            self._db.execute("DELETE FROM sessions WHERE id = ?", (id,))
        with self._transaction():
            self._db.executescript("PRAGMA incremental_vacuum")

    def add_execution(self, record: ExecutionRecord) -> None:
        request = json.dumps(record.request)
        with self._transaction():
            self._db.execute(
                "INSERT INTO executions (id, session_id, timeout_seconds, idempotency_key,"
                " created_at, size, request) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    *(record.id, record.session_id, record.timeout_seconds),
                    *(record.idempotency_key, record.created_at, len(request) + _ROW_BYTES),
                    request,
                ),
            )
            if record.audit:
                self.audit.stage(record.audit)

    def finish_execution(self, record: ExecutionRecord, session: SessionRecord) -> None:
        """Store an outcome, together with the states that it left."""
        assert record.outcome is not None
        if isinstance(record.outcome, FumehoodError):
            code, outcome = record.outcome.code, record.outcome.message
        else:
            code, outcome = None, record.outcome.model_dump_json(exclude_defaults=True)
        with self._transaction():
            rows = self._db.execute(
                "UPDATE executions SET finished_at = ?, idempotency_key = ?, error_code = ?,"
                " outcome = ?, size = size + ? WHERE session_id = ? AND id = ? RETURNING size",
                (
                    *(record.finished_at, record.idempotency_key, code, outcome, len(outcome)),
                    *(session.id, record.id),
                ),
            ).fetchall()
            self._update_session(session)
            if record.audit:
                self.audit.stage(record.audit)
            self._trim_history(session.id, sum(row["size"] for row in rows))

    def execution(self, session_id: str, id: str) -> ExecutionRecord | None:
        return next(iter(self._executions("id = ?", session_id, id)), None)

    def execution_with_key(self, session_id: str, key: str) -> ExecutionRecord | None:
        return next(iter(self._executions("idempotency_key = ?", session_id, key)), None)

    def unfinished(self, session_id: str) -> list[ExecutionRecord]:
        return self._executions("finished_at IS NULL", session_id)

    def history(self, session_id: str, last: int) -> list[ExecutionRecord]:
        return self._executions("1", session_id, last=last)

    def history_bytes(self, session_id: str) -> int:
        if session_id not in self._history_sizes:
            with self._transaction():
                (self._history_sizes[session_id],) = self._db.execute(
                    "SELECT coalesce(sum(size), 0) FROM executions WHERE session_id = ?"
                    " AND finished_at IS NOT NULL",
                    (session_id,),
                ).fetchone()
        return self._history_sizes[session_id]

    def _executions(
        self, condition: str, session_id: str, *values: str, last: int = -1
    ) -> list[ExecutionRecord]:
        with self._transaction():
            rows = self._db.execute(
                f"SELECT * FROM executions WHERE session_id = ? AND {condition}"
                " ORDER BY number DESC LIMIT ?",
                (session_id, *values, last),
            ).fetchall()
        return [_execution_from(row) for row in reversed(rows)]

    def _update_session(self, record: SessionRecord) -> None:
        self._db.execute(
            "UPDATE sessions SET used_at = ?, sandbox_id = ?, pack_digest = ?, tool_states = ?,"
            " host_states = ?, loss = ? WHERE id = ?",
            (
                *(record.used_at, record.sandbox_id, record.pack_digest),
                *(json.dumps(record.tool_states), json.dumps(record.host_states)),
                *(record.loss, record.id),
            ),
        )

    def _trim_history(self, session_id: str, added: int) -> None:
        size = self._history_sizes.get(session_id, HISTORY_BYTES) + added
        if size > HISTORY_BYTES:
            rows = self._db.execute(
                "SELECT number, size FROM executions WHERE session_id = ?"
                " AND finished_at IS NOT NULL ORDER BY number",
                (session_id,),
            ).fetchall()
            size = sum(row["size"] for row in rows)
            # Well below the cap, so that the count is not made again for every cell.
            target = HISTORY_BYTES * 3 // 4 if size > HISTORY_BYTES else size
            for row in rows[:-1]:
                if size <= target:
                    break
                self._db.execute("DELETE FROM executions WHERE number = ?", (row["number"],))
                size -= row["size"]
        self._history_sizes[session_id] = size

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with storage_errors(self._folder), self._db:
            yield


def _execution_from(row: sqlite3.Row) -> ExecutionRecord:
    outcome: ExecutionResult | FumehoodError | None = None
    if row["error_code"]:
        outcome = from_code(row["error_code"], row["outcome"])
    elif row["outcome"]:
        outcome = ExecutionResult.model_validate_json(row["outcome"])
    plain = ("id", "session_id", "timeout_seconds", "idempotency_key", "created_at", "finished_at")
    fields = {name: row[name] for name in plain}
    return ExecutionRecord(**fields, request=json.loads(row["request"]), outcome=outcome)
