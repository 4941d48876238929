"""A server that has stored a lot, while one user makes it read much of that."""

import asyncio
import contextlib
import io
import json
import os
import sqlite3
import sys
import tarfile
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path

import httpx

from fumehood import AsyncClient, Limits
from fumehood.access.tokens import issue_token
from fumehood.storage import StateFolder

from . import servers
from .harness import Row, Sample, Trial, budget, check, in_turns, timed

AUDIT_ENTRIES = 1_000_000
PARKED = 20_000
FETCHES = 25
MIB = 1 << 20
_READER = Path(__file__).with_name("peers") / "reader.py"
_PACE_SECONDS = 0.02
"""Between probes, so that no sandbox is held back for having spent its share of the CPU."""


async def rows() -> AsyncIterator[Row]:
    async with _serving(crowded=False) as empty, _serving(crowded=True) as crowded:
        async with AsyncClient(crowded.url, token=crowded.tokens["ada"]) as ada:
            session = await ada.create_session()
            for _ in range(38):
                check((await session.execute("#" * (MIB - 1024))).status, "ok")
            history = f"/v1/sessions/{session.id}/executions"
            commands = f"/v1/sessions/{session.id}/commands"

        yield await _unread(crowded, history)
        yield await _large_outputs(crowded, commands)
        loads = {
            f"{FETCHES} fetches of a 38 MiB history": ("ada", FETCHES, history),
            "listings of every session": ("owner", 4, "/v1/sessions?all=true"),
            "searches of the whole audit log": ("owner", 4, "/v1/audit?outcome=none"),
        }
        async with _probes(empty) as quiet, _probes(crowded) as loaded:
            for name, load in loads.items():
                for row in await _beside(name, crowded, load, loaded, quiet):
                    yield row

    settings = {"max_sessions": 1, "pool_size": 0}
    async with (
        _serving(crowded=False, **settings) as empty,
        _serving(crowded=True, **settings) as full,
    ):
        async with _creating(empty) as none, _creating(full) as many:
            times = await in_turns({"none": (none, 1), "many": (many, 1)}, 30)
        work = f"new session that parks another, {PARKED:,} parked"
        yield Row(work, "ms", times["many"], "none parked", times["none"], 1.1)


class _Server:
    def __init__(self, running: servers.Running, tokens: dict[str, str]) -> None:
        self.running, self.url, self.tokens = running, running.url, tokens

    def http(self, user: str) -> httpx.AsyncClient:
        headers = {"Authorization": f"Bearer {self.tokens[user]}"}
        return httpx.AsyncClient(base_url=self.url, headers=headers, timeout=600, trust_env=False)

    @contextlib.asynccontextmanager
    async def reading(self, user: str, count: int, path: str, mode: str) -> AsyncIterator[None]:
        """Another process makes the requests, so that reading their answers delays no probe."""
        reader = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", _READER, self.url, self.tokens[user], str(count), path, mode),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            assert reader.stdout
            check(await reader.stdout.readline(), b"begun\n")
            yield
        finally:
            await reader.communicate(b"\n")
        check(reader.returncode, 0)


@contextlib.asynccontextmanager
async def _serving(*, crowded: bool, **settings: object) -> AsyncIterator[_Server]:
    with tempfile.TemporaryDirectory() as state:
        folder, tokens = StateFolder(Path(state)), {"owner": servers.TOKEN}
        async with folder.hold() as storage:
            for user in ("ada", "bob"):
                _, tokens[user] = await issue_token(storage.tokens, user)
        if crowded:
            _fill(folder)
        async with servers.fumehood(state_dir=state, **settings) as running:
            yield _Server(running, tokens)


def _fill(folder: StateFolder) -> None:
    archive = folder.path / "empty.tar"
    with tarfile.open(archive, "w") as tar:
        tar.addfile(tarfile.TarInfo("notes"), io.BytesIO())
    (folder.path / "parked").mkdir()
    for number in range(PARKED):
        os.link(archive, folder.path / "parked" / f"s-{number:016x}.tar")
    numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)"
    now, detail = time.time(), json.dumps({"code": "x = 1", "duration_ms": 1.5})
    with contextlib.closing(sqlite3.connect(folder.database_file)) as db, db:
        db.execute(
            f"{numbers} INSERT INTO sessions (id, user_id, limits, created_at, used_at,"
            " expiry_starts_at, pack_digest, tool_states, host_states, archive_bytes)"
            " SELECT printf('s-%016x', i),"
            " 'user' || (i % 100), ?, ?, ?, ?, '', '[]', '[]', ? FROM n",
            (PARKED, Limits().model_dump_json(), now, now, now, archive.stat().st_size),
        )
        db.execute(
            f"{numbers} INSERT INTO audit SELECT NULL, ?, 'user' || (i % 100),"
            f" printf('s-%016x', i % {PARKED}), NULL, 'code', 'python', 'ok', ? FROM n",
            (AUDIT_ENTRIES, now, detail),
        )
        db.commit()


@contextlib.asynccontextmanager
async def _probes(server: _Server) -> AsyncIterator[dict[str, Trial]]:
    async with server.http("bob") as http:
        execute = f"/v1/sessions/{(await http.post('/v1/sessions')).json()['id']}/execute"

        async def health() -> object:
            return (await http.get("/healthz")).json()["status"]

        async def cell() -> object:
            return (await http.post(execute, json={"code": "x = 1"})).json()["status"]

        yield {"`/healthz`": timed(health, "ok"), "another user's warm cell": timed(cell, "ok")}


async def _beside(
    name: str,
    server: _Server,
    load: tuple[str, int, str],
    loaded: dict[str, Trial],
    quiet: dict[str, Trial],
) -> list[Row]:
    """Quiet is a server that has stored nothing, with no load on the machine."""
    times: dict[Trial, list[float]] = {each: [] for each in (*loaded.values(), *quiet.values())}

    async def probe(trials: dict[str, Trial]) -> None:
        for _ in range(100):
            for trial in trials.values():
                await asyncio.sleep(_PACE_SECONDS)
                times[trial].append(await trial())

    for trial in times:
        await trial()
    for _ in range(4):
        await probe(quiet)
        async with server.reading(*load, "again"):
            await probe(loaded)

    def p99(trial: Trial) -> Sample:
        return Sample.of([Sample.of(times[trial]).p99])

    return [
        Row(f"p99 of {work} beside {name}", "ms", p99(loaded[work]), "quiet", p99(quiet[work]), 5)
        for work in loaded
    ]


async def _unread(server: _Server, history: str) -> Row:
    before = server.running.status("VmRSS")
    async with server.reading("ada", FETCHES, history, "never"):
        await asyncio.sleep(10)
        growth = server.running.status("VmRSS") - before
    return budget(
        f"the server's growth for {FETCHES} such fetches, never read", "MiB", [growth], 50
    )


async def _large_outputs(server: _Server, commands: str) -> Row:
    script = "head -c 32M /dev/zero; head -c 32M /dev/zero >&2"

    async def run(http: httpx.AsyncClient) -> None:
        async with http.stream("POST", commands, json={"argv": ["sh", "-c", script]}) as answer:
            size = sum([len(chunk) async for chunk in answer.aiter_raw()])
        check((answer.status_code, size // MIB), (200, 85))

    before = server.running.status("VmHWM")
    async with server.http("ada") as http:
        await asyncio.gather(*(run(http) for _ in range(20)))
    growth = server.running.status("VmHWM") - before
    return budget(
        "the server's growth for 20 commands that print 64 MiB each", "MiB", [growth], 200
    )


@contextlib.asynccontextmanager
async def _creating(server: _Server) -> AsyncIterator[Trial]:
    async with server.http("bob") as http:

        async def create() -> object:
            return (await http.post("/v1/sessions")).status_code

        yield timed(create, 201)
