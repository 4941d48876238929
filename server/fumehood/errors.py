"""The errors of sessions and sandboxes, and the one place where a sandbox's faults become them."""

import contextlib
from collections.abc import Iterable, Iterator

from fumehood_sandbox import Fault
from fumehood_skills import ConfigError, FumehoodError


class InvalidRequestError(FumehoodError, ValueError):
    """An argument is wrong, and nothing was done. Correct it as the message says."""

    code = "invalid-request"
    status = 422


class LimitError(InvalidRequestError):
    """A caller asked for more than the server's limits allow. Ask for less."""

    code = "limit-exceeded"


class TooLargeError(FumehoodError):
    """A request or a file is past a stated size. Send less, or stream it as a file."""

    code = "too-large"
    status = 413


class DiskFullError(TooLargeError):
    """A file does not fit in the session's workspace. Delete others, or send less."""

    code = "disk-full"


class PathError(FumehoodError):
    """A path leaves the workspace, or cannot name a file. Give one inside `/workspace`."""

    code = "invalid-path"
    status = 400


class PathNotFoundError(PathError):
    """The workspace has no such file. The message says so if it was lost with a sandbox."""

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
    """There is no such session, or it is someone else's. Start a new one."""

    code = "session-not-found"
    status = 404


class SessionEndedError(SessionNotFoundError):
    """The session has expired, and was deleted. The message says why. Start a new one."""

    code = "session-ended"
    status = 410


class ExecutionNotFoundError(FumehoodError):
    """The session has no such execution, or it has dropped out of a full history."""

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
    """A sandbox could not be started or given its files. What is stored is unharmed."""

    code = "sandbox-failed"
    status = 502


class SandboxLostError(SandboxError):
    """The sandbox, or the connection to it, ended during the call, which may have had effects.

    The session goes on. The message says what it lost: redo that, and send the call again.
    """

    code = "sandbox-lost"


class BackendUnavailableError(SandboxError):
    """No backend can be used, or the engine is away. Apply the message's fix, and retry."""

    code = "backend-unavailable"
    status = 503


class ServerStoppedError(FumehoodError):
    """The server is not running. Later, fetch a running cell by its id, and resend the rest."""

    code = "server-stopped"
    status = 503


class StorageError(FumehoodError):
    """The state folder cannot be written or read, and is unchanged. Mend its disk, and retry."""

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
