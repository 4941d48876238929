"""The root of the exception tree, and the errors of function skills."""

from collections.abc import Iterable
from typing import NamedTuple

_FAULTS_IN_MESSAGE = 10


class FumehoodError(Exception):
    """The root of every error that fumehood raises.

    `code` is a stable slug for programs, and `status` is the HTTP status that stands for it.
    """

    code: str = "internal-error"
    status: int = 500

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class ConfigError(FumehoodError, ValueError):
    """Raised at set-up when a pack, registry or setting is wrong. Correct it and start again."""

    code = "invalid-configuration"


class SkillError(FumehoodError):
    """A function skill failed. Read `message` for the cause and the next step.

    A skill raises it to give its caller a reason. `SkillExecutor.execute` returns it, and each of
    its subclasses, in an `Err`.
    """

    code = "skill-failed"
    status = 422

    def __init__(self, message: str, *, code: str | None = None, status: int | None = None) -> None:
        super().__init__(message)
        if code is not None:
            self.code = code
        if status is not None:
            self.status = status


class SkillNotFoundError(SkillError):
    """Raised for an unknown skill, or file of a guide. Try one of the names in `near`."""

    code = "skill-not-found"
    status = 404

    def __init__(self, message: str, *, near: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.near = tuple(near)


class SkillPermissionDeniedError(SkillError):
    """The call was refused. Ask the operator for the permissions in `missing`.

    `missing` is empty when the cause is a confirmation that was refused or could not be asked
    for. `code` says which.
    """

    code = "skill-permission-denied"
    status = 403

    def __init__(
        self, message: str, *, missing: Iterable[str] = (), code: str | None = None
    ) -> None:
        super().__init__(message, code=code)
        self.missing = tuple(missing)


class SkillConfirmationRequiredError(SkillPermissionDeniedError):
    """The skill has not run. Ask the user, then call again with `confirmed=True`.

    It is raised when a skill requires confirmation and the executor has no `confirm` callback.
    From a client, call again with its `confirmation_id` instead.
    """

    code = "confirmation-required"
    status = 428
    confirmation_id: str | None = None


class SkillStateError(SkillError):
    """The skill has not run. First call the skills that produce the states in `missing`."""

    code = "state-missing"
    status = 409

    def __init__(self, message: str, *, missing: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.missing = tuple(missing)


class ParameterFault(NamedTuple):
    """One thing wrong with a call's parameters, at a path such as `samples[2].mass`."""

    path: str
    message: str

    @classmethod
    def at(cls, steps: Iterable[str | int], message: str) -> "ParameterFault":
        """Make a fault from the keys and indexes that lead to it."""
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        return cls(path.removeprefix("."), message)

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class SkillValidationError(SkillError):
    """The parameters were rejected. Correct each of `faults` and call again."""

    code = "invalid-parameters"

    def __init__(self, message: str, *, faults: Iterable[ParameterFault] = ()) -> None:
        super().__init__(message)
        self.faults = tuple(faults)

    @classmethod
    def of(cls, name: str, faults: Iterable[ParameterFault]) -> "SkillValidationError":
        """Make the error for a call to `name`, with the faults spelled out in its message."""
        faults = tuple(faults)
        listed = "; ".join(map(str, faults[:_FAULTS_IN_MESSAGE]))
        if len(faults) > _FAULTS_IN_MESSAGE:
            listed += "; and more"
        return cls(
            f"Invalid parameters for {name}: {listed}. Correct them and call again.", faults=faults
        )


class SkillTimeoutError(SkillError):
    """The skill ran past its `timeout_seconds`. Check what it did before calling again.

    An async skill is cancelled. A sync one cannot be stopped, and may still be running.
    """

    code = "skill-timeout"
    status = 504


class SkillWarning(UserWarning):
    """A skill file was left out, or loaded despite a problem. The text names the file and fix."""
