"""Commands' output takes a bounded part of the host's memory, and none of it is lost for that."""

import asyncio

import pytest

from fumehood.sessions import output_budget
from fumehood.sessions.output_budget import MIB

from .virtual_time import in_virtual_time, now


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(output_budget, "SESSION_BYTES", 2 * MIB)
    monkeypatch.setattr(output_budget, "SERVER_BYTES", 4 * MIB)
    monkeypatch.setattr(output_budget, "MOST_OVER_BUDGET", 2)


async def commands_of(server, user):
    return (
        await server.sessions.parts((await server.create_session(None, user)).id, user)
    ).commands


@pytest.mark.parametrize(("users", "most"), [("a", 3), ("aaaa", 5), ("abcd", 6)])
@in_virtual_time
async def test_many_commands_hold_no_more_than_the_budget_and_all_finish(new_server, users, most):
    held = peak = 0

    async def run_and_send_slowly(commands):
        nonlocal held, peak
        async with commands.run(["0", str(MIB)], None, None, None, 1) as result:
            peak = max(peak, held := held + len(result.stdout))
            await asyncio.sleep(5)
            held -= len(result.stdout)
        return len(result.stdout), result.timed_out, result.truncated

    async with new_server() as server:
        sessions = [await commands_of(server, user) for user in users]
        results = await asyncio.gather(*map(run_and_send_slowly, sessions * 12))
    assert set(results) == {(MIB, False, False)}
    assert peak <= most * MIB


@in_virtual_time
async def test_a_user_who_holds_the_budget_delays_no_other_user_and_no_small_command(new_server):
    async def hold(commands):
        async with commands.run(["0", str(3 * MIB)], None, None, None, 1) as result:
            await asyncio.sleep(1000)
        return result

    async with new_server() as server:
        adas = [await commands_of(server, "ada") for _ in range(3)]
        holding = asyncio.gather(*map(hold, adas))
        bob = await server.create_session(user_id="bob")
        began = now()
        assert len((await bob.run_command(["0", str(5 * MIB)])).stdout) == 5 * MIB
        async with adas[0].run(["0", "1000"], None, None, None, 1) as small:
            assert len(small.stdout) == 1000 and now() - began < 1
        # Those that waited in vain say that they lost output.
        assert {(len(each.stdout) < 3 * MIB, each.truncated) for each in await holding} == {
            (False, False),
            (True, True),
        }
