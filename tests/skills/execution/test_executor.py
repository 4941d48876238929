import asyncio
import datetime
import functools
import threading

import pytest
from pydantic import BaseModel

from fumehood_skills import (
    AbstractSkill,
    Err,
    FumehoodError,
    Ok,
    PermissionChecker,
    SkillCall,
    SkillDefinition,
    SkillError,
    SkillExecutor,
    SkillNotFoundError,
    SkillPermissionDeniedError,
    SkillRegistry,
    SkillResult,
    SkillTimeoutError,
    SkillValidationError,
    current_call,
    skill,
)


class Sample(BaseModel):
    mass: float


@skill
def total(samples: list[Sample] | None, unit: str) -> float:
    return sum(sample.mass for sample in samples or ())


@skill(permissions=["oven.use", "oven.heat"])
def heat(degrees: int) -> int:
    return degrees


def executor_of(*skills, checker=None):
    registry = SkillRegistry()
    for each in skills:
        registry.register(each)
    return SkillExecutor(registry=registry, permission_checker=checker)


async def run(function, params=None, **options):
    executor = executor_of(skill(name="it", **options)(function))
    return await executor.execute("it", params or {})


async def test_a_skill_receives_models_and_its_output_comes_back():
    result = await executor_of(total).execute("total", {"samples": [{"mass": 2}], "unit": "g"})
    assert result.is_ok() and not result.is_err()
    assert (result.unwrap().skill_name, result.unwrap().output) == ("total", 2.0)
    assert result.unwrap().success and result.unwrap().duration_ms > 0
    with pytest.raises(ValueError, match="no error"):
        result.unwrap_err()


async def test_an_unknown_name_gets_the_near_ones():
    result = await executor_of(total, heat).execute("totl", {})
    assert result.unwrap_err().near == ("total",)
    with pytest.raises(SkillNotFoundError, match="Did you mean total"):
        result.unwrap()


@pytest.mark.parametrize(
    ("has_checker", "user", "advice"),
    [(False, "ada", "permission_checker"), (True, None, "user_id"), (True, "bob", "'bob' lacks")],
)
async def test_permission_is_denied_before_parameters_are_looked_at(has_checker, user, advice):
    checker = PermissionChecker()
    checker.grant("ada", {"oven.use", "oven.heat"})
    executor = executor_of(heat, checker=checker if has_checker else None)
    error = (await executor.execute("heat", {"degrees": "hot"}, user)).unwrap_err()
    assert (error.status, advice in error.message) == (403, True)
    with pytest.raises(SkillPermissionDeniedError, match=advice):
        executor.authorize("heat", user)


async def test_a_caller_needs_every_permission_at_the_time_of_the_call():
    checker = PermissionChecker()
    checker.grant("ada", {"oven.use"})
    checker.grant("ada", "oven.heat")
    executor = executor_of(heat, checker=checker)
    executor.authorize("heat", "ada")
    assert (await executor.execute("heat", {"degrees": 1}, "ada")).is_ok()
    checker.revoke("ada", {"oven.heat"})
    error = (await executor.execute("heat", {"degrees": 1}, "ada")).unwrap_err()
    assert error.missing == ("oven.heat",)


async def test_each_fault_is_reported_with_its_path():
    params = {"samples": [{"mass": 1}, {"mass": "2"}, {}], "units": "g"}
    error = (await executor_of(total).execute("total", params)).unwrap_err()
    assert isinstance(error, SkillValidationError)
    assert [f.path for f in error.faults] == ["samples[1].mass", "samples[2].mass", "unit", ""]
    assert "it takes: samples, unit" in error.message


@pytest.mark.parametrize(
    "params", [None, [], {"samples": "x" * 10**6, "unit": ""}, {"samples": [1] * 1000, "unit": ""}]
)
async def test_absurd_parameters_get_a_short_error(params):
    error = (await executor_of(total).execute("total", params)).unwrap_err()
    assert error.status == 422
    assert len(error.message) < 1000


async def test_an_input_schema_replaces_the_one_from_the_hints():
    schema = {"type": "object", "properties": {"n": {"enum": [1]}}}
    assert (await run(lambda n: n, {"n": 1}, input_schema=schema)).is_ok()
    assert (await run(lambda n: n, {"n": 2}, input_schema=schema)).is_err()


async def test_parameters_may_be_positional_only_or_named_self():
    result = await run(lambda a=1, b=2, /, self=3: [a, b, self], {"b": 5, "self": 6})
    assert result.unwrap().output == [1, 5, 6]


async def test_a_method_under_another_decorator_runs_through_it():
    def doubled(function):
        return functools.wraps(function)(lambda *args, **kwargs: 2 * function(*args, **kwargs))

    class Balance:
        @doubled
        @skill
        def weigh(self, grams: int):
            return grams

    result = await executor_of(Balance().weigh).execute("weigh", {"grams": 2})
    assert result.unwrap().output == 4


async def test_an_async_skill_is_cancelled_at_its_deadline():
    async def forever():
        await asyncio.Event().wait()

    assert isinstance((await run(forever, timeout_seconds=0.01)).unwrap_err(), SkillTimeoutError)


async def test_stuck_sync_skills_time_out_and_hold_up_nothing_else():
    release = threading.Event()
    try:
        stuck = [run(lambda: release.wait(), timeout_seconds=0.01) for _ in range(40)]
        assert {result.unwrap_err().status for result in await asyncio.gather(*stuck)} == {504}
        assert (await run(lambda: 1)).is_ok()
    finally:
        release.set()


async def test_cancelling_the_caller_is_not_turned_into_a_result():
    started = asyncio.Event()

    async def forever():
        started.set()
        await asyncio.Event().wait()

    task = asyncio.create_task(run(forever))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_calls_at_once_each_see_their_own_caller():
    both = threading.Barrier(2)

    @skill
    def who():
        both.wait()
        return {"user_id": current_call().user_id, "session_id": current_call().session_id}

    executor = executor_of(who)
    results = await asyncio.gather(*(executor.execute("who", {}, u, u * 2) for u in "ab"))
    assert [result.unwrap().output for result in results] == [
        {"user_id": "a", "session_id": "aa"},
        {"user_id": "b", "session_id": "bb"},
    ]
    await executor.execute("nothing", {}, "c")
    assert current_call() == SkillCall(None, None)


async def test_any_error_of_ours_keeps_its_message_code_and_status():
    class GoneError(FumehoodError):
        code, status = "gone", 410

    def fail():
        raise GoneError("It has gone.")

    error = (await run(fail)).unwrap_err()
    assert isinstance(error, SkillError)
    assert (error.message, error.code, error.status) == ("It has gone.", "gone", 410)


@pytest.mark.parametrize("kind", [KeyError, TimeoutError, SystemExit, StopIteration])
@pytest.mark.parametrize("is_async", [False, True])
async def test_the_details_of_another_exception_stay_in_the_log(caplog, kind, is_async):
    def fail():
        raise kind("hunter2")

    async def fail_async():
        fail()

    error = (await run(fail_async if is_async else fail)).unwrap_err()
    assert error.code == "skill-crashed"
    assert "hunter2" not in error.message
    assert "hunter2" in caplog.text


async def test_output_is_json_data():
    result = await run(lambda: (Sample(mass=1), datetime.date(2024, 2, 1), float("nan")))
    assert result.unwrap().output == [{"mass": 1.0}, "2024-02-01", None]
    assert (await run(lambda: object())).unwrap_err().code == "skill-output-not-json"


async def test_a_skill_may_return_its_own_result():
    own = SkillResult(skill_name="it", output=0, metadata={"source": "balance"})
    result = (await run(lambda: Ok(own))).unwrap()
    assert (result.output, result.metadata) == (0, {"source": "balance"})
    for failed in [
        Err(SkillError("No.")),
        SkillResult(skill_name="it", success=False, error="No."),
    ]:
        assert (await run(lambda failed=failed: failed)).unwrap_err().message == "No."


class Span(AbstractSkill):
    definition = SkillDefinition("span", "", {"type": "object", "required": ["low", "high"]})

    def validate(self, params):
        return ["low is above high"] if params["low"] > params["high"] else []

    async def execute(self, low, high):
        return high - low


async def test_a_skills_own_validation_follows_the_schemas():
    executor = executor_of(Span())
    assert (await executor.execute("span", {"low": 1, "high": 3})).unwrap().output == 2
    assert "above" in (await executor.execute("span", {"low": 3, "high": 1})).unwrap_err().message
    assert "low: is required" in (await executor.execute("span", {})).unwrap_err().message
    assert AbstractSkill.validate(Span(), {"low": 1}) == ["high: is required"]


async def test_a_skill_need_not_inherit():
    class Ping:
        definition = SkillDefinition("ping", "Answers.")

        async def execute(self):
            return "pong"

    assert (await executor_of(Ping()).execute("ping", {})).unwrap().output == "pong"


@pytest.mark.parametrize("sign", [1, -1])
async def test_an_integer_too_long_for_json_is_named_in_the_parameters(sign):
    params = {"samples": [{"mass": sign * 10**4300}], "unit": 10**4300}
    error = (await executor_of(total).execute("total", params)).unwrap_err()
    assert {fault.path for fault in error.faults} == {"samples[0].mass", "unit"}
    assert "more than 4,300 digits" in error.message


@pytest.mark.parametrize(
    "wrap", [lambda n: n, lambda n: {"a": [-n]}, lambda n: {n: 1}, lambda n: {n}]
)
async def test_an_integer_too_long_for_json_is_named_in_the_result(wrap):
    assert (await run(lambda: wrap(10**4300 - 1))).is_ok()
    error = (await run(lambda: wrap(10**4300))).unwrap_err()
    assert error.code == "skill-output-not-json"
    assert "more than 4,300 digits" in error.message


async def test_parameters_that_hold_themselves_are_checked_to_an_end():
    loop = []
    loop.append(loop)
    assert (await run(lambda items: len(items), {"items": loop})).unwrap().output == 1
