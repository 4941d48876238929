"""Large listings travel as pages, so that no step holds or works on all of one."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Generic, Self, TypeVar

A = TypeVar("A")
B = TypeVar("B")


class MappedPages(Generic[A, B]):
    """Converts each page as it passes. Unlike a generator, it holds none between two calls."""

    def __init__(self, pages: AsyncIterator[A], convert: Callable[[A], Awaitable[B]]) -> None:
        self._pages = pages
        self._convert = convert

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> B:
        return await self._convert(await anext(self._pages))
