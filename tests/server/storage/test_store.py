import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from fumehood import ConfigError, ExecutionResult, Limits, SandboxLostError, StorageError
from fumehood.storage import ExecutionRecord, SessionRecord, StateFolder, store
from fumehood.storage.migrations import STEPS, migrate

DUMPS = sorted(Path(__file__).parent.glob("schema_*.sql"))


def load(dump, folder):
    with contextlib.closing(sqlite3.connect(folder / "fumehood.db")) as db:
        db.executescript(dump.read_text())


def test_there_is_a_stored_sample_of_every_schema_version():
    assert [dump.name for dump in DUMPS] == [f"schema_{n + 1}.sql" for n in range(len(STEPS))]


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_what_each_schema_version_stored_opens_whole(dump, tmp_path):
    load(dump, tmp_path)
    with contextlib.closing(StateFolder(tmp_path)) as folder:
        [session] = folder.store.sessions()
        done, failed, unfinished = folder.store.history(session.id, 10)
    assert (session.id, session.user_id, session.limits.memory) == ("s-1", "ada", "256MiB")
    assert (session.tool_states, session.host_states) == (["lab.weighed"], ["lab.approved"])
    assert done.request == {"code": "'µ'", "language": "python"}
    assert done.outcome == ExecutionResult(status="ok", value="'µ'", duration_ms=1.5)
    assert (done.idempotency_key, done.created_at, done.finished_at) == ("k", 10, 11)
    assert isinstance(failed.outcome, SandboxLostError)
    assert unfinished.outcome is None


def test_a_step_that_fails_changes_nothing_and_can_be_taken_again(tmp_path):
    load(DUMPS[-1], tmp_path)
    step = "ALTER TABLE sessions ADD COLUMN label TEXT"
    with contextlib.closing(sqlite3.connect(tmp_path / "fumehood.db")) as db:
        before = list(db.iterdump())
        with pytest.raises(sqlite3.OperationalError):
            migrate(db, (*STEPS, f"{step}; DROP TABLE missing"))
        assert list(db.iterdump()) == before
        migrate(db, (*STEPS, step))
        assert db.execute("SELECT id, label FROM sessions").fetchall() == [("s-1", None)]


def test_a_folder_of_a_newer_release_is_refused_untouched(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "fumehood.db")) as db:
        db.executescript("CREATE TABLE later (x); PRAGMA user_version = 999")
    before = (tmp_path / "fumehood.db").read_bytes()
    with pytest.raises(ConfigError, match="newer fumehood"):
        StateFolder(tmp_path)
    assert (tmp_path / "fumehood.db").read_bytes() == before


def test_a_damaged_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "fumehood.db").write_text("not a database" * 100)
    with pytest.raises(StorageError, match="not a database"):
        StateFolder(tmp_path)
    assert (tmp_path / "fumehood.db").read_text() == "not a database" * 100


def test_a_copy_of_a_folder_does_not_own_the_originals_sandboxes(tmp_path):
    owners = []
    for name in ("a", "a", "b"):
        with contextlib.closing(StateFolder(tmp_path / name)) as folder:
            owners.append(folder.owner)
        shutil.copytree(tmp_path / "a", tmp_path / "b", dirs_exist_ok=True)
    assert owners[0] == owners[1] != owners[2]


def test_the_oldest_history_gives_way(monkeypatch):
    monkeypatch.setattr(store, "HISTORY_BYTES", 10_000)
    session = SessionRecord("s", None, Limits(), 0, 0)
    with contextlib.closing(StateFolder(None)) as folder:
        folder.store.add_session(session)
        for number in range(50):
            record = ExecutionRecord(str(number), "s", {"code": "x" * 1000}, 1, None, 0, 1)
            folder.store.add_execution(record)
            record.outcome = ExecutionResult(status="ok")
            folder.store.finish_execution(record, session)
        kept = [record.id for record in folder.store.history("s", 100)]
    assert 5 <= len(kept) <= 8
    assert kept == [str(number) for number in range(50 - len(kept), 50)]
