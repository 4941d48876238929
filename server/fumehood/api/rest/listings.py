"""Answers that grow with what users have stored. They are read and sent a page at a time."""

import asyncio
import contextlib
import time
import weakref
from collections.abc import AsyncIterator, Sequence
from typing import Any

import pydantic_core
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Send

_REST_PER_SECOND = 2
"""Rendering holds the interpreter, so listings get at most a third of the server's time."""
_FREE_SECONDS = 0.05
"""So much work is done without a rest, which is all that an ordinary listing takes."""


class PageTurns:
    """Lets each user read and render one page at a time, with rests in which other work goes on."""

    def __init__(self) -> None:
        self._by_user = weakref.WeakValueDictionary[str, asyncio.Lock]()
        self._rested_at = 0.0

    @contextlib.asynccontextmanager
    async def turn(self, user_id: str) -> AsyncIterator[None]:
        clock = asyncio.get_running_loop().time
        async with self._by_user.setdefault(user_id, asyncio.Lock()):
            if (owed := self._rested_at - clock() - _FREE_SECONDS) > 0:
                await asyncio.sleep(owed)
            began, spent = clock(), time.thread_time()
            try:
                yield
            finally:
                # The loop's own time, so that a wait for a slow query is owed no rest.
                took = min(time.thread_time() - spent, _FREE_SECONDS)
                self._rested_at = max(self._rested_at, began) + took * (1 + _REST_PER_SECOND)


def page_turn(request: Request) -> contextlib.AbstractAsyncContextManager[None]:
    turns: PageTurns = request.app.state.page_turns
    return turns.turn(request.state.caller.user_id)


class JsonListing(StreamingResponse):
    """A JSON array of the items of `pages`, inside the text of `opening` and `closing`."""

    def __init__(
        self,
        request: Request,
        pages: AsyncIterator[Sequence[Any]],
        *,
        opening: bytes = b"[",
        closing: bytes = b"]",
        indent: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__((), **{"media_type": "application/json", **options})
        self._request = request
        self._pages = pages
        self._opening = opening
        self._closing = closing
        self._indent = indent

    async def stream_response(self, send: Send) -> None:
        # Read first, so that a failure still gets an error of its own.
        items = await self._next_items()
        start = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **start})
        await send(_part(self._opening))
        separator = b"" if self._opening.endswith(b"[") else b","
        while items is not None:
            await send(_part(separator))
            await send(_part(items))
            del items
            await send(_part(b""))  # Returns once the client has read, with no page in memory.
            items, separator = await self._next_items(), b","
        await send(_part(self._closing) | {"more_body": False})

    async def _next_items(self) -> bytes | None:
        """The next page's items as JSON, with commas between them."""
        while True:
            async with page_turn(self._request):
                if (page := await anext(self._pages, None)) is None:
                    return None
                if page:
                    return b",".join(
                        pydantic_core.to_json(item, indent=self._indent) for item in page
                    )


def _part(body: bytes) -> dict[str, Any]:
    return {"type": "http.response.body", "body": body, "more_body": True}
