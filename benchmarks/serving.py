"""`fumehood serve`: its start, a cell over MCP, and large transfers."""

import contextlib
import filecmp
import os
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from fumehood import AsyncClient

from . import servers
from .cells import PRINT, quiet_server
from .harness import Row, Trial, budget, check, in_turns, timed
from .peers import docker_cli


def _to_ready(
    start: Callable[[], contextlib.AbstractAsyncContextManager[servers.Running]],
) -> Trial:
    async def trial() -> float:
        async with start() as server, servers.connected(server):
            return (time.perf_counter() - server.began) * 1000

    return trial


async def _ready() -> AsyncIterator[Row]:
    starts = {
        "plain Python": servers.fumehood,
        "chemistry": lambda: servers.fumehood("chemistry"),
        "Agora": servers.agora,
        "empty": servers.empty,
    }
    times = await in_turns({name: (_to_ready(start), 1) for name, start in starts.items()}, 5)
    for name in ("plain Python", "chemistry"):
        yield Row(
            f"`serve` to its first tool list, {name}",
            "ms",
            times[name],
            "Agora",
            times["Agora"],
            0.5,
        )
    yield Row(
        "the same for an empty MCP server", "ms", times["empty"], "Agora", times["Agora"], None
    )


async def _over_mcp() -> AsyncIterator[Row]:
    async with contextlib.AsyncExitStack() as stack:
        clients = []
        for start in (servers.fumehood, servers.agora, servers.empty):
            server = await stack.enter_async_context(start())
            clients.append(await stack.enter_async_context(servers.connected(server)))
        trials = {
            "ours": (servers.mcp_cell(clients[0], "execute_python_code", "status: ok"), 40),
            "agora": (servers.agora_cell(clients[1]), 2),
            "empty": (servers.mcp_cell(clients[2], "nothing", "ok"), 40),
        }
        times = await in_turns(trials, 15)
    yield Row("warm cell over MCP", "ms", times["ours"], "Agora", times["agora"], 1 / 50)
    yield Row("warm cell over MCP", "ms", times["ours"], "an empty tool", times["empty"], 1.5)


async def _transfers(folder: Path) -> AsyncIterator[Row]:
    source, copy = folder / "source", folder / "copy"
    source.write_bytes(os.urandom(200 << 20))

    def checked(trial: Trial) -> Trial:
        async def run() -> float:
            copy.unlink(missing_ok=True)
            elapsed = await trial()
            check(filecmp.cmp(source, copy, shallow=False), True)
            return elapsed

        return run

    async with (
        quiet_server() as server,
        docker_cli.container(server.backend.image_of(server.config.sandbox_environment())) as id,
    ):
        session = await server.create_session()

        async def blocks() -> AsyncIterator[bytes]:
            with source.open("rb") as file:
                while block := file.read(1 << 20):
                    yield block

        async def download() -> None:
            async with session.open_file("big") as file:
                with copy.open("wb") as sink:
                    async for chunk in file.chunks:
                        sink.write(chunk)

        trials = {
            "up": timed(lambda: session.write_file("big", blocks()), None),
            "cp up": timed(lambda: docker_cli.docker("cp", str(source), f"{id}:/big"), b""),
            "stdin": timed(lambda: docker_cli.pipe_in(id, source), 0),
            "down": checked(timed(download, None)),
            "cp down": checked(
                timed(lambda: docker_cli.docker("cp", f"{id}:/big", str(copy)), b"")
            ),
        }
        times = await in_turns({name: (trial, 1) for name, trial in trials.items()}, 5)
    for way in ("up", "down"):
        yield Row(f"200 MiB {way}loaded", "ms", times[way], "docker cp", times[f"cp {way}"], 1)
    through = "200 MiB through `docker exec -i cat`"
    yield Row(through, "ms", times["stdin"], "docker cp", times["cp up"], None)


async def _growth() -> AsyncIterator[Row]:
    block = os.urandom(1 << 20)
    async with (
        servers.fumehood() as server,
        AsyncClient(server.url, token=servers.TOKEN) as client,
        await client.create_session() as session,
    ):
        before = server.status("VmRSS")
        check((await session.execute(PRINT.format(1023, 100 << 10))).truncated, True)
        grown = server.status("VmHWM") - before
        yield budget("the server's growth for 100 MiB printed", "MiB", [grown], 10)
        await session.write_file("big", (block for _ in range(500)))
        got = bytearray()
        async with session.open_file("big") as file:
            check(file.size, 500 << 20)
            async for chunk in file.chunks:
                got += chunk
                while len(got) >= len(block):
                    check(got.startswith(block), True)
                    del got[: len(block)]
        grown = server.status("VmHWM") - before
        yield budget("the server's growth for 500 MiB in and out", "MiB", [grown], 50)


async def rows() -> AsyncIterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for group in (_ready(), _over_mcp(), _transfers(Path(folder)), _growth()):
            async for row in group:
                yield row
