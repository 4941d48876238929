"""The errors of sessions and sandboxes, and the one place where a sandbox's faults become them."""

import contextlib
from collections.abc import Iterable, Iterator

from fumehood_sandbox import Fault
from fumehood_skills import ConfigError, FumehoodError


class InvalidRequestError(FumehoodError, ValueError):
    """An argument is wrong."""

    code = "invalid-request"
    status = 422


class LimitError(InvalidRequestError):
    """A caller asked for more than the server's limits allow."""

    code = "limit-exceeded"


class TooLargeError(FumehoodError):
    """A request or a file is past a stated size."""

    code = "too-large"
    status = 413


class DiskFullError(TooLargeError):
    """A file does not fit in the session's workspace."""

    code = "disk-full"


class PathError(FumehoodError):
    """A path leaves the workspace, or cannot name a file."""

    code = "invalid-path"
    status = 400


class PathNotFoundError(PathError):
    """The workspace has no such file."""

    code = "file-not-found"
    status = 404


class PathIsFolderError(PathError):
    """A folder was named where a file is wanted."""

    code = "is-a-folder"


class PathPermissionError(PathError):
    """The file's mode forbids the call."""

    code = "file-permission"
    status = 403


class SessionNotFoundError(FumehoodError):
    """There is no such session, or it is someone else's."""

    code = "session-not-found"
    status = 404


class SessionEndedError(SessionNotFoundError):
    """The server ended the session. The message says why."""

    code = "session-ended"
    status = 410


class ExecutionNotFoundError(FumehoodError):
    """The session has no such execution."""

    code = "execution-not-found"
    status = 404


class ConflictError(FumehoodError):
    """The request clashes with something else: a used idempotency key, or a changing file."""

    code = "conflict"
    status = 409


class BusyError(FumehoodError):
    """There is no room now. Try again after `retry_after` seconds."""

    code = "busy"
    status = 429
    retry_after = 5


class QuotaError(BusyError):
    """The user is at one of their quotas. The message says which."""

    code = "quota-exceeded"


class SandboxError(FumehoodError):
    """A sandbox could not be started."""

    code = "sandbox-failed"
    status = 502


class SandboxLostError(SandboxError):
    """The sandbox went away during the call."""

    code = "sandbox-lost"


class BackendUnavailableError(SandboxError):
    """Neither Docker nor bubblewrap can be used. The message has the fix."""

    code = "backend-unavailable"
    status = 503


class ServerStoppedError(FumehoodError):
    """The server is not running."""

    code = "server-stopped"
    status = 503


class StorageError(FumehoodError):
    """The state folder cannot be written or read."""

    code = "storage-failed"
    status = 507


class _UnknownNameError(FumehoodError):
    status = 404

    def __init__(self, message: str, *, near: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.near = tuple(near)


class ToolNotFoundError(_UnknownNameError):
    """No tool has the name. `near` holds the closest names."""

    code = "tool-not-found"


class GoalNotFoundError(_UnknownNameError):
    """The goal names no one tool, function or state. `near` holds the closest names."""

    code = "goal-not-found"


class GoalUnreachableError(FumehoodError):
    """No order of calls leads to the goal."""

    code = "goal-unreachable"
    status = 409


_BY_FAULT: dict[str, type[FumehoodError]] = {
    "backend-unavailable": BackendUnavailableError,
    "busy": BusyError,
    "disk-full": DiskFullError,
    "file-changed": ConflictError,
    "file-not-found": PathNotFoundError,
    "file-permission": PathPermissionError,
    "install-failed": ConfigError,
    "invalid-path": PathError,
    "is-a-folder": PathIsFolderError,
    "limit-exceeded": LimitError,
    "pack": ConfigError,
    "process-limit": BusyError,
    "sandbox-lost": SandboxLostError,
    "too-large": TooLargeError,
}


def from_fault(fault: Fault) -> FumehoodError:
    return _BY_FAULT.get(fault.code, SandboxError)(str(fault))


@contextlib.contextmanager
def faults_as_errors() -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise from_fault(fault) from None


def from_code(code: str, message: str) -> FumehoodError:
    """Make again an error that was stored, or sent over HTTP."""
    classes = [FumehoodError]
    for each in classes:
        if vars(each).get("code") == code and each.__module__.startswith("fumehood"):
            return each(message)
        classes += each.__subclasses__()
    error = FumehoodError(message)
    error.code = code
    return error
