import asyncio
import shutil
import tempfile
import time

import pytest

from fumehood_skills import (
    RedisCacheBackend,
    SkillError,
    SkillExecutor,
    SkillModule,
    SkillResultCache,
    skill,
)
from tests.conftest import unavailable


class Echo:
    def __init__(self, **options):
        self.runs = 0
        registry = SkillModule.stub(skill(cacheable=True)(self.echo)).registry
        self.executor = SkillExecutor(registry, cache=SkillResultCache(60, **options))

    async def echo(self, value):
        self.runs += 1
        await asyncio.sleep(0)
        if value == "fail":
            raise SkillError("As asked.")
        return value

    async def __call__(self, value, user="ada"):
        return (await self.executor.execute("echo", {"value": value}, user)).unwrap()


@pytest.fixture
async def redis():
    pytest.importorskip("redis")
    if not shutil.which("redis-server"):
        unavailable("redis-server is not installed")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        options = ["--port", "0", "--unixsocket", f"{folder}/s", "--save", ""]
        process = await asyncio.create_subprocess_exec(
            "redis-server", *options, stdout=asyncio.subprocess.PIPE, cwd=folder
        )
        backend = RedisCacheBackend(f"unix://{folder}/s")
        try:
            async for line in process.stdout:
                if b"ready to accept" in line.lower():
                    break
            yield backend, process
        finally:
            await backend.close()
            if process.returncode is None:
                process.kill()
            await process.communicate()


async def test_falsy_results_are_kept_and_told_apart():
    echo = Echo()
    for value in (0, False, None, ""):
        first, second = await echo(value), await echo(value)
        assert (first.cached, second.cached, repr(second.output)) == (False, True, repr(value))


async def test_users_do_not_share_results():
    echo = Echo()
    assert not any([(await echo(1, user)).cached for user in ("ada", "bob", None, "None")])


async def test_failures_are_not_kept():
    echo = Echo()
    for _ in range(2):
        with pytest.raises(SkillError):
            await echo("fail")
    assert echo.runs == 2


async def test_equal_calls_at_once_run_once_and_get_their_own_copies():
    echo = Echo()
    results = await asyncio.gather(*(echo([1]) for _ in range(20)))
    assert echo.runs == 1 and len({id(each.output) for each in results}) == 20


async def test_a_waiting_call_takes_over_from_a_cancelled_one():
    echo = Echo()
    first, second = asyncio.create_task(echo(1)), asyncio.create_task(echo(1))
    await asyncio.sleep(0)
    first.cancel()
    assert (await second).output == 1


async def test_results_expire(monkeypatch):
    echo, later = Echo(), time.time() + 3600
    await echo(1)
    monkeypatch.setattr(time, "time", lambda: later)
    assert not (await echo(1)).cached


@pytest.mark.parametrize("bound", [{"max_entries": 2}, {"max_bytes": 2500}])
async def test_the_least_recently_used_result_makes_room(bound):
    echo = Echo(**bound)
    hits = [(await echo(letter * 1000)).cached for letter in "abacab"]
    assert hits == [False, False, True, False, True, False]


async def test_executors_share_results_through_redis_and_run_on_without_it(redis, caplog):
    backend, process = redis
    await backend.get("connect")
    one, other = Echo(backend=backend), Echo(backend=backend)
    await one(0)
    assert (await other(0)).cached and other.runs == 0
    process.kill()
    await process.wait()
    assert (await other(1)).output == 1 and (await other(1)).cached
    assert "cache backend failed" in caplog.text


async def test_a_backend_that_hangs_is_left_alone():
    class Hanging:
        calls = 0

        async def get(self, key):
            self.calls += 1
            await asyncio.Event().wait()

    echo = Echo(backend=(backend := Hanging()))
    assert [(await echo(n)).output for n in range(3)] == [0, 1, 2] and backend.calls == 1
