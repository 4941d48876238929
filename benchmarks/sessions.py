"""What a session costs to start, and to keep."""

import asyncio
import time
from collections.abc import AsyncIterator

from fumehood import AsyncClient, CodeExecutionServer

from . import servers
from .cells import quiet_server, status_of, warm_cell
from .harness import Row, Trial, budget, check, in_turns, timed
from .peers import docker_cli
from .peers.kernel import ipykernel


def _first_answer(server: CodeExecutionServer, code: str = "x = 1") -> Trial:
    async def trial() -> float:
        await server.pool_filled()
        start = time.perf_counter()
        async with await server.create_session() as new:
            check(await status_of(new, code), "ok")
            elapsed = (time.perf_counter() - start) * 1000
        await server.pool_filled()  # So that the refill does not slow the peer's turn.
        return elapsed

    return trial


def _idle_memory(server: CodeExecutionServer) -> Trial:
    async def trial() -> float:
        async with await server.create_session() as idle:
            check(await status_of(idle), "ok")
            await asyncio.sleep(0.1)
            return (await idle.usage()).memory_bytes / 2**20

    return trial


async def _starts() -> AsyncIterator[Row]:
    from fumehood_chemistry import server as chemistry

    async with (
        quiet_server() as docker,
        quiet_server("bubblewrap") as bubblewrap,
        chemistry.configured(backend="docker", pool_size=1) as pooled,
        ipykernel() as kernel,
        servers.agora() as agora,
    ):

        async def agoras_first_call() -> float:
            async with servers.connected(agora) as client:
                return await servers.agora_cell(client)()

        run = timed(
            lambda: docker_cli.run_python(
                docker.backend.image_of(docker.config.sandbox_environment())
            ),
            b"",
        )
        trials = {
            "pooled": _first_answer(pooled, "import sys; x = sys.modules['rdkit.Chem']"),
            "docker": _first_answer(docker),
            "bubblewrap": _first_answer(bubblewrap),
            "run": run,
            "kernel": kernel("start"),
            "agora": agoras_first_call,
        }
        times = await in_turns({name: (trial, 1) for name, trial in trials.items()}, 10)
        sizes = await in_turns(
            {"ours": (_idle_memory(docker), 1), "kernel": (kernel("memory"), 1)}, 3
        )
    from_pool = "new session from the pool, RDKit imported"
    yield Row(from_pool, "ms", times["pooled"], "docker run", times["run"], 1 / 20)
    yield Row(from_pool, "ms", times["pooled"], "Agora's first call", times["agora"], 1 / 100)
    yield Row(
        "new session, no pool, Docker", "ms", times["docker"], "docker run", times["run"], 1.2
    )
    cold = "new session, no pool, bubblewrap"
    yield Row(cold, "ms", times["bubblewrap"], "ipykernel", times["kernel"], 0.2)
    yield Row("an idle bare session", "MiB", sizes["ours"], "ipykernel", sizes["kernel"], 0.25)


async def _many() -> AsyncIterator[Row]:
    async with (
        servers.fumehood(max_sessions=200, pool_size=0) as crowded,
        servers.fumehood(pool_size=0) as lone,
        AsyncClient(crowded.url, token=servers.TOKEN) as client,
        AsyncClient(lone.url, token=servers.TOKEN) as lone_client,
    ):
        sessions, alone = [await client.create_session()], await lone_client.create_session()
        check(await status_of(sessions[0]), "ok")
        memory, threads = crowded.status("VmRSS"), crowded.status("Threads")
        for size in (20, 200):
            while len(sessions) < size:
                sessions.append(await client.create_session())
                check(await status_of(sessions[-1]), "ok")
            trials = {"many": (warm_cell(sessions[0]), 25), "one": (warm_cell(alone), 25)}
            times = await in_turns(trials, 20)
            work = f"warm cell over REST among {size} sessions"
            yield Row(work, "ms", times["many"], "one session", times["one"], 1.2)
        each = (crowded.status("VmRSS") - memory) / 199
        yield budget("server memory for each of 200 sessions", "MiB", [each], 1)
        added = crowded.status("Threads") - threads
        yield budget("server threads added by 200 sessions", "threads", [added], 8)
        before = crowded.cpu_seconds()
        await asyncio.sleep(10)
        idle = (crowded.cpu_seconds() - before) * 10
        yield budget("idle server with 200 sessions", "% of a core", [idle], 1)
        for session in (*sessions, alone):
            await session.close()


async def rows() -> AsyncIterator[Row]:
    for group in (_starts(), _many()):
        async for row in group:
            yield row
