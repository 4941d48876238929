"""The workspaces of parked sessions. The host stores these bytes, and never looks inside them."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from .failures import storage_errors

_CHUNK = 1024 * 1024


class Archives:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)
        for draft in folder.glob("*.draft"):  # What a killed server was still writing.
            draft.unlink()

    def size(self, session_id: str) -> int | None:
        """The archive's bytes, or None if the session has no archive."""
        try:
            return self._path(session_id).stat().st_size
        except FileNotFoundError:
            return None

    @contextlib.asynccontextmanager
    async def writing(self, session_id: str) -> AsyncIterator[Callable[[bytes], Awaitable[None]]]:
        """Yield a sink. The archive takes its name only once it is whole and on the disk."""
        draft = self._path(session_id).with_suffix(".draft")
        with storage_errors(self._folder.parent):
            try:
                with draft.open("wb") as file:

                    async def write(chunk: bytes) -> None:
                        await asyncio.to_thread(file.write, chunk)

                    yield write
                    file.flush()
                    await asyncio.to_thread(os.fsync, file.fileno())
                draft.replace(self._path(session_id))
            finally:
                draft.unlink(missing_ok=True)

    async def read(self, session_id: str) -> AsyncIterator[bytes]:
        with storage_errors(self._folder.parent), self._path(session_id).open("rb") as file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK):
                yield chunk

    def delete(self, session_id: str) -> None:
        with storage_errors(self._folder.parent):
            self._path(session_id).unlink(missing_ok=True)

    def _path(self, session_id: str) -> Path:
        return self._folder / f"{session_id}.tar"
