"""One cell or tool call, from the queue to its outcome."""

import asyncio
import itertools
from collections import deque
from collections.abc import AsyncIterator, Callable, Generator
from typing import Any

from fumehood_sandbox import ExecutionResult, Output
from fumehood_skills import FumehoodError

from ..models import ExecutionFailure, ExecutionInfo
from ..storage import ExecutionRecord

_MAX_BUFFERED = 256 * 1024
_MAX_EVENTS = 2000


class Execution:
    """Runs to its end whether or not anyone waits. Await it for the `ExecutionResult`."""

    def __init__(
        self, record: ExecutionRecord, on_cancel: Callable[["Execution"], None] | None = None
    ) -> None:
        self.id = record.id
        self.session_id = record.session_id
        self._record = record
        self._on_cancel = on_cancel
        self._running = False
        self._outputs: deque[Output] = deque()
        self._dropped = self._buffered = 0
        self._changed = asyncio.Event()

    @property
    def done(self) -> bool:
        """Whether it has an outcome."""
        return self._record.outcome is not None

    async def poll(self, *, wait_seconds: float = 0) -> ExecutionInfo:
        """Report how it stands, after waiting at most `wait_seconds` for it to end."""
        if wait_seconds > 0:
            try:
                async with asyncio.timeout(wait_seconds):
                    await self._until_done()
            except TimeoutError:
                pass
        record, outcome = self._record, self._record.outcome
        info = ExecutionInfo(
            id=self.id,
            session_id=self.session_id,
            status="running" if self._running else "queued",
            request=record.request,
            created_at=record.created_at,
            finished_at=record.finished_at,
        )
        if isinstance(outcome, ExecutionResult):
            info.status, info.result = "finished", outcome
        elif outcome:
            info.status, info.failure = (
                "failed",
                ExecutionFailure(code=outcome.code, message=outcome.message),
            )
        else:
            info.stdout, info.stderr = self._text("stdout"), self._text("stderr")
        return info

    async def wait(self) -> ExecutionResult:
        """Return the result. Cancelling the wait does not stop the cell."""
        await self._until_done()
        if isinstance(self._record.outcome, FumehoodError):
            raise self._record.outcome
        assert self._record.outcome
        return self._record.outcome

    def __await__(self) -> Generator[Any, None, ExecutionResult]:
        return self.wait().__await__()

    async def cancel(self) -> None:
        """Interrupt it, or take it out of the queue. Its result then has status `interrupted`."""
        if self._on_cancel and not self.done:
            self._on_cancel(self)

    async def stream(self) -> AsyncIterator[Output | ExecutionResult]:
        """Yield output as it is written, then the result. A slow reader misses some output."""
        position = 0
        while position < self._dropped + len(self._outputs) or not self.done:
            if position < self._dropped:
                position = self._dropped
                yield Output(stream="stderr", text="\n[... earlier output not streamed ...]\n")
            elif batch := list(itertools.islice(self._outputs, position - self._dropped, None)):
                position += len(batch)
                for output in batch:
                    yield output
            else:
                await self._changed.wait()
        yield await self.wait()

    async def _until_done(self) -> None:
        while not self.done:
            await self._changed.wait()

    def _text(self, stream: str) -> str:
        return "".join(output.text for output in self._outputs if output.stream == stream)

    def _add_output(self, output: Output) -> None:
        self._outputs.append(output)
        self._buffered += len(output.text)
        while self._buffered > _MAX_BUFFERED or len(self._outputs) > _MAX_EVENTS:
            self._buffered -= len(self._outputs.popleft().text)
            self._dropped += 1
        self._notify()

    def _notify(self) -> None:
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()
