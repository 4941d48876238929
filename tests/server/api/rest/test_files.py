import asyncio
import tracemalloc
from urllib.parse import quote

import pytest

from ..serving import problem, until_status

NAMES = [
    "a b",
    "100%",
    "%2F",
    "#1?x=y",
    "データ/é.csv",
    'say "hi";',
    "line",
    "line\n",
    "a\\b",
    "...",
]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("fumehood.api.guards.pace.STALL_SECONDS", 0.3)


async def make_large_file(http, session):
    await http.post(f"{session}/execute", json={"code": "open('big', 'w').truncate(64 * 2**20)"})


async def test_any_ordinary_name_goes_in_and_out(http, session):
    for name in NAMES:
        assert (await http.put(f"{session}/files/{quote(name)}", content=name)).status_code == 204
    assert {each["path"] for each in (await http.get(f"{session}/files")).json()} == set(NAMES)
    for name in NAMES:
        assert (await http.get(f"{session}/files/{quote(name)}")).content == name.encode()
        assert (await http.delete(f"{session}/files/{quote(name)}")).status_code == 204
    assert (await http.get(f"{session}/files")).json() == []


async def test_a_download_is_an_attachment_with_a_safe_name(http, session):
    route = f"{session}/files/" + quote('folder/é"\r\n.html')
    await http.put(route, content=b"<p>")
    headers = (await http.get(route)).headers
    assert headers["content-disposition"] == (
        "attachment; filename=\"____.html\"; filename*=UTF-8''%C3%A9%22%0D%0A.html"
    )
    assert headers["content-type"] == "application/octet-stream"
    assert (headers["x-content-type-options"], headers["content-length"]) == ("nosniff", "3")


async def test_a_path_that_leaves_the_workspace_is_refused(http, session):
    await http.post(f"{session}/commands", json={"argv": ["ln", "-s", "/tmp", "link"]})
    for path in ("..%2Fx", "a%2F..%2F..%2Fx", "%2Ftmp%2Fx", "link/x", "a%00", "%FF", ""):
        for method in ("GET", "PUT", "DELETE"):
            problem(await http.request(method, f"{session}/files/{path}"), 400, "invalid-path")


async def test_a_large_file_goes_both_ways_in_flat_memory(http, session):
    async def chunks():
        for _ in range(256):
            yield bytes(2**18)

    tracemalloc.start()
    try:
        assert (await http.put(f"{session}/files/big", content=chunks())).status_code == 204
        async with http.stream("GET", f"{session}/files/big") as response:
            size = sum([len(chunk) async for chunk in response.aiter_raw()])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size == 64 * 2**20
    assert peak < size / 4


async def test_an_upload_that_cannot_fit_is_refused_before_it_is_sent(served, session):
    async with served.raw("PUT", f"{session}/files/big", Content_Length=2**40) as (answer, _):
        assert b" 413 " in await answer.readline()


async def test_an_upload_that_fills_the_disk_leaves_the_old_file(http):
    async def chunks():
        for _ in range(4):
            yield bytes(2**20)

    created = await http.post("/v1/sessions", json={"limits": {"disk": "1MiB"}})
    route = f"/v1/sessions/{created.json()['id']}/files/a"
    await http.put(route, content=b"old")
    problem(await http.put(route, content=chunks()), 413, "disk-full")
    assert (await http.get(route)).content == b"old"


async def test_a_broken_upload_leaves_the_old_file(served, http, session):
    await http.put(f"{session}/files/a", content=b"old")
    async with served.raw("PUT", f"{session}/files/a", Content_Length=100) as (_, writer):
        writer.write(b"new")
        await until_status(http, session, "busy")
    await until_status(http, session, "idle")
    assert (await http.get(f"{session}/files/a")).content == b"old"
    assert len((await http.get(f"{session}/files")).json()) == 1


async def test_an_upload_that_only_trickles_is_ended(served, http, session, impatient):
    async with served.raw("PUT", f"{session}/files/a", Content_Length=10**6) as (answer, writer):
        status = asyncio.create_task(answer.readline())
        while not (await asyncio.wait([status], timeout=0.05))[0]:
            writer.write(b"x")
        assert b" 408 " in status.result()
    await until_status(http, session, "idle")


async def test_an_abandoned_download_frees_its_session(served, http, session):
    await make_large_file(http, session)
    async with served.raw("GET", f"{session}/files/big") as (answer, _):
        assert b" 200 " in await answer.readline()
    await until_status(http, session, "idle")


async def test_a_stalled_download_frees_its_session(served, http, session, impatient):
    await make_large_file(http, session)
    async with served.raw("GET", f"{session}/files/big") as (answer, _):
        assert b" 200 " in await answer.readline()
        await until_status(http, session, "idle")
        assert len(await answer.read()) < 64 * 2**20


async def test_a_cell_may_outlast_the_patience_for_transfers(http, session, impatient):
    cell = {"code": "sleep 0.5", "language": "bash"}
    response = await http.post(
        f"{session}/execute", json=cell, headers={"Accept": "text/event-stream"}
    )
    assert '"status":"ok"' in response.text
