import contextlib
import re
import struct
import zlib

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from fumehood import SkillError, current_call, discover_skills, skill
from fumehood.api.listener import listening

from ... import lab
from ...conftest import make_server

OLD, NEW = "legacy", "2026-07-28"


@skill
def price(grams: float) -> dict:
    """Look up what a sample costs."""
    if grams < 0:
        raise SkillError("A mass cannot be negative.")
    return {"euros": 2 * grams, "session": current_call().session_id}


@skill
def leak() -> None:
    """Fail with a secret."""
    raise RuntimeError("password=hunter2")


def png(width=2, height=2, padding=b""):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"paDd", padding) + pixels + chunk(b"IEND", b"")


class Answer:
    def __init__(self, result):
        self.result = result
        self.failed = result.is_error
        self.text = result.content[0].text
        self.pictures = result.content[1:]

    def line(self, name):
        found = re.search(rf"^{name}: (\S+)$", self.text, re.MULTILINE)
        return found and found[1]

    @property
    def session_id(self):
        return self.line("session_id")


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, progress=None, /, **arguments):
        return Answer(await self.client.call_tool(tool, arguments, progress_callback=progress))

    async def run(self, code, progress=None, /, **arguments):
        return await self.call("execute_lab_code", progress, code=code, **arguments)


@contextlib.asynccontextmanager
async def connect(listener, revision, **options):
    headers = {"Authorization": f"Bearer {listener.token}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        transport = streamable_http_client(f"{listener.url}/mcp", http_client=http)
        async with Client(transport, mode=revision, **options) as client:
            yield Agent(client)


@pytest.fixture(scope="module")
def guides(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guides")
    (folder / "SKILL.md").write_text(
        "---\nname: drying\ndescription: To dry a sample\nstates: [lab.dried]\n---\nWeigh first."
    )
    (folder / "oven.md").write_text("One hour in the oven.")
    (folder / "oven.png").write_bytes(png())
    return discover_skills(folder)


@pytest.fixture(scope="module")
async def server(needs_bubblewrap, guides):
    skills = [*guides, price, leak]
    async with make_server("bubblewrap", lab.registry(), skills, name="lab", port=0) as started:
        yield started


@pytest.fixture(scope="module")
async def listener(server):
    async with listening(server) as started:
        yield started


@pytest.fixture
async def no_sessions(server):
    for session in await server.list_sessions():
        await session.close()


@pytest.fixture(params=[OLD, NEW])
def revision(request):
    return request.param


@pytest.fixture
async def agent(listener, revision, no_sessions):
    """A client on each revision in turn."""
    async with connect(listener, revision) as connected:
        yield connected


@pytest.fixture
async def connected(listener, no_sessions):
    """A client whose connection has a session of its own."""
    async with connect(listener, OLD) as agent:
        yield agent
