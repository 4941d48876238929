"""Confirmation, states and retries."""

import asyncio
import threading

import pytest

from fumehood_skills import (
    SkillConfirmationRequiredError,
    SkillError,
    SkillExecutor,
    SkillModule,
    current_call,
    skill,
)
from fumehood_skills.execution.state_store import MemoryStateStore


@skill(requires_confirmation=True)
async def wipe(disk: str = "a") -> str:
    return disk


@skill(produces="approved", cacheable=True)
async def approve() -> None: ...


@skill(requires="approved", invalidates="approved")
async def pay(fail: bool = False) -> None:
    await asyncio.sleep(0)
    if fail:
        raise SkillError("The bank said no.")


async def codes(executor, *calls):
    results = await asyncio.gather(*(executor.execute(name, {}) for name in calls))
    return ["ok" if each.is_ok() else each.unwrap_err().code for each in results]


async def test_with_nobody_to_ask_a_call_waits_for_an_explicit_second_step():
    executor = SkillModule.stub(wipe).executor
    error = (await executor.execute("wipe", {})).unwrap_err()
    assert isinstance(error, SkillConfirmationRequiredError) and error.status == 428
    assert (await executor.execute("wipe", {}, confirmed=True)).is_ok()


@pytest.mark.parametrize(("answer", "code"), [(True, "ok"), ("no", "confirmation-refused")])
async def test_only_true_confirms(answer, code):
    async def ask(call):
        return answer

    for confirm in (ask, lambda call: answer):
        assert await codes(SkillModule.stub(wipe, confirm=confirm).executor, "wipe") == [code]


async def test_a_confirmation_does_not_cover_a_nested_call():
    @skill
    async def outer():
        return await current_call().executor.execute("wipe", {})

    result = await SkillModule.stub(wipe, outer).executor.execute("outer", {}, confirmed=True)
    assert result.unwrap_err().code == "confirmation-unavailable"


async def test_the_steps_come_in_order():
    @skill(permissions="p", requires="approved", requires_confirmation=True)
    async def all_of(n: int): ...

    module = SkillModule.stub(all_of, approve)

    async def code(n):
        return (await module.executor.execute("all_of", {"n": n}, "ada")).unwrap_err().code

    assert await code("x") == "skill-permission-denied"
    module.permissions.grant("ada", {"p"})
    assert await code("x") == "invalid-parameters"
    assert await code(1) == "state-missing"
    await module.executor.execute("approve", {}, "ada")
    assert await code(1) == "confirmation-required"


async def test_permissions_can_be_switched_off():
    registry = SkillModule.stub(skill("a", permissions="p")(lambda: 1)).registry
    assert await codes(SkillExecutor(registry, enforce_permissions=False), "a") == ["ok"]


async def test_states_belong_to_one_session_and_change_only_on_success():
    executor = SkillModule.stub(approve, pay).executor
    await executor.execute("approve", {}, "ada", "one")
    for user, session in (("ada", "two"), ("bob", "one")):
        error = (await executor.execute("pay", {}, user, session)).unwrap_err()
        assert error.missing == ("approved",) and "Call approve first" in error.message
    assert (await executor.execute("pay", {"fail": True}, "ada", "one")).is_err()
    assert (await executor.execute("pay", {}, "ada", "one")).is_ok()
    assert not await executor.states.held("one", "ada")
    assert (await executor.execute("approve", {}, "ada", "one")).unwrap().cached
    assert await executor.states.held("one", "ada") == {"approved"}


async def test_one_approval_lets_one_of_many_calls_through():
    executor = SkillModule.stub(approve, pay).executor
    await codes(executor, "approve")
    assert await codes(executor, *["pay"] * 3) == ["ok", "state-missing", "state-missing"]


async def test_a_nested_call_shares_its_callers_claim_but_not_its_siblings():
    @skill(requires="approved", invalidates="approved")
    async def outer():
        return await codes(current_call().executor, "pay", "pay")

    executor = SkillModule.stub(approve, pay, outer).executor
    await codes(executor, "approve")
    assert (await executor.execute("outer", {})).unwrap().output == ["ok", "state-missing"]


async def test_a_sync_skill_past_its_deadline_is_not_retried_and_keeps_its_claim():
    release, runs = threading.Event(), []

    @skill(max_retries=3, timeout_seconds=0.2, requires="approved", invalidates="approved")
    def slow():
        runs.append(1)
        release.wait()

    executor = SkillModule.stub(approve, pay, slow).executor
    try:
        await codes(executor, "approve")
        assert await codes(executor, "slow") == ["skill-timeout"]
        assert await codes(executor, "pay") == ["state-missing"]
        assert len(runs) <= 1
    finally:
        release.set()


async def test_the_default_store_forgets_the_session_used_longest_ago():
    store = MemoryStateStore(SkillModule.stub().registry, max_sessions=2)
    for session in "abc":
        await store.change(session, None, add=["s"], remove=[])
    assert [bool(await store.held(session, None)) for session in "abc"] == [False, True, True]


@pytest.mark.parametrize(("error", "attempts"), [(OSError("secret"), 3), (SkillError("no"), 1)])
async def test_only_unplanned_failures_are_retried_with_fresh_arguments(error, attempts, caplog):
    seen = []

    @skill(max_retries=2)
    async def flaky(items):
        seen.append(items.pop())
        raise error

    result = await SkillModule.stub(flaky).executor.execute("flaky", {"items": [1, 2, 3]})
    assert seen == [3] * attempts
    assert "secret" not in result.unwrap_err().message


async def test_an_async_timeout_is_retried_after_waits_that_double(monkeypatch):
    waits = []

    async def note(seconds):
        waits.append(seconds)

    @skill(max_retries=3, timeout_seconds=0.01)
    async def late():
        if len(waits) < 3:
            await asyncio.Event().wait()

    monkeypatch.setattr("fumehood_skills.execution.attempts.random.uniform", lambda low, high: low)
    monkeypatch.setattr("fumehood_skills.execution.attempts.asyncio.sleep", note)
    result = await SkillExecutor(SkillModule.stub(late).registry).execute("late", {})
    monkeypatch.undo()
    assert result.is_ok() and waits == [0.1, 0.2, 0.4]


def test_a_confirmation_error_has_no_id_unless_a_client_gave_it_one():
    assert SkillConfirmationRequiredError("Ask.").confirmation_id is None
