import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from .conftest import Agent

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")

ARGUMENTS = ["-P", os.path.join(os.path.dirname(__file__), "stdio_server.py")]


def send(process, id, method, **params):
    message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
    process.stdin.write(json.dumps(message).encode() + b"\n")


@pytest.fixture
async def process():
    started = await asyncio.create_subprocess_exec(
        sys.executable, *ARGUMENTS, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    client = {"name": "test", "version": "1"}
    send(started, 0, "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
    assert "result" in json.loads(await started.stdout.readline())
    yield started
    if started.returncode is None:
        started.kill()
    await started.communicate()


async def test_the_process_has_one_session_on_every_revision(revision):
    command = StdioServerParameters(command=sys.executable, args=ARGUMENTS, env=dict(os.environ))
    async with Client(command, mode=revision) as client:
        agent = Agent(client)
        first, second = await asyncio.gather(
            agent.run("x = 'é'"), agent.call("write_lab_file", path="a", content="é" * 500_000)
        )
        assert first.session_id == second.session_id
        assert (await agent.run("open('a').read().count(x)")).text.endswith("500000")


async def test_guides_and_confirmation_work_on_every_revision(revision):
    async def agree(context, params):
        return ElicitResult(action="accept", content={})

    command = StdioServerParameters(command=sys.executable, args=ARGUMENTS, env=dict(os.environ))
    async with Client(command, mode=revision, elicitation_callback=agree) as client:
        assert (await Agent(client).call("discard", jar="A")).text == "A is gone"
        guide = await client.read_resource("skill://drying/SKILL.md")
        assert "Weigh first." in guide.contents[0].text


async def test_only_the_protocol_reaches_stdout_until_stdin_closes(process):
    process.stdin.write(b"\n\xff not json\n")
    send(process, 1, "tools/call", name="chatter")
    while json.loads(await process.stdout.readline()).get("id") != 1:
        pass
    process.stdin.close()
    stdout, stderr = await process.communicate()
    assert (process.returncode, stdout) == (0, b"")
    assert all(f"stray {kind}".encode() in stderr for kind in ("print", "write", "child"))


async def test_it_can_be_cancelled_while_the_client_neither_writes_nor_reads(process):
    process._transport.get_pipe_transport(1).pause_reading()
    for id in range(1, 100):  # Their answers are more than a pipe holds.
        send(process, id, "tools/list")
    send(process, 100, "tools/call", name="chatter")
    await process.stderr.readuntil(b"stray child")
    process.terminate()
    async with asyncio.timeout(30):
        stderr = await process.stderr.read()
    process._transport.get_pipe_transport(1).resume_reading()
    await process.communicate()
    assert process.returncode == 0, stderr
