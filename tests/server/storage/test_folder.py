import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from fumehood import ConfigError, ExecutionResult, SandboxLostError, StorageError
from fumehood.sessions import losses
from fumehood.storage import StateFolder
from fumehood.storage.migrations import STEPS, migrate

DUMPS = sorted(Path(__file__).parent.glob("schema_*.sql"))


def load(dump, folder):
    with contextlib.closing(sqlite3.connect(folder / "fumehood.db")) as db:
        db.executescript(dump.read_text())


def test_there_is_a_stored_sample_of_every_schema_version():
    assert [dump.name for dump in DUMPS] == [f"schema_{n + 1}.sql" for n in range(len(STEPS))]


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
async def test_what_each_schema_version_stored_opens_whole(dump, tmp_path):
    load(dump, tmp_path)
    async with StateFolder(tmp_path).hold() as storage:
        session = await storage.sessions.get("s-1")
        [[done, failed, unfinished]] = [page async for page in storage.executions.history("s-1", 9)]
        assert await storage.executions.bytes_of("s-1") == 289 + 247
    assert (session.sandbox_limits, session.expiry_starts_at) == (session.limits, 1802)
    assert (session.id, session.user_id, session.limits.memory) == ("s-1", "ada", "256MiB")
    assert (session.tool_states, session.host_states) == (["lab.weighed"], ["lab.approved"])
    assert done.request == {"code": "'µ'", "language": "python"}
    assert done.outcome == ExecutionResult(status="ok", value="'µ'", duration_ms=1.5)
    assert (done.idempotency_key, done.created_at, done.finished_at) == ("k", 10, 11)
    assert isinstance(failed.outcome, SandboxLostError)
    assert unfinished.outcome is None


@pytest.mark.parametrize(
    ("sentence", "files"),
    [
        ('Parked "x". Its files are back; its variables and tool states are lost.', "kept"),
        ("It was lost. Its variables, files and tool states are lost.", "lost"),
        ("As they were; later changes, its variables and tool states are lost.", "older"),
    ],
)
async def test_a_loss_that_schema_2_stored_as_a_sentence_keeps_its_words(tmp_path, sentence, files):
    load(DUMPS[1], tmp_path)
    with contextlib.closing(sqlite3.connect(tmp_path / "fumehood.db")) as db, db:
        db.execute("UPDATE sessions SET loss = ?", [sentence])
    async with StateFolder(tmp_path).hold() as storage:
        loss = (await storage.sessions.get("s-1")).loss
    assert (losses.notice(loss), loss.files) == (sentence, files)


async def test_a_visit_leaves_the_schema_to_the_server_that_may_be_running(tmp_path):
    load(DUMPS[1], tmp_path)
    async with StateFolder(tmp_path).visit() as storage:
        await storage.tokens.all()
    with contextlib.closing(sqlite3.connect(tmp_path / "fumehood.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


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


async def open_and_close(path):
    async with StateFolder(path).hold() as storage:
        return storage.owner


async def test_a_folder_of_a_newer_release_is_refused_untouched(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "fumehood.db")) as db:
        db.executescript("CREATE TABLE later (x); PRAGMA user_version = 999")
    before = (tmp_path / "fumehood.db").read_bytes()
    with pytest.raises(ConfigError, match="newer fumehood"):
        await open_and_close(tmp_path)
    assert (tmp_path / "fumehood.db").read_bytes() == before


async def test_a_damaged_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "fumehood.db").write_text("not a database" * 100)
    with pytest.raises(StorageError, match="not a database"):
        await open_and_close(tmp_path)
    assert (tmp_path / "fumehood.db").read_text() == "not a database" * 100


async def test_a_copy_of_a_folder_does_not_own_the_originals_sandboxes(tmp_path):
    owners = []
    for name in ("a", "a", "b"):
        owners.append(await open_and_close(tmp_path / name))
        shutil.copytree(tmp_path / "a", tmp_path / "b", dirs_exist_ok=True)
    assert owners[0] == owners[1] != owners[2]
