"""The workflow states that function skills produce."""

import dataclasses
from collections.abc import Collection

from ..errors import StorageError
from .mailbox import Mailbox
from .record_writer import RecordWriter


class HostStates:
    """One session's states on the host. They are gates, and no sandbox can change them."""

    def __init__(self, writer: RecordWriter, mailbox: Mailbox) -> None:
        self._writer = writer
        self._mailbox = mailbox

    @property
    def held(self) -> list[str]:
        return self._writer.record.host_states

    async def change(self, add: Collection[str], remove: Collection[str]) -> None:
        """A gate closes even if storage fails, and opens only once it is stored."""

        async def step() -> None:
            record = self._writer.record
            changed = sorted(set(record.host_states).difference(remove).union(add))
            record.host_states = [state for state in record.host_states if state in changed]
            try:
                await self._writer.save(dataclasses.replace(record, host_states=changed))
            except StorageError:
                await self._writer.save_or_retry()
                raise

        await self._mailbox.post(step)
