import asyncio
import os

import pytest

from fumehood import ExecutionResult, Limits
from fumehood.storage import AuditRecord, ExecutionRecord, SessionRecord, executions

MIB = 1 << 20


async def add_session(storage, id="s", user=None, at=0, **fields):
    session = SessionRecord(id, user, Limits(), at, at, **fields)
    await storage.sessions.add(session)
    return session


async def add_cells(storage, session, sizes):
    for number, size in enumerate(sizes):
        record = ExecutionRecord(str(number), session.id, {"code": "x" * size}, 1, None, 0, 1)
        await storage.executions.add(record)
        record.outcome = ExecutionResult(status="ok")
        await storage.executions.finish(record, session)
    return record


async def flat(pages):
    return [each async for page in pages for each in page]


def entry(at=0, user="ada"):
    return AuditRecord(at, user, None, None, "code", "python", "started", {})


async def test_the_oldest_history_gives_way(storage, monkeypatch):
    monkeypatch.setattr(executions, "HISTORY_BYTES", 10_000)
    await add_cells(storage, await add_session(storage), [1000] * 50)
    kept = await storage.executions.ids("s", 100)
    assert 5 <= len(kept) <= 8
    assert kept == [str(number) for number in range(50 - len(kept), 50)]
    assert await storage.executions.bytes_of("s") == len(kept) * 1227


async def test_an_outcome_that_is_stored_twice_is_counted_once(storage):
    session = await add_session(storage)
    await storage.executions.finish(await add_cells(storage, session, [1000]), session)
    assert await storage.executions.bytes_of("s") == 1227


@pytest.mark.parametrize("last", [0, 1, 30, 64, 1000, None])
async def test_a_history_comes_whole_in_pages_of_a_bounded_size(storage, last):
    sizes = [10] * 60 + [MIB, 100_000, 100_000, 10]
    await add_cells(storage, await add_session(storage), sizes)
    pages = [page async for page in storage.executions.history("s", last)]
    found = [[len(each.request["code"]) for each in page] for page in pages]
    wanted = sizes if last is None else sizes[max(len(sizes) - last, 0) :]
    assert [size for page in found for size in page] == wanted
    assert all(len(page) == 1 or (sum(page) < 128 * 1024 and len(page) <= 25) for page in found)


async def test_sessions_made_at_one_moment_are_each_listed_once(storage):
    for number in range(60):
        await add_session(storage, f"s-{number:02}", "ada" if number % 2 else "bob")
    assert len({each.id for each in await flat(storage.sessions.of_user(None))}) == 60
    adas = [each.id for each in await flat(storage.sessions.of_user("ada"))]
    assert adas == [f"s-{number:02}" for number in range(1, 60, 2)]


async def test_the_user_who_parks_most_gives_up_their_longest_unused_session(storage):
    await add_session(storage, "bobs", "bob", 1, archive_bytes=3 * MIB)
    await add_session(storage, "live", None, 2, archive_bytes=9 * MIB, sandbox_id="x")
    await add_session(storage, "old", None, 3)
    await add_session(storage, "new", None, 4, archive_bytes=3 * MIB)
    assert await storage.sessions.parked_bytes() == 7 * MIB
    assert (await storage.sessions.next_to_give_way()).id == "old"


async def test_an_audit_entry_that_expired_while_under_way_overwrites_no_other(storage):
    await storage.audit.save(slow := entry(at=1))
    await storage.audit.expire(before=2, keep=10)
    await storage.audit.save(entry(at=3, user="bob"))
    slow.outcome = "ok"
    await storage.audit.save(slow)
    found = [(each.user_id, each.outcome) for each in await flat(storage.audit.find())]
    assert found == [("ada", "ok"), ("bob", "started")]


async def test_audit_entries_expire_in_slices_down_to_the_newest(storage):
    await asyncio.gather(*(storage.audit.save(entry(at)) for at in range(500)))
    await storage.audit.expire(before=0, keep=45)
    assert len(await flat(storage.audit.find(limit=1000))) == 45
    assert len(await flat(storage.audit.find(limit=21))) == 21


async def test_a_write_is_made_even_if_its_caller_is_cancelled(storage):
    writes = [asyncio.create_task(add_session(storage, str(number))) for number in range(50)]
    await asyncio.sleep(0)
    for write in writes:
        write.cancel()
    await add_session(storage, "last")
    assert await storage.sessions.count() == 51


async def chunks(*parts):
    for part in parts:
        if isinstance(part, Exception):
            raise part
        yield await part.wait() if isinstance(part, asyncio.Event) else part


async def test_a_blob_is_stored_read_and_deleted(storage):
    data = os.urandom(3 * MIB)
    assert await storage.blobs.put("parked/a.tar", chunks(data[:5], data[5:])) == len(data)
    assert b"".join([chunk async for chunk in storage.blobs.get("parked/a.tar")]) == data
    for _ in range(2):
        await storage.blobs.delete("parked/a.tar")
        assert await storage.blobs.size("parked/a.tar") is None


async def test_a_blob_is_replaced_only_by_a_whole_one(storage, tmp_path):
    await storage.blobs.put("parked/a.tar", chunks(b"old"))
    with pytest.raises(ValueError):
        await storage.blobs.put("parked/a.tar", chunks(b"half", ValueError()))
    with pytest.raises(TimeoutError):
        stalls = chunks(b"half", asyncio.Event())
        await asyncio.wait_for(storage.blobs.put("parked/a.tar", stalls), 0.05)
    assert [(each.name, each.read_bytes()) for each in tmp_path.glob("parked/*")] == [
        ("a.tar", b"old")
    ]
