"""SQLite's schema, as the steps that lead to it. A released step is never edited."""

import sqlite3

from fumehood_skills import ConfigError

STEPS = (
    """
    CREATE TABLE folder (id TEXT NOT NULL);
    INSERT INTO folder VALUES (lower(hex(randomblob(16))));
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        user_id TEXT,
        limits TEXT NOT NULL,
        created_at REAL NOT NULL,
        used_at REAL NOT NULL,
        sandbox_id TEXT,
        pack_digest TEXT NOT NULL,
        tool_states TEXT NOT NULL,
        host_states TEXT NOT NULL,
        loss TEXT
    ) WITHOUT ROWID;
    CREATE TABLE executions (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        timeout_seconds REAL NOT NULL,
        idempotency_key TEXT,
        created_at REAL NOT NULL,
        finished_at REAL,
        size INTEGER NOT NULL,
        error_code TEXT,
        request TEXT NOT NULL,
        outcome TEXT
    );
    CREATE UNIQUE INDEX executions_by_id ON executions (session_id, id);
    CREATE UNIQUE INDEX executions_by_key ON executions (session_id, idempotency_key)
        WHERE idempotency_key IS NOT NULL;
    """,
    """
    CREATE TABLE tokens (
        id TEXT PRIMARY KEY,
        user_id TEXT NOT NULL,
        hash TEXT NOT NULL UNIQUE,
        permissions TEXT NOT NULL,
        admin INTEGER NOT NULL,
        created_at REAL NOT NULL,
        expires_at REAL,
        revoked_at REAL
    );
    CREATE TABLE audit (
        number INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        user_id TEXT,
        session_id TEXT,
        request_id TEXT,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        outcome TEXT NOT NULL,
        detail TEXT NOT NULL
    );
    """,
    """
    ALTER TABLE sessions ADD COLUMN sandbox_limits TEXT;
    ALTER TABLE sessions ADD COLUMN archive_bytes INTEGER;
    ALTER TABLE sessions ADD COLUMN history_bytes INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE sessions ADD COLUMN expiry_starts_at REAL NOT NULL DEFAULT 0;
    CREATE INDEX sessions_in_order ON sessions (created_at, id);
    CREATE INDEX sessions_by_user ON sessions (user_id, created_at, id);
    CREATE INDEX executions_in_order ON executions (session_id, number);
    UPDATE sessions SET
        sandbox_limits = CASE WHEN sandbox_id IS NOT NULL THEN limits END,
        expiry_starts_at = used_at + coalesce(json_extract(limits, '$.idle_seconds'), 1800),
        history_bytes = (
            SELECT coalesce(sum(size), 0) FROM executions
            WHERE session_id = sessions.id AND finished_at IS NOT NULL
        ),
        loss = CASE WHEN loss IS NOT NULL THEN json_object(
            'cause', 'as_worded',
            'detail', loss,
            'files', CASE
                WHEN loss LIKE '%Its variables, files and tool states are lost.' THEN 'lost'
                WHEN loss LIKE '%later changes, its variables and tool states%' THEN 'older'
                ELSE 'kept'
            END
        ) END;
    """,
)


_HAS_TOKENS_AND_AUDIT = 2


def migrate(
    db: sqlite3.Connection, steps: tuple[str, ...] = STEPS, *, upgrade: bool = True
) -> None:
    """Bring the schema up to date. Each step is applied whole or not at all.

    Without `upgrade`, a schema that has the tables of tokens and audit entries is left as it is.
    """
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(steps):
        raise ConfigError(
            f"The state folder was written by a newer fumehood (schema {version}; this one knows "
            f"{len(steps)}). Upgrade, or use another folder. Nothing was changed."
        )
    if not version:
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")
    elif not upgrade and version >= _HAS_TOKENS_AND_AUDIT:
        return
    for number, step in enumerate(steps[version:], version + 1):
        try:
            db.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
        except sqlite3.Error:
            db.rollback()
            raise
