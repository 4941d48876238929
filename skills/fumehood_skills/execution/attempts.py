"""Runs a skill with its timeout and retries, and converts its output to JSON."""

import asyncio
import copy
import logging
import random
import time
from typing import Any

from pydantic_core import to_jsonable_python

from ..definition.long_integers import TOO_LONG, long_integers
from ..definition.registry import Registration
from ..errors import (
    FumehoodError,
    SkillConfirmationRequiredError,
    SkillError,
    SkillPermissionDeniedError,
    SkillTimeoutError,
)
from ..result import Err, Ok, SkillResult
from ..threads import StartedThreads

logger = logging.getLogger("fumehood.skills")

_LONGEST_BACKOFF_SECONDS = 10.0


class _DeadlineExceeded(Exception):
    """The skill ran past `timeout_seconds`. A `TimeoutError` of its own is not this."""


async def run(
    registration: Registration,
    params: dict[str, Any],
    threads: StartedThreads,
    backoff_seconds: float,
) -> SkillResult:
    """Make up to `max_retries + 1` attempts. `threads` holds the threads that they start."""
    name, retries = registration.definition.name, registration.definition.max_retries
    started = time.perf_counter()
    while True:
        try:
            # An attempt may change its arguments, and the next must not see that.
            returned = await _attempt(registration, copy.deepcopy(params) if retries else params)
        except FumehoodError:
            raise
        except Exception as error:
            if retries:
                await asyncio.sleep(backoff_seconds * random.uniform(1, 1.25))
                # A sync attempt that timed out may still be running, and must not run twice.
                if all(thread.done() for thread in threads):
                    logger.warning("The skill %s failed, and is tried again", name, exc_info=True)
                    backoff_seconds = min(backoff_seconds * 2, _LONGEST_BACKOFF_SECONDS)
                    retries -= 1
                    continue
            if isinstance(error, _DeadlineExceeded):
                raise SkillTimeoutError(str(error)) from None
            raise
        return _as_result(name, returned, (time.perf_counter() - started) * 1000)


async def _attempt(registration: Registration, params: dict[str, Any]) -> Any:
    name, seconds = registration.definition.name, registration.definition.timeout_seconds
    try:
        async with asyncio.timeout(seconds) as deadline:
            returned = await registration.skill.execute(**params)
        return returned.unwrap() if isinstance(returned, Ok | Err) else returned
    except TimeoutError:
        if not deadline.expired():
            raise  # The skill raised it, from a socket for example.
        raise _DeadlineExceeded(
            f"The skill {name} did not finish in {seconds:g} s, and may have done part of its "
            "work. Ask for less at once, or have its timeout_seconds raised."
        ) from None
    except SkillError as error:
        if error.code != SkillConfirmationRequiredError.code:
            raise
        # A nested call wants confirmation. If the caller saw that code, it would confirm the outer
        # skill and call again, which repeats the work and stops at the same step.
        raise SkillPermissionDeniedError(
            f"The skill {name} stopped at a step that needs a confirmation of its own. Call that "
            f"step directly, or give the executor a confirm callback. ({error.message})",
            code="confirmation-unavailable",
        ) from error


def _as_result(name: str, returned: Any, duration_ms: float) -> SkillResult:
    metadata = {}
    if isinstance(returned, SkillResult):
        if not returned.success:
            raise SkillError(returned.error or f"The skill {name} failed and gave no reason.")
        returned, metadata = returned.output, returned.metadata
    try:
        output, metadata = to_jsonable_python((returned, metadata), inf_nan_mode="null")
    except ValueError as error:
        _refuse_long_integers(name, (returned, metadata))
        logger.exception("The skill %s returned a value with no JSON form", name)
        raise SkillError(
            f"The skill {name} ran, but the {type(returned).__name__} that it returned has no "
            "JSON form. Its author should return plain data or a pydantic model.",
            code="skill-output-not-json",
            status=500,
        ) from error
    _refuse_long_integers(name, (output, metadata))
    return SkillResult(skill_name=name, output=output, duration_ms=duration_ms, metadata=metadata)


def _refuse_long_integers(name: str, data: object) -> None:
    if next(long_integers(data), None) is not None:
        raise SkillError(
            f"The skill {name} ran, but its result holds {TOO_LONG}. Ask for a smaller number, or "
            "have its author return it as text.",
            code="skill-output-not-json",
            status=500,
        )
