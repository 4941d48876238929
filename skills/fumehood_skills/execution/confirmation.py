"""Asks the user before a skill that requires it runs."""

import copy
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..errors import SkillConfirmationRequiredError, SkillPermissionDeniedError
from ..threads import run_in_thread


@dataclass(frozen=True)
class Confirmation:
    """The call that the user is asked about. Its parameters have been validated."""

    name: str
    params: dict[str, Any]
    user_id: str | None = None
    session_id: str | None = None


Confirm: TypeAlias = Callable[[Confirmation], bool | Awaitable[bool]]


async def require_confirmation(confirm: Confirm | None, call: Confirmation) -> None:
    """Ask the user, and return if they agree.

    Raises:
        SkillConfirmationRequiredError: There is no `confirm` callback to ask with.
        SkillPermissionDeniedError: The answer was anything but `True`.
    """
    if confirm is None:
        raise SkillConfirmationRequiredError(
            f"The skill {call.name} needs the user's confirmation, and has not run. "
            "Ask the user to confirm this call."
        )
    shown = copy.deepcopy(call)
    if inspect.iscoroutinefunction(confirm):
        answer = await confirm(shown)
    else:
        # A sync callback may well wait on a terminal.
        answer = await run_in_thread(lambda: confirm(shown), "confirm")
        if inspect.isawaitable(answer):
            answer = await answer
    if answer is not True:
        raise SkillPermissionDeniedError(
            f"The user did not confirm {call.name}, so it has not run. Ask what to do instead.",
            code="confirmation-refused",
        )
