"""Moves a session's files between its sandbox and its archive on the host."""

from fumehood_sandbox import Fault, Sandbox, format_size, parse_size

from ..errors import StorageError
from ..storage import SessionRecord
from .hosting import Hosting


async def save(hosting: Hosting, session: SessionRecord, sandbox: Sandbox) -> list[str]:
    """Return the files that had to be left out."""
    honest = 2 * session.limits.bytes_of("disk") + (64 << 20)
    quota = parse_size(hosting.config.parked_quota)
    size = 0
    async with hosting.state.archives.writing(session.id) as write:

        async def sink(chunk: bytes) -> None:
            nonlocal size
            size += len(chunk)
            if size > honest:
                raise Fault("archive", "its archive was far larger than its disk")
            if size > quota:
                raise StorageError(
                    f"A session's files are larger than the quota for parked sessions "
                    f"({format_size(quota)}). The operator should raise parked_quota."
                )
            await write(chunk)

        return await sandbox.pack_workspace(sink)


async def restore(hosting: Hosting, session: SessionRecord, sandbox: Sandbox) -> None:
    archives = hosting.state.archives
    if archives.size(session.id) is None:
        return
    try:
        await sandbox.unpack_workspace(archives.read(session.id))
    except Fault as fault:
        if fault.code != "archive":
            raise
        raise Fault(
            "archive",
            f"The session's files could not be brought back into a disk of {session.limits.disk} "
            f"({fault}). They are still stored: have the operator restore the server's limits.",
        ) from None
