"""One user of one session, who knows what its variables and files must be."""

import asyncio
import contextlib
import random
import secrets

import pytest

from fumehood import (
    FumehoodError,
    Limits,
    PathNotFoundError,
    SandboxLostError,
    ServerStoppedError,
)

PASSING = {"busy", "server-stopped", "storage-failed", "backend-unavailable", "sandbox-failed"}
PASSING |= {"server-unreachable"}
CRASHES = {
    "segfault": ("import ctypes; ctypes.string_at(0)", "crashed"),
    "os._exit": ("import os; os._exit(1)", "crashed"),
    "out of memory": ("hog = [bytearray(b'x') * 10**7 for _ in range(99)]", "out_of_memory"),
    "deaf C call": ("sum(range(10**13))", "timeout"),
}
MISDEEDS = (
    "write(b'garbage')",
    r"write(b'\xf5\x7f\xff\xff\xff\0\0\0\0')",
    "import time; time.sleep(999)",
)
COUNT = "n = globals().get('n', 0) + 1; tag = globals().get('tag', {0!r}); print(tag, n)"
IDLE_SECONDS = 20


class Agent:
    def __init__(self, world, client, seed, kill_container):
        self._world, self._client = world, client
        self._random = random.Random(seed)
        self._kill_container = kill_container

    async def work(self, until):
        await self._new_session()
        steps = {
            self._count: 50,
            self._write: 20,
            self._read: 20,
            self._command: 6,
            self._crash: 2.5,
            self._nap: 0.4,
            self._kill: 0.25,
            self._misbehave: 0.15,
        }
        while asyncio.get_running_loop().time() < until:
            await asyncio.sleep(self._random.uniform(0, 2))
            await self._random.choices(list(steps), steps.values())[0]()
        for _ in range(len(self._files)):
            await self._read()
        await self._persist(self._session.close)

    async def _new_session(self):
        limits = Limits(idle_seconds=IDLE_SECONDS)
        self._session = await self._persist(lambda: self._client.create_session(limits))
        self._tag, self._n, self._files = self._session.id, 0, {}
        self._ever_written = {}
        self._wipes = self._world.wipes - self._world.wipes % 2
        self._killed = False

    async def _persist(self, call):
        """Call until the server answers, as a client that honours its errors would."""
        async with asyncio.timeout(180):
            while True:
                try:
                    return await call()
                except SandboxLostError as error:
                    harmless = "has lost nothing" in error.message
                    assert harmless or self._may_have_lost_all(), f"for no reason: {error}"
                    raise
                except FumehoodError as error:
                    if error.code not in PASSING:
                        raise
                    self._world.counts["calls repeated"] += 1
                    await asyncio.sleep(0.5)

    def _may_have_lost_all(self):
        return self._killed or self._wipes != self._world.wipes

    async def _execute(self, code, timeout=60):
        """Run a cell exactly once, and account for whatever the result says was lost."""
        key = secrets.token_hex(8)

        async def call():
            nonlocal key
            try:
                return await self._session.execute(code, "python", timeout, idempotency_key=key)
            except ServerStoppedError:
                if self._world.backend != "docker":  # The cell went with its sandbox.
                    key = secrets.token_hex(8)
                raise

        while True:
            try:
                result = await self._persist(call)
                break
            except SandboxLostError:
                key = secrets.token_hex(8)
        if result.variables == "lost":
            self._n = 0
            if "files are back;" not in " ".join(result.notices):
                assert self._may_have_lost_all(), result
                self._accept_loss()
            else:
                self._world.counts["parked and brought back"] += 1
        self._world.counts["cells"] += 1
        return result

    def _accept_loss(self):
        """Each file is gone, or as it was at some earlier parking."""
        self._files = {name: [*self._ever_written[name], None] for name in self._files}
        self._killed = False

    async def _count(self):
        result = await self._execute(COUNT.format(self._tag))
        self._n += 1
        assert result.stdout == f"{self._tag} {self._n}\n", (self._tag, self._n, result)

    async def _write(self):
        name = f"d/{self._random.randrange(5)}"
        data = self._tag.encode() + self._random.randbytes(self._random.choice([0, 999, 600_000]))
        self._files.setdefault(name, [None]).append(data)
        self._ever_written.setdefault(name, []).append(data)
        with contextlib.suppress(SandboxLostError):
            await self._persist(lambda: self._session.write_file(name, data))
            self._files[name] = [data]
            self._world.counts["writes acknowledged"] += 1

    async def _read(self):
        for name in list(self._files)[:1]:
            versions = self._files[name] = self._files.pop(name)
            try:
                data = await self._persist(lambda name=name: self._session.read_file(name))
            except PathNotFoundError as error:
                if None not in versions:
                    told = "and tool states are lost" in error.message
                    assert told and self._may_have_lost_all(), f"{name} is lost: {error}"
                data = None
            except SandboxLostError:
                return
            if data is not None and data not in versions:
                assert data in self._ever_written[name], f"{self._tag} read another's {name}"
                notice = (await self._persist(self._session.info)).notice or ""
                assert "as they were" in notice and self._may_have_lost_all(), f"{name} went back"
            self._files[name] = [data]
            self._world.counts["reads checked"] += 1

    async def _command(self):
        with contextlib.suppress(SandboxLostError):
            tag = self._tag.encode()
            done = await self._persist(lambda: self._session.run_command(["cat"], tag))
            assert done.stdout == tag
            self._world.counts["commands"] += 1

    async def _crash(self):
        kind = self._random.choice(list(CRASHES))
        code, status = CRASHES[kind]
        result = await self._execute(f"n = -1\n{code}", 2 if status == "timeout" else 60)
        assert result.status == status, result
        if result.variables == "kept":  # It timed out before it could begin.
            await self._execute(f"n = {self._n}")
        self._world.counts[kind] += 1

    async def _nap(self):
        await asyncio.sleep(IDLE_SECONDS + 5)

    async def _kill(self):
        self._killed = True
        if self._world.backend == "docker":
            if id := (await self._persist(self._session.info)).sandbox_id:
                await self._kill_container(id)
        else:
            with contextlib.suppress(FumehoodError):
                await self._session.execute("#supervisor\nimport os; os._exit(1)")
        self._world.counts["sandbox killed"] += 1

    async def _misbehave(self):
        self._killed = True
        with pytest.raises(FumehoodError) as ended:
            await self._session.execute(
                f"#supervisor\n{self._random.choice(MISDEEDS)}", "python", 1
            )
        if isinstance(ended.value, SandboxLostError):
            assert (await self._persist(self._session.list_executions))[-1].done
            self._world.counts["sandbox misbehaved"] += 1
        else:  # A fault of the server's came between, so the misdeed may be yet to show.
            await self._persist(self._session.close)
            await self._new_session()
