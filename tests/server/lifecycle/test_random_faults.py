"""Many callers at once, with faults and slow storage at random from a seed."""

import asyncio
import contextlib
import gc
import random

import pytest

from fumehood import (
    BackendUnavailableError,
    BusyError,
    Limits,
    PathNotFoundError,
    SandboxLostError,
    ServerStoppedError,
)
from fumehood.storage.sqlite import SqliteDatabase

from .virtual_time import in_virtual_time

PASSING = (BackendUnavailableError, BusyError, SandboxLostError, ServerStoppedError)
MAX_SESSIONS = 3


class Run:
    def __init__(self, seed, engine, new_server):
        self.random, self.engine = random.Random(seed), engine
        self.new_server = lambda: new_server(
            max_sessions=MAX_SESSIONS,
            pool_size=1,
            limits=Limits(idle_seconds=8),
            keep_sessions=self.random.random() < 0.5,
        )
        self.server = self.new_server()
        self.killed = set()
        """The sessions that have had a sandbox killed, and so may lose files."""

    async def use(self, id):
        """Make calls one after another, and return the executions that had a result."""
        files, finished, has_x = {}, [], False
        for step in range(25):
            await asyncio.sleep(self.random.choice([0, 0, 0.3, 3, 12]))
            with contextlib.suppress(*PASSING):
                session = await self.server.get_session(id)
                match self.random.choice(["cell", "cell", "write", "read", "cancel"]):
                    case "cell":
                        had_x, has_x = has_x, False
                        execution = await session.start(f"x? sleep {self.random.random() * 3} x")
                        result = await execution
                        assert result.value == "True" or result.variables == "lost" or not had_x
                        finished.append(execution.id)
                        has_x = True
                    case "write":
                        await session.write_file(str(step), id.encode())
                        files[str(step)] = id.encode()
                    case "read" if files:
                        await self.read(session, self.random.choice([*files]))
                    case "cancel":
                        has_x = False  # Nobody sees the result, which may tell of a loss.
                        with contextlib.suppress(TimeoutError):
                            await asyncio.wait_for(session.execute("sleep 9"), self.random.random())
                del session
        return finished

    async def read(self, session, path):
        try:
            assert await session.read_file(path) == session.id.encode()
        except PathNotFoundError:
            assert session.id in self.killed

    async def inject_faults(self, ids, until):
        while not until.done():
            await asyncio.sleep(self.random.random() * 10)
            match self.random.choice(["break", "outage", "stall", "pause", "kill", "restart"]):
                case "break":
                    self.engine.break_links()
                case "outage":
                    self.engine.refuses = True
                    self.engine.break_links()
                    await asyncio.sleep(self.random.random() * 30)
                    self.engine.refuses = False
                case "stall":
                    self.engine.flowing.clear()
                    await asyncio.sleep(self.random.random() * 30)
                    self.engine.flowing.set()
                case "pause":
                    asyncio.get_running_loop().pause(30)
                case "kill":
                    info = await (await self.server.get_session(ids[0])).info()
                    if sandbox := self.engine.sandboxes.get(info.sandbox_id):
                        self.killed.add(info.id)
                        sandbox.kill()
                case "restart":
                    await self.server.stop()
                    gc.collect(1)
                    self.server = self.new_server()
                    await self.server.start()


@pytest.mark.parametrize("seed", range(8))
@in_virtual_time
async def test_no_fault_costs_more_than_a_sandbox(new_server, engine, monkeypatch, seed):
    run = Run(seed, engine, new_server)

    def slowed(method):
        async def slow(*arguments):
            await asyncio.sleep(run.random.choice([0, 0, 0.01, 0.2]))
            answer = await method(*arguments)
            await asyncio.sleep(run.random.choice([0, 0, 0.01, 0.2]))
            return answer

        return slow

    for name in ("read", "scan", "write"):
        monkeypatch.setattr(SqliteDatabase, name, slowed(getattr(SqliteDatabase, name)))

    await run.server.start()
    try:
        ids = [(await run.server.create_session(None, user)).id for user in "aaaab"]
        using = asyncio.gather(*map(run.use, ids))
        await run.inject_faults(ids, until=using)
        assert sum(map(len, await using)) > 5
        await asyncio.sleep(400)
        # In virtual time, two sessions can be made at one instant, and then have no order.
        assert sorted(each.id for each in await run.server.list_sessions()) == sorted(ids)
        for id, finished in zip(ids, await using, strict=True):
            history = await (await run.server.get_session(id)).list_executions()
            assert all(each.done for each in history)
            assert set(finished) <= {each.id for each in history if (await each.poll()).result}
        assert set(engine.cells_run.values()) == {1}
        assert len(engine.sandboxes) == 1  # The spare.
    finally:
        await run.server.stop()
