"""Large values by key. The host stores these bytes, and never looks inside them."""

import asyncio
import os
import secrets
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

from .failures import storage_errors

T = TypeVar("T")

_CHUNK = 1024 * 1024


class BlobStore(Protocol):
    """Keys are paths such as `parked/s-1.tar`, made by the server and never by a user.

    No method blocks the event loop. Each raises `StorageError` if the store fails.
    """

    async def put(self, key: str, chunks: AsyncIterable[bytes]) -> int:
        """Store a blob, and return its size.

        It replaces the key's earlier blob only once it is whole and durable. If `chunks` raises or
        the call is cancelled before then, the earlier one stays.
        """

    def get(self, key: str) -> AsyncGenerator[bytes]:
        """Yield a blob's bytes, a chunk at a time."""

    async def size(self, key: str) -> int | None:
        """Return a blob's size in bytes, or None if there is none with that key."""

    async def delete(self, key: str) -> None:
        """Delete a blob. One that does not exist is no error."""


class FolderBlobStore:
    """A `BlobStore` in which each key is a file below `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def discard_drafts(self) -> None:
        """Delete what a killed server was still writing. This blocks."""
        for draft in self._folder.glob("*/*.draft"):
            draft.unlink()

    async def put(self, key: str, chunks: AsyncIterable[bytes]) -> int:
        path = self._folder / key
        draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.draft")
        file: BinaryIO | None = None

        def write(chunk: bytes) -> BinaryIO:
            nonlocal file
            if file is None:
                path.parent.mkdir(mode=0o700, exist_ok=True)
                file = draft.open("wb")
            file.write(chunk)
            file.flush()
            return file

        def commit() -> int:
            os.fsync(write(b"").fileno())
            size = draft.stat().st_size
            draft.replace(path)
            _sync_folder(path.parent)
            return size

        def clean_up() -> None:
            draft.unlink(missing_ok=True)
            if file:
                file.close()

        try:
            async for chunk in chunks:
                await self._in_thread(write, chunk)
            return await self._in_thread(commit)
        finally:
            await self._in_thread(clean_up)

    async def get(self, key: str) -> AsyncGenerator[bytes]:
        with await self._in_thread(lambda: (self._folder / key).open("rb")) as file:
            while chunk := await self._in_thread(file.read, _CHUNK):
                yield chunk

    async def size(self, key: str) -> int | None:
        def measure() -> int | None:
            try:
                return (self._folder / key).stat().st_size
            except FileNotFoundError:
                return None

        return await self._in_thread(measure)

    async def delete(self, key: str) -> None:
        await self._in_thread(lambda: (self._folder / key).unlink(missing_ok=True))

    async def _in_thread(self, work: Callable[..., T], *arguments: object) -> T:
        """A cancelled call still waits for its thread, so that no file changes after it ends."""
        running = asyncio.get_running_loop().run_in_executor(None, work, *arguments)
        with storage_errors(self._folder):
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                await asyncio.wait([running])
                raise


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
