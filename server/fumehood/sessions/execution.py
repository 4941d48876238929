"""One cell or tool call, from the queue to its outcome."""

import asyncio
import contextlib
import itertools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from typing import Any

from fumehood_sandbox import ExecutionResult, Output
from fumehood_skills import FumehoodError

from ..models import ExecutionFailure, ExecutionInfo
from ..storage import ExecutionRecord

_MAX_BUFFERED = 256 * 1024
_MAX_EVENTS = 2000


class ExecutionProgress:
    """How far an execution has come. The queue changes it, and each `Execution` watches it."""

    def __init__(self, record: ExecutionRecord) -> None:
        self.record = record
        self.done = record.outcome is not None
        """An outcome counts only once it has been offered to storage."""
        self.running = False
        self.cancelled = False
        self.outputs: deque[Output] = deque()
        """The newest, after the `dropped` ones."""
        self.dropped = 0
        self._buffered = 0
        self._changed: asyncio.Event | None = None

    def add_output(self, output: Output) -> None:
        self.outputs.append(output)
        self._buffered += len(output.text)
        while self._buffered > _MAX_BUFFERED or len(self.outputs) > _MAX_EVENTS:
            self._buffered -= len(self.outputs.popleft().text)
            self.dropped += 1
        self.notify()

    def notify(self) -> None:
        if self._changed:
            self._changed.set()
        self._changed = None

    async def changed(self) -> None:
        self._changed = self._changed or asyncio.Event()
        await self._changed.wait()

    async def until_done(self) -> None:
        while not self.done:
            await self.changed()

    def info(self) -> ExecutionInfo:
        record = self.record
        info = ExecutionInfo(
            id=record.id,
            session_id=record.session_id,
            status="running" if self.running else "queued",
            request=record.request,
            created_at=record.created_at,
            finished_at=record.finished_at if self.done else None,
        )
        if not self.done:
            info.stdout, info.stderr = self._text("stdout"), self._text("stderr")
        elif isinstance(record.outcome, FumehoodError):
            failure = ExecutionFailure(code=record.outcome.code, message=record.outcome.message)
            info.status, info.failure = "failed", failure
        else:
            info.status, info.result = "finished", record.outcome
        return info

    def _text(self, stream: str) -> str:
        return "".join(output.text for output in self.outputs if output.stream == stream)


class Execution:
    """Runs to its end whether or not anyone waits. Await it for the `ExecutionResult`."""

    def __init__(
        self, progress: ExecutionProgress, cancel: Callable[[ExecutionProgress], Awaitable[None]]
    ) -> None:
        self.id = progress.record.id
        self.session_id = progress.record.session_id
        self._progress = progress
        self._cancel = cancel

    @property
    def done(self) -> bool:
        """Whether it has an outcome."""
        return self._progress.done

    async def poll(self, *, wait_seconds: float = 0) -> ExecutionInfo:
        """Report how it stands, after waiting at most `wait_seconds` for it to end."""
        if wait_seconds > 0:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(wait_seconds):
                    await self._progress.until_done()
        return self._progress.info()

    async def wait(self) -> ExecutionResult:
        """Return the result. Cancelling the wait does not stop the cell."""
        await self._progress.until_done()
        outcome = self._progress.record.outcome
        if isinstance(outcome, FumehoodError):
            raise outcome
        assert outcome
        return outcome

    def __await__(self) -> Generator[Any, None, ExecutionResult]:
        return self.wait().__await__()

    async def cancel(self) -> None:
        """Interrupt it, or take it out of the queue. Its result then has status `interrupted`."""
        await self._cancel(self._progress)

    async def stream(self) -> AsyncIterator[Output | ExecutionResult]:
        """Yield output as it is written, then the result. A slow reader misses some output."""
        progress, position = self._progress, 0
        while position < progress.dropped + len(progress.outputs) or not self.done:
            start = position - progress.dropped
            if start < 0:
                position = progress.dropped
                yield Output(stream="stderr", text="\n[... earlier output not streamed ...]\n")
            elif batch := list(itertools.islice(progress.outputs, start, None)):
                position += len(batch)
                for output in batch:
                    yield output
            else:
                await progress.changed()
        yield await self.wait()
