"""Adds to a sandbox's result what only the host knows."""

from collections.abc import Collection

from fumehood_sandbox import ExecutionResult

from . import losses
from .record_writer import RecordWriter

_MAX_NOTICES = 5


class ResultCompleter:
    """Tells each result what has happened to its session, once."""

    def __init__(
        self, writer: RecordWriter, tool_states: Collection[str], pack_digest: str
    ) -> None:
        self._writer = writer
        self._known_states = tool_states
        self._pack_digest = pack_digest
        self._pending: list[str] = []
        self._told_of_old_tools = False

    def add(self, notice: str) -> None:
        """Keep a notice for the next result. Of many, the first few and the last are kept."""
        if notice not in self._pending:
            self._pending[_MAX_NOTICES - 1 :] = [notice]

    def complete(self, result: ExecutionResult, sandbox_id: str | None) -> None:
        """Take over the states that the sandbox may vouch for, and add what only the host knows."""
        record = self._writer.record
        if sandbox_id and sandbox_id == record.sandbox_id:
            record.tool_states = sorted(set(result.states).intersection(self._known_states))
            result.notices += self._pending
            self._pending = []
            if record.loss:
                result.variables = "lost"
                result.notices.insert(0, losses.notice(record.loss))
                record.loss = None
            if record.pack_digest != self._pack_digest and not self._told_of_old_tools:
                self._told_of_old_tools = True
                result.notices.append(
                    "The server's tools have changed since this session began, and it keeps the "
                    "earlier ones. A new session has the new ones."
                )
        result.states = record.states
