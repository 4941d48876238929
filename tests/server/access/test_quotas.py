import asyncio

import pytest

from fumehood import BusyError, LimitError, QuotaError, SandboxLostError
from fumehood.access.rate_limit import RequestRate
from fumehood_sandbox import Sandbox

from ..api.serving import problem, serving
from ..conftest import make_server, running, value
from .team import issue

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")


async def statuses(*sessions):
    return [(await each.info()).status for each in sessions]


@pytest.mark.parametrize(("setting", "quota"), [("user_sessions", 1), ("user_memory", "300MiB")])
async def test_a_user_at_a_quota_parks_their_own_idle_session_or_is_refused(setting, quota):
    async with make_server("bubblewrap", **{setting: quota}) as server:
        users = ("owner", "owner", "bob", "ada", "ada")
        sessions = [await server.create_session(user_id=user) for user in users]
        assert await statuses(*sessions) == ["idle", "idle", "idle", "parked", "idle"]
        await running(sessions[-1])
        with pytest.raises(QuotaError, match=setting):
            await server.create_session(user_id="ada")


async def test_a_session_larger_than_the_whole_quota_is_refused_for_good():
    async with make_server("bubblewrap", user_memory="128MiB") as server:
        with pytest.raises(LimitError, match="user_memory"):
            await server.create_session(user_id="ada")
        assert await server.list_sessions() == []


async def test_a_user_with_many_sandboxes_does_not_take_anothers_only_one():
    async with make_server("bubblewrap", max_sessions=2) as server:
        sessions = [await server.create_session(user_id=user) for user in ("bob", "ada", "ada")]
        assert await statuses(*sessions) == ["idle", "parked", "idle"]
        await running(sessions[-1])
        with pytest.raises(BusyError):
            await server.create_session(user_id="ada")


async def test_a_user_who_keeps_every_sandbox_busy_gives_up_half_and_no_more():
    async with make_server("bubblewrap", max_sessions=4) as server:
        adas = [await server.create_session(user_id="ada") for _ in range(4)]
        await adas[-1].write_file("kept", b"yes")
        cells = [await running(each) for each in adas]
        burst = [server.create_session(user_id="bob") for _ in range(4)]
        outcomes = await asyncio.gather(*burst, return_exceptions=True)
        bobs = [each for each in outcomes if not isinstance(each, BusyError)]
        assert len(bobs) >= 2 and await value(bobs[0], "1 + 1") == "2"
        with pytest.raises(SandboxLostError, match=r"another user their share.*files are back"):
            await cells[-1]
        assert await statuses(*adas) == ["busy", "busy", "parked", "parked"]
        await adas[0].close()
        assert await adas[-1].read_file("kept") == b"yes"


async def test_the_user_who_parks_most_loses_parked_sessions_first():
    async with make_server("bubblewrap", max_sessions=1, parked_quota="2560KiB") as server:
        sessions = []
        for user in ("bob", "ada", "ada", "ada"):
            sessions.append(await server.create_session(user_id=user))
            await value(sessions[-1], "import os; open('x', 'wb').write(os.urandom(1 << 20))")
        assert await server.list_sessions() == [sessions[0], *sessions[2:]]


async def test_a_users_tokens_share_a_request_rate_that_spares_everyone_else():
    async with serving(user_requests_per_second=0.01) as served:
        assert (await served.http.get("/v1/me", headers=await issue(served, "ada"))).is_success
        refused = await served.http.get("/v1/me", headers=await issue(served, "ada"))
        assert "user_requests_per_second" in problem(refused, 429, "quota-exceeded")
        assert 90 < int(refused.headers["retry-after"]) <= 100
        for headers in (await issue(served, "bob"), {}, {}):
            assert (await served.http.get("/v1/me", headers=headers)).is_success


def test_a_burst_is_allowed_and_then_the_rate():
    now = 0
    rate = RequestRate(2, lambda: now)
    for now, allowed in [(0, 10), (1, 2), (100, 10)]:  # noqa: B007
        for _ in range(allowed):
            rate.admit("ada")
        with pytest.raises(QuotaError):
            rate.admit("ada")


async def test_a_write_that_misses_an_evicted_sessions_archive_is_not_acknowledged(monkeypatch):
    begun, packed, written = asyncio.Event(), asyncio.Event(), asyncio.Event()
    pack, upload = Sandbox.archive_workspace, Sandbox.upload

    async def pack_then_wait(sandbox, sink):
        left_out = await pack(sandbox, sink)
        packed.set()
        await written.wait()
        return left_out

    async def wait_then_upload(sandbox, path, data):
        begun.set()
        await packed.wait()
        await upload(sandbox, path, data)
        written.set()

    monkeypatch.setattr(Sandbox, "archive_workspace", pack_then_wait)
    monkeypatch.setattr(Sandbox, "upload", wait_then_upload)
    async with make_server("bubblewrap", max_sessions=2) as server:
        adas = [await server.create_session(user_id="ada") for _ in range(2)]
        await running(adas[0])
        write = asyncio.create_task(adas[1].write_file("late", b"yes"))
        await begun.wait()
        await server.create_session(user_id="bob")
        with pytest.raises(SandboxLostError, match="another user their share"):
            await write
