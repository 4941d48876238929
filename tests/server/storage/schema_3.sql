BEGIN TRANSACTION;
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
INSERT INTO "executions" VALUES(1,'e-0','s-1',60.0,'k',10.0,11.0,289,NULL,'{"code": "''\u00b5''", "language": "python"}','{"status":"ok","value":"''µ''","duration_ms":1.5}');
INSERT INTO "executions" VALUES(2,'e-1','s-1',60.0,NULL,10.0,11.0,247,'sandbox-lost','{"code": "''\u00b5''", "language": "python"}','Lost.');
INSERT INTO "executions" VALUES(3,'e-2','s-1',60.0,NULL,10.0,NULL,242,NULL,'{"code": "''\u00b5''", "language": "python"}',NULL);
CREATE TABLE folder (id TEXT NOT NULL);
INSERT INTO "folder" VALUES('385819db798b834c719200008f991fe0');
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
    , sandbox_limits TEXT, archive_bytes INTEGER, history_bytes INTEGER NOT NULL DEFAULT 0, expiry_starts_at REAL NOT NULL DEFAULT 0) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('s-1','ada','{"memory":"256MiB","cpus":1.0,"pids":256,"disk":"128MiB","timeout_seconds":60.0,"max_timeout_seconds":3600.0,"output":"32KiB","idle_seconds":1800.0}',1.0,2.0,'s-1-abc','digest','["lab.weighed"]','["lab.approved"]',NULL,'{"memory":"256MiB","cpus":1.0,"pids":256,"disk":"128MiB","timeout_seconds":60.0,"max_timeout_seconds":3600.0,"output":"32KiB","idle_seconds":1800.0}',NULL,536,1802.0);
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
CREATE UNIQUE INDEX executions_by_id ON executions (session_id, id);
CREATE UNIQUE INDEX executions_by_key ON executions (session_id, idempotency_key)
        WHERE idempotency_key IS NOT NULL;
CREATE INDEX sessions_in_order ON sessions (created_at, id);
CREATE INDEX sessions_by_user ON sessions (user_id, created_at, id);
CREATE INDEX executions_in_order ON executions (session_id, number);
COMMIT;
PRAGMA user_version = 3;
