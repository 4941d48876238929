"""A small pack on a real port."""

import asyncio
import contextlib
from dataclasses import dataclass

import httpx

from fumehood import (
    CodeExecutionServer,
    Limits,
    ServerConfig,
    Skill,
    SkillError,
    ToolRegistry,
    skill,
)
from fumehood.api.listener import listening
from tests.conftest import BASE_IMAGE

from . import lab

EVENTS = {"Accept": "text/event-stream"}
GATED = (
    "import os, time\n"
    "print('waiting', flush=True)\n"
    "while not os.path.exists('go'): time.sleep(0.01)\n"
    "'through'"
)
"""A cell that runs until the workspace has a file named `go`."""


@dataclass
class Served:
    server: CodeExecutionServer
    url: str
    token: str
    http: httpx.AsyncClient

    @contextlib.asynccontextmanager
    async def raw(self, method, path, **headers):
        """Send only a request's head, and leave the rest to the test."""
        url = httpx.URL(self.url)
        reader, writer = await asyncio.open_connection(url.host, url.port)
        lines = {"Host": url.host, "Authorization": f"Bearer {self.token}", **headers}
        head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in lines.items())
        writer.write(f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode())
        try:
            yield reader, writer
        finally:
            writer.transport.abort()


def lab_server(folder=None, **settings):
    registry = ToolRegistry()
    registry.add(lab.weigh, produces={"lab.weighed"})
    registry.add(lab.dissolve, requires={"lab.weighed"}, produces={"lab.dissolved"})
    tickets = iter(range(1, 10**6))

    @skill()
    async def next_ticket(note: str = "") -> int:
        """Take a number."""
        await asyncio.sleep(0)
        return next(tickets)

    @skill()
    def order(item: str) -> None:
        """Order an item."""
        raise SkillError(f"There is no {item} left.", code="out-of-stock", status=409)

    @skill(permissions={"safe.open"})
    def open_safe() -> None:
        """Open the safe."""

    skills = [next_ticket, order, open_safe]
    if folder:
        (folder / "safety sheet.txt").write_bytes(b"Wear gloves.")
        path, files = folder / "SKILL.md", ("safety sheet.txt",)
        skills.append(Skill("weighing", "How to weigh.", "lab", (), "Tare it.", path, files=files))
    defaults = {
        "backend": "bubblewrap",
        "base_image": BASE_IMAGE,
        "port": 0,
        "limits": Limits(memory="512MiB", disk="128MiB"),
    }
    return CodeExecutionServer(
        ServerConfig(**defaults | settings), registry, skills, progress=lambda line: None
    )


@contextlib.asynccontextmanager
async def listening_to(server):
    async with listening(server) as listener:
        headers = {"Authorization": f"Bearer {listener.token}"}
        async with httpx.AsyncClient(
            base_url=listener.url, headers=headers, timeout=60, trust_env=False
        ) as http:
            yield Served(server, listener.url, listener.token, http)


@contextlib.asynccontextmanager
async def serving(folder=None, **settings):
    async with lab_server(folder, **settings) as server, listening_to(server) as served:
        yield served


def problem(response, status, code):
    """Check that the response is problem details, and return its `detail`."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    body = response.json()
    assert (response.status_code, body["status"], body["code"]) == (status, status, code), body
    assert body["title"] and "Traceback" not in body["detail"]
    return body["detail"]


async def until_status(http, session, status):
    async with asyncio.timeout(30):
        while (await http.get(session)).json()["status"] != status:
            await asyncio.sleep(0.01)
