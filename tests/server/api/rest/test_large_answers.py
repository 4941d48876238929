"""Answers that grow with users' data: whole for a client that reads, and cheap if it does not."""

import asyncio
import base64
import os
import tempfile

import nbformat
import pytest

from fumehood import AsyncClient
from fumehood.api.guards import spool
from fumehood.storage import ExecutionStore

from ...conftest import eventually
from ..serving import problem

CELLS = ["1", "#" * 900_000, "'é' * 5", "#" * 700_000 + "\n1 / 0", *["#" * 1_000_000] * 20]


@pytest.fixture(scope="module")
async def history(served):
    session = await served.server.create_session(user_id="owner")
    for code in CELLS:
        await session.execute(code)
    return session


@pytest.fixture
def spooled(monkeypatch):
    """The temporary files that answers have been moved to."""
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: files.append(make()) or files[-1])
    return files


async def test_many_fetches_at_once_each_get_the_whole_history(served, history):
    wanted = [await each.poll() for each in await history.list_executions()]
    route = f"/v1/sessions/{history.id}/executions"
    for answer in await asyncio.gather(*(served.http.get(route) for _ in range(4))):
        assert answer.json() == [each.model_dump(mode="json") for each in wanted]
    assert (await served.http.get(route, params={"last": 0})).json() == []


async def test_a_notebook_over_rest_is_the_embedded_one(served, history):
    async with AsyncClient(served.url, token=served.token) as client:
        notebook = await (await client.get_session(history.id)).export_notebook()
    nbformat.validate(notebook)
    assert notebook == await history.export_notebook()
    assert [cell["source"] for cell in notebook["cells"][1:]] == CELLS


async def test_a_fetch_that_is_not_read_stops_at_one_page_and_delays_no_other(
    served, history, spooled, monkeypatch
):
    pages, read = [], ExecutionStore.history

    async def counted(*arguments):
        async for page in read(*arguments):
            pages.append(len(page))
            yield page

    async def all_closed():
        return all(file.closed for file in spooled)

    route = f"/v1/sessions/{history.id}/executions"
    with monkeypatch.context() as patch:
        patch.setattr(ExecutionStore, "history", counted)
        async with served.raw("GET", route) as (reader, _):
            await reader.readline()
            patch.setattr(ExecutionStore, "history", read)
            assert len((await served.http.get(route)).json()) == len(CELLS)
            assert sum(pages) < len(CELLS)  # What the kernel's buffers took, and one page.
            assert spooled
            assert sum(not file.closed for file in spooled) <= 1
    await eventually(all_closed)


async def test_a_listing_that_stalls_is_cut_and_does_not_pass_for_whole(
    served, history, monkeypatch, caplog
):
    async def is_cut():
        return "was cut short" in caplog.text

    monkeypatch.setattr("fumehood.api.guards.pace.STALL_SECONDS", 0.3)
    async with served.raw("GET", f"/v1/sessions/{history.id}/executions") as (reader, _):
        await eventually(is_cut)
        assert not (await reader.read()).endswith(b"0\r\n\r\n")


async def test_a_user_with_too_much_unread_is_told_so(served, history, monkeypatch):
    async def is_refused():
        return (await served.http.get("/v1/me")).status_code == 429

    async def is_served():
        return not await is_refused()

    monkeypatch.setattr(spool, "USER_BYTES", 1000)
    route = f"/v1/sessions/{history.id}/executions"
    async with served.raw("GET", route):
        await eventually(is_refused)
    await eventually(is_served)


async def test_a_large_answer_is_sent_even_if_no_file_can_be_made(served, history, monkeypatch):
    def full():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    answer = await served.http.get(f"/v1/sessions/{history.id}/executions", params={"last": 1})
    assert answer.json()[0]["request"]["code"] == CELLS[-1]


@pytest.mark.parametrize("size", [0, 1, 2, 3 * 64 * 1024, 1_000_001])
async def test_a_commands_output_is_exact_and_can_be_had_again_by_its_key(http, session, size):
    data = base64.b64encode(os.urandom(size)).decode()
    body = {"argv": ["sh", "-c", "tee /tmp/copy; cat /tmp/copy >&2; exit 3"], "stdin": data}
    flags = {"returncode": 3, "timed_out": False, "truncated": False}
    for _ in range(2):
        answer = await http.post(
            f"{session}/commands", json=body, headers={"Idempotency-Key": session}
        )
        assert answer.json() == {**flags, "stdout": data, "stderr": data}
    problem(await http.post(f"{session}/commands", json={"argv": []}), 422, "invalid-request")


async def test_downloads_past_the_cap_wait_for_one_to_end(served, http, session, monkeypatch):
    monkeypatch.setattr("fumehood.api.rest.streams.DOWNLOADS_AT_ONCE", 1)
    await http.post(f"{session}/execute", json={"code": "open('big', 'w').truncate(64 * 2**20)"})
    await http.put(f"{session}/files/small", content=b"x")
    async with served.raw("GET", f"{session}/files/big") as (reader, _):
        await reader.readline()
        waiting = asyncio.create_task(http.get(f"{session}/files/small"))
        for _ in range(3):
            assert (await http.get(f"{session}/files")).is_success and not waiting.done()
    assert (await waiting).content == b"x"
