"""Runs programs in a session: on record, and within the host's budget for their output."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence

from fumehood_sandbox import CommandResult

from ..models import arguments as checked
from ..observability import Recorder
from .lifecycle import SessionLifecycle
from .output_budget import OutputBudget
from .sandbox_access import using

MAX_AT_ONCE = 64
"""For one session. Further commands wait for one of these to end."""
_LEAST_PATIENCE_SECONDS = 300


class Commands:
    """The programs that callers run in one session, beside its cells."""

    def __init__(self, session: SessionLifecycle, budget: OutputBudget, recorder: Recorder) -> None:
        self._session = session
        self._budget = budget
        self._recorder = recorder
        self._turns = asyncio.Semaphore(MAX_AT_ONCE)

    @contextlib.asynccontextmanager
    async def run(
        self,
        argv: Sequence[str],
        stdin: bytes | str | None,
        cwd: str | None,
        env: Mapping[str, str] | None,
        timeout_seconds: float | None,
    ) -> AsyncIterator[CommandResult]:
        """Yield the result, whose output counts against the budget until the block ends."""
        record, recorder, env = self._session.record, self._recorder, env or {}
        checked.command(argv, cwd, env)
        seconds = checked.seconds(timeout_seconds, self._session.limits)
        data = checked.content(stdin or b"")
        self._session.check_open()
        # A shell or an interpreter may take its program from stdin, so that is recorded too.
        text = data.decode(errors="replace") if isinstance(data, bytes) else ""
        command = {"argv": list(argv), "cwd": cwd, "env": list(env), "stdin": text}
        detail = recorder.redactor.content("command", command)
        entry = recorder.begin("command", argv[0], record.user_id, record.id, **detail)
        patience = max(seconds, _LEAST_PATIENCE_SECONDS)
        with self._budget.account(record.id, record.user_id, patience) as reserve:
            async with recorder.watching(entry, runs_code=True):
                async with self._turns, using(self._session) as sandbox:
                    result = await sandbox.run_command(argv, data, cwd, env, seconds, reserve)
                entry.detail["returncode"] = result.returncode
                if result.timed_out or result.returncode:
                    entry.outcome = "timeout" if result.timed_out else "error"
            yield result
