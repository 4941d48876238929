"""A failure on the host that nobody planned for still gives the caller an answer."""

import asyncio

import pytest

from fumehood import FumehoodError, skill
from fumehood_sandbox import Sandbox
from fumehood_sandbox.guest.common.frames import MAX_CALLS_AT_ONCE

from ..conftest import make_server, value

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")


@skill
async def one() -> int:
    return 1


def broken(*args, **kwargs):
    raise OSError(24, "Too many open files")


async def test_a_cell_whose_sandbox_cannot_be_started_gets_an_outcome(monkeypatch):
    async with make_server("bubblewrap", max_sessions=1) as server:
        session = await server.create_session()
        await server.create_session()
        with monkeypatch.context() as patch:
            patch.setattr(Sandbox, "extract_archive", broken)
            with pytest.raises(FumehoodError, match="log"):
                await asyncio.wait_for(session.execute("1"), 5)
        assert await value(session, "2") == "2"


async def test_a_call_that_the_host_fails_to_run_is_answered_and_frees_its_place(monkeypatch):
    async with make_server("bubblewrap", skills=[one]) as server:
        session = await server.create_session()
        with monkeypatch.context() as patch:
            patch.setattr(server.executor, "execute", broken)
            for _ in range(MAX_CALLS_AT_ONCE):
                result = await session.execute("one()", timeout_seconds=3)
                assert (result.status, result.error.name) == ("error", "SkillError")
        assert await value(session, "one()") == "1"
