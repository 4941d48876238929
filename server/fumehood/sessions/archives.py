"""Moves a session's files between its sandbox and its archive in the blob store."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from fumehood_sandbox import Fault, Limits, Sandbox, format_size

from ..errors import StorageError
from ..storage import BlobStore, ExecutionStore


@dataclass(frozen=True)
class Archive:
    size: int
    left_out: list[str]
    """The files that it lacks, each with the reason."""


class Archives:
    """An archive is replaced only by a whole new one, and deleted only with its session."""

    def __init__(self, blobs: BlobStore, executions: ExecutionStore, parked_quota: int) -> None:
        self._blobs = blobs
        self._executions = executions
        self._quota = parked_quota

    async def save(self, session_id: str, sandbox: Sandbox, limits: Limits) -> Archive:
        """Raises `Fault` if the sandbox cannot make the archive, or else `StorageError`."""
        largest_plausible = 2 * limits.bytes_of("disk") + (64 << 20)
        # A session that passes the quota by itself would expire as soon as it was parked.
        room = self._quota - await self._executions.bytes_of(session_id)
        chunks: asyncio.Queue[bytes] = asyncio.Queue(1)
        size = 0

        async def sink(chunk: bytes) -> None:
            nonlocal size
            size += len(chunk)
            if size > largest_plausible:
                raise Fault("archive", "its archive was far larger than its disk")
            if size > room:
                raise StorageError(
                    "A session's files and history are larger than the quota for parked sessions "
                    f"({format_size(self._quota)}). The operator should raise parked_quota."
                )
            await chunks.put(chunk)

        async def archive() -> list[str]:
            left_out = await sandbox.archive_workspace(sink)
            await chunks.put(b"")
            return left_out

        async def until_whole() -> AsyncIterator[bytes]:
            while chunk := await chunks.get():
                yield chunk

        try:
            async with asyncio.TaskGroup() as both:
                archiving = both.create_task(archive())
                both.create_task(self._blobs.put(_key(session_id), until_whole()))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return Archive(size, archiving.result())

    async def restore(self, session_id: str, sandbox: Sandbox, limits: Limits) -> bool:
        """Give a new sandbox the session's files. Return whether there was an archive."""
        if await self.size(session_id) is None:
            return False
        try:
            async with contextlib.aclosing(self._blobs.get(_key(session_id))) as chunks:
                await sandbox.extract_archive(chunks)
        except Fault as fault:
            if fault.code != "archive":
                raise
            raise Fault(
                "archive",
                f"The session's files could not be brought back into a disk of {limits.disk} "
                f"({fault}). They are still stored: have the operator restore the server's limits.",
            ) from None
        return True

    async def size(self, session_id: str) -> int | None:
        return await archive_size(self._blobs, session_id)

    async def delete(self, session_id: str) -> None:
        await self._blobs.delete(_key(session_id))


async def archive_size(blobs: BlobStore, session_id: str) -> int | None:
    """The bytes of a session's archive, or None if it has none."""
    return await blobs.size(_key(session_id))


def _key(session_id: str) -> str:
    return f"parked/{session_id}.tar"
