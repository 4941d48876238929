"""Inspect's sandbox interface, over one session."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any, Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
)

from ...config import ServerConfig
from ...errors import BusyError, SandboxError, SessionNotFoundError, TooLargeError
from ...sessions import Session
from . import files
from .config import FumehoodConfig
from .servers import Config, Servers

_USER = "nobody"
_servers = Servers()


@sandboxenv(name="fumehood")
class FumehoodSandbox(SandboxEnvironment):
    """A sample's sandbox. Its `session` also runs cells, and calls the pack's tools."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    @classmethod
    def default_concurrency(cls) -> int:
        return int(ServerConfig.model_fields["max_sessions"].default)

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> FumehoodConfig:
        return FumehoodConfig(**config)

    @classmethod
    async def task_init(cls, task_name: str, config: Config) -> None:
        await _servers.acquire(config)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: Config, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        return {"default": cls(await _servers[config].create_session())}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: Config,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await environment.as_type(cls).session.close()

    @classmethod
    async def task_cleanup(cls, task_name: str, config: Config, cleanup: bool) -> None:
        # Even without `cleanup`: nothing could reach a sandbox once this process has gone.
        await _servers.release(config)

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        if any("\0" in word for word in cmd):
            raise ValueError("embedded null byte")  # The words by which Inspect knows this error.
        longest = self.session.limits.max_timeout_seconds
        seconds = min(timeout or longest, longest)
        async with self._as(user):
            result = await self.session.run_command(cmd, input, cwd, env, seconds)
        most = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        streams = (result.stdout, result.stderr)
        stdout, stderr = (each[:most].decode(errors="replace") for each in streams)
        if result.timed_out:
            message = f"The command timed out after {seconds:g} s."
            raise SandboxTimeoutError(message, stdout + stderr, reason="command")
        if result.truncated or max(map(len, streams)) > most:
            limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            raise OutputLimitExceededError(limit, stdout + stderr)
        if (result.returncode, stderr) == (126, f"{cmd[0]}: Permission denied\n"):
            raise PermissionError(stderr.strip())
        returncode = 128 - result.returncode if result.returncode < 0 else result.returncode
        return ExecResult(returncode == 0, returncode, stdout, stderr)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        async with self._as(user):
            await files.write(self.session, file, contents)

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        limits = SandboxEnvironmentLimits
        try:
            async with self._as(user):
                data = await files.read(self.session, file, limits.MAX_READ_FILE_SIZE)
        except TooLargeError as error:
            raise OutputLimitExceededError(limits.MAX_READ_FILE_SIZE_STR, None) from error
        return data.decode() if text else data

    @contextlib.asynccontextmanager
    async def _as(self, user: str | None) -> AsyncIterator[None]:
        """Go ahead only as the sandbox's one user, and only in the sample's own sandbox."""
        # The session would carry on in an empty sandbox, and the sample be scored on that.
        if loss := (await self.session.info()).notice:
            raise SandboxUnavailableError(loss)
        try:
            if user is not None and not await self._is_own_user(user):
                raise SandboxUserUnsupportedError(
                    f"A fumehood sandbox cannot act as {user!r}: its only user is {_USER}. "
                    "Leave user unset."
                )
            yield
        except (BusyError, SandboxError, SessionNotFoundError) as error:
            loss = (await self.session.info()).notice
            raise SandboxUnavailableError(loss or error.message) from error

    async def _is_own_user(self, user: str) -> bool:
        if not user.isdecimal():
            return user == _USER
        return (await self.session.run_command(["id", "-u"])).stdout.strip() == user.encode()
