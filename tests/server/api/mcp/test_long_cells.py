import asyncio
import json

import pytest

from fumehood.api.mcp import progress
from fumehood.sessions.functions import OWNER

from ...conftest import running
from .conftest import NEW, connect

UNTIL_RELEASED = """
import os, time
print("begun")
while not os.path.exists("release"):
    time.sleep(0.01)
"finished"
"""


class Messages(asyncio.Queue):
    async def __call__(self, count, total, message):
        self.put_nowait((count, message))


@pytest.fixture
async def session(server, no_sessions):
    return await server.create_session(user_id=OWNER)


@pytest.fixture
def impatient(server, monkeypatch):
    monkeypatch.setattr(server, "config", server.config.changed(mcp_wait_seconds=0.05))


async def test_output_arrives_as_progress_and_silence_as_a_heartbeat(agent, session, monkeypatch):
    monkeypatch.setattr(progress, "HEARTBEAT_SECONDS", 0.05)
    messages = Messages()
    call = asyncio.create_task(agent.run(UNTIL_RELEASED, messages, session_id=session.id))
    while "begun" not in (output := await messages.get())[1]:
        pass
    while not (heartbeat := await messages.get())[1].strip():
        pass
    assert heartbeat[0] > output[0]
    assert heartbeat[1].startswith("Working for")
    await session.write_file("release", "")
    assert "'finished'" in (await call).text


async def test_a_long_cell_answers_with_an_id_to_wait_on(agent, session, impatient):
    answer = await agent.run(UNTIL_RELEASED, session_id=session.id)
    ids = {"execution_id": answer.line("execution_id"), "session_id": answer.session_id}
    while "stdout so far:\nbegun" not in answer.text:
        answer = await agent.call("wait_lab_execution", **ids)
    assert (answer.failed, answer.line("status")) == (False, "running")
    assert "wait_lab_execution" in answer.text
    await session.write_file("release", "")
    await (await session.get_execution(ids["execution_id"]))
    assert "begun\nvalue:\n'finished'" in (await agent.call("wait_lab_execution", **ids)).text


async def test_a_running_cell_can_be_cancelled(agent, session):
    execution = await running(session)
    answer = await agent.call(
        "wait_lab_execution", execution_id=execution.id, session_id=session.id, cancel=True
    )
    assert (answer.failed, answer.line("status")) == (True, "interrupted")


async def test_a_queued_cell_names_the_one_ahead(connected, session, impatient):
    ahead = await running(session)
    answer = await connected.run("1", session_id=session.id)
    assert answer.line("status") == "queued"
    assert ahead.id in answer.text


async def test_a_cell_outlives_a_client_that_hangs_up(listener, revision, session):
    messages = Messages()
    async with connect(listener, revision) as agent:
        call = asyncio.create_task(agent.run(UNTIL_RELEASED, messages, session_id=session.id))
        await messages.get()
        call.cancel()
        await asyncio.wait([call])
    await session.write_file("release", "")
    (execution,) = await session.list_executions()
    assert (await execution).value == "'finished'"


async def test_a_client_that_stops_reading_holds_up_nobody(listener, connected, session):
    meta = {
        "progressToken": 1,
        "io.modelcontextprotocol/protocolVersion": NEW,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    code = UNTIL_RELEASED + "for _ in range(300): print('x' * 100_000)"
    arguments = {"code": code, "session_id": session.id}
    params = {"name": "execute_lab_code", "arguments": arguments, "_meta": meta}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    address = listener.url.removeprefix("http://")
    reader, writer = await asyncio.open_connection(*address.split(":"))
    writer.write(
        f"POST /mcp HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {listener.token}\r\n"
        "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
        f"Mcp-Protocol-Version: {NEW}\r\nMcp-Method: tools/call\r\nMcp-Name: execute_lab_code\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    await reader.readuntil(b"begun")
    writer.transport.pause_reading()
    await session.write_file("release", "")
    assert (await connected.run("1", session_id=session.id)).line("status") == "ok"
    writer.transport.abort()


async def test_a_blocked_notification_leaves_only_the_newest_output_waiting():
    reporter, sent, unblocked = progress.Progress(), Messages(), asyncio.Event()

    async def report(*notification):
        await sent(*notification)
        await unblocked.wait()

    sender = asyncio.create_task(reporter.send_with(report))
    reporter.write("first")
    await sent.get()
    for number in range(10_000):
        reporter.write(f"line {number}\n")
    unblocked.set()
    _, message = await sent.get()
    sender.cancel()
    assert message.endswith("line 9999\n")
    assert len(message) < 5000
