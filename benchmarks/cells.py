"""A warm cell on an embedded server, and what tools, skills, data and neighbours add to it."""

import asyncio
import functools
import sys
from collections.abc import AsyncIterator

from fumehood import CodeExecutionServer, ServerConfig, Session, ToolRegistry, skill

from .harness import Row, Sample, Trial, budget, check, in_turns, timed
from .peers import docker_cli
from .peers.kernel import ipykernel

PER_CALL = """
import time
def per_call(function, times):
    start = time.perf_counter()
    for n in range(times):
        assert function(n) == n
    return (time.perf_counter() - start) / times
"""
PRINT = "line = 'x' * {0}\nfor _ in range({1}): print(line)"


def same(n: int) -> int:
    return n


@skill
async def same_on_host(n: int) -> int:
    return n


def quiet_server(backend: str = "docker", **settings: object) -> CodeExecutionServer:
    return CodeExecutionServer(ServerConfig(backend=backend, **settings), progress=lambda _: None)


async def status_of(session: Session, code: str = "x = 1") -> str:
    return (await session.execute(code)).status


def warm_cell(session: Session) -> Trial:
    return timed(lambda: status_of(session), "ok")


def _figure(session: Session, expression: str) -> Trial:
    async def trial() -> float:
        result = await session.execute(expression)
        check(result.error, None)
        return float(result.value)

    return trial


async def _against_peers() -> AsyncIterator[Row]:
    async with (
        quiet_server() as docker,
        quiet_server("bubblewrap") as bubblewrap,
        ipykernel() as kernel,
        docker_cli.container(docker.backend.image_of(docker.config.sandbox_environment())) as id,
    ):
        exec_ = timed(lambda: docker_cli.docker("exec", id, "python", "-c", "pass"), b"")
        trials = {"kernel": (kernel("cell"), 50), "exec": (exec_, 1)}
        for name, server in (("Docker", docker), ("bubblewrap", bubblewrap)):
            trials[name] = (warm_cell(await server.create_session()), 50)
        times = await in_turns(trials, 20)
    for name in ("Docker", "bubblewrap"):
        yield Row(
            f"warm cell, embedded, {name}", "ms", times[name], "ipykernel", times["kernel"], 0.5
        )
    yield Row(
        "warm cell, embedded, Docker", "ms", times["Docker"], "docker exec", times["exec"], 0.1
    )


async def _calls() -> AsyncIterator[Row]:
    registry = ToolRegistry()
    registry.add(same, produces={"bench.called"})
    registry.add(same, requires={"bench.called"}, produces={"bench.again"}, name="gated")
    config = ServerConfig(backend="docker")
    async with CodeExecutionServer(config, registry, [same_on_host], progress=len) as server:
        session = await server.create_session()
        await session.execute(PER_CALL + "same(0)")
        extra = "(per_call(gated, 20_000) - per_call(gated.__wrapped__, 20_000)) * 1e6"
        costs = [await _figure(session, extra)() for _ in range(20)]
        yield budget("what a tool call adds to the bare function", "µs", costs, 3)
        call = _figure(session, "per_call(same_on_host, 20) * 1000")
        times = await in_turns({"skill": (call, 2), "cell": (warm_cell(session), 40)}, 15)
        yield Row(
            "a function skill from a cell", "ms", times["skill"], "warm cell", times["cell"], 1
        )


async def _live_data(server: CodeExecutionServer) -> AsyncIterator[Row]:
    kinds = {
        "one buffer": "data = bytearray(b'x') * (500 << 20)",
        "small objects": "data = [bytes(67) for _ in range(4_350_000)]",
    }
    for kind, code in kinds.items():
        async with await server.create_session() as bare, await server.create_session() as full:
            check(await status_of(full, code), "ok")
            times = await in_turns(
                {"bare": (warm_cell(bare), 10), "full": (warm_cell(full), 10)}, 10
            )
            check((await full.execute("import os; os.abort()")).variables, "rolled_back")
        bare_ms, full_ms = times["bare"].median, times["full"]
        added = Sample(full_ms.median - bare_ms, full_ms.p99 - bare_ms, full_ms.count)
        yield Row(
            f"what 500 MiB adds to a cell, {kind}", "ms", added, "budget", Sample(10, 10, 0), 1
        )


async def _printing(server: CodeExecutionServer) -> AsyncIterator[Row]:
    async def to_a_pipe(code: str) -> float:
        timed_code = f"import sys, time\nt = time.perf_counter()\n{code}\nsys.stdout.flush()\n"
        timed_code += "print((time.perf_counter() - t) * 1000, file=sys.stderr)"
        pipeline = await asyncio.create_subprocess_exec(
            *("sh", "-c", '"$0" -I -c "$1" | wc -c', sys.executable, timed_code),
            stdout=-1,
            stderr=-1,
        )
        count, milliseconds = await pipeline.communicate()
        check(int(count), 100 << 20)
        return float(milliseconds)

    async with await server.create_session() as session:
        for name, width in (("64 KiB", 1 << 16), ("128-byte", 128)):
            code = PRINT.format(width - 1, (100 << 20) // width)

            async def printed(code: str = code) -> bool:
                return f"of {100 << 20:,} bytes" in (await session.execute(code)).stdout

            by_line = f"sys.stdout.reconfigure(line_buffering=True)\n{code}"
            trials = {
                "ours": timed(printed, True),
                "pipe": functools.partial(to_a_pipe, code),
                "by line": functools.partial(to_a_pipe, by_line),
            }
            times = await in_turns({name: (trial, 1) for name, trial in trials.items()}, 5)
            yield Row(
                f"100 MiB printed in {name} lines", "ms", times["ours"], "a pipe", times["pipe"], 2
            )
    flushed = "the same to a pipe, a line at a time"
    yield Row(flushed, "ms", times["by line"], "a pipe", times["pipe"], None)


async def _neighbour(server: CodeExecutionServer) -> Row:
    async with await server.create_session() as session, await server.create_session() as noisy:
        times: dict[bool, list[float]] = {False: [], True: []}
        for loud in (False, True) * 5:
            flood = await noisy.start("while True: print('x' * 1000)" if loud else "print()")
            await anext(flood.stream())
            times[loud] += [await warm_cell(session)() for _ in range(300)]
            await flood.cancel()
            check((await flood).truncated, loud)
    loud, quiet = (Sample.of(times[each]) for each in (True, False))
    as_p99 = [Sample(each.p99, each.p99, each.count) for each in (loud, quiet)]
    return Row("p99 of a warm cell beside a flood", "ms", as_p99[0], "quiet", as_p99[1], 5)


async def rows() -> AsyncIterator[Row]:
    async with quiet_server() as server:
        for group in (_against_peers(), _calls(), _live_data(server), _printing(server)):
            async for row in group:
                yield row
        yield await _neighbour(server)
