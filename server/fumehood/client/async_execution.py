"""An execution on a server, for asyncio."""

import contextlib
from collections.abc import AsyncIterator, Callable, Generator
from typing import Any

from fumehood_sandbox import ExecutionResult, Output

from ..errors import from_code
from ..models import ExecutionInfo
from .connection import RestConnection
from .encoding import name_segment

_POLL_SECONDS = 30
"""How long each request of a wait lasts: less than proxies allow a silent answer."""


class AsyncRemoteExecution:
    """A cell that runs to its end whether or not anyone waits."""

    def __init__(
        self,
        rest: RestConnection,
        info: ExecutionInfo,
        on_result: Callable[[ExecutionResult], object],
    ) -> None:
        self.id = info.id
        self.session_id = info.session_id
        self._rest = rest
        self._route = (
            f"/v1/sessions/{name_segment(info.session_id)}/executions/{name_segment(info.id)}"
        )
        self._on_result = on_result
        self._result, self._failure = info.result, info.failure

    @property
    def done(self) -> bool:
        """Whether it had an outcome in the last answer. `poll()` asks again."""
        return bool(self._result or self._failure)

    async def poll(self, *, wait_seconds: float = 0) -> ExecutionInfo:
        """Report how it stands, after waiting at most `wait_seconds` for it to end."""
        query = {"wait_seconds": max(wait_seconds, 0)}
        info = await self._rest.call(ExecutionInfo, "GET", self._route, query=query)
        self._failure = info.failure
        if info.result:
            self._note_result(info.result)
        return info

    async def wait(self) -> ExecutionResult:
        """Return the result. Giving up the wait does not stop the cell."""
        while self._result is None:
            if failure := (await self.poll(wait_seconds=_POLL_SECONDS)).failure:
                raise from_code(failure.code, failure.message)
        return self._result

    def __await__(self) -> Generator[Any, None, ExecutionResult]:
        return self.wait().__await__()

    async def cancel(self) -> None:
        """Interrupt it, or take it out of the queue. Its result then has status `interrupted`."""
        await self._rest.send("POST", f"{self._route}/cancel")

    async def stream(self) -> AsyncIterator[Output | ExecutionResult]:
        """Yield output as it is written, then the result. A slow reader misses some output."""
        async with contextlib.aclosing(self._rest.events("GET", self._route)) as events:
            async for event in events:
                if isinstance(event, ExecutionResult):
                    self._note_result(event)
                yield event

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def _note_result(self, result: ExecutionResult) -> None:
        if self._result is None:  # Reading an old result again must not turn the states back.
            self._result = result
            self._on_result(result)
