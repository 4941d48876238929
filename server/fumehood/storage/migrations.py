"""The database's schema, as the steps that lead to it. A released step is never edited."""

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
)


def migrate(db: sqlite3.Connection, steps: tuple[str, ...] = STEPS) -> None:
    """Bring the schema up to date. Each step is applied whole or not at all."""
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(steps):
        raise ConfigError(
            f"The state folder was written by a newer fumehood (schema {version}; this one knows "
            f"{len(steps)}). Upgrade, or use another folder. Nothing was changed."
        )
    for number, step in enumerate(steps[version:], version + 1):
        try:
            db.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
        except sqlite3.Error:
            db.rollback()
            raise
