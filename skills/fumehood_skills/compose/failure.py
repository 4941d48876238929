"""The error that says which step of a composition failed."""

from collections.abc import Iterable
from typing import Any

from ..errors import SkillError


class SkillStepError(SkillError):
    """A step of a composition failed. Handle `cause`, and check `completed` before a retry.

    `code` and `status` are the step's own.

    Attributes:
        step: The skill that failed.
        path: The steps that lead to it through nested compositions, ending with `step`.
        cause: The error of that skill.
        completed: The steps that had finished, at any depth. Nothing undoes them.
    """

    def __init__(
        self, composition: str, step: str, cause: SkillError, completed: Iterable[str] = ()
    ) -> None:
        path, completed = (step,), tuple(completed)
        if isinstance(cause, SkillStepError):
            self.path: tuple[str, ...] = path + cause.path
            completed, cause = completed + cause.completed, cause.cause
        else:
            self.path = path
        self.step: str = self.path[-1]
        self.cause: SkillError = cause
        self.completed: tuple[str, ...] = completed

        reason, code, status = cause.message, cause.code, cause.status
        if code == "confirmation-required":
            # Clients answer that code by making the whole call again, which would repeat the
            # earlier steps and still not confirm this one.
            code, status = "step-not-confirmed", 403
            reason = (
                f"{self.step} needs the user's confirmation, which cannot be asked for from "
                "inside a composition. Call it on its own."
            )
        done = f" Already finished, and not undone: {', '.join(completed)}." if completed else ""
        super().__init__(
            f"{composition} failed at step {' > '.join(self.path)}: {reason}{done}",
            code=code,
            status=status,
        )
        self.__cause__ = cause

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would call `__init__` with the message alone.
        return type(self).__new__, (type(self), *self.args), vars(self)
