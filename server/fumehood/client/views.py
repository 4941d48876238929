"""What a client knows of a session and an execution without asking the server again."""

from fumehood_sandbox import ExecutionResult

from ..errors import from_code
from ..models import ExecutionInfo, SessionInfo
from .calls import SessionCalls

POLL_SECONDS = 30
"""How long each request of a wait lasts: less than proxies allow a silent answer."""


class SessionView:
    """`limits` and `states` are as of the last answer. `info()` refreshes them."""

    def __init__(self, info: SessionInfo) -> None:
        self.id = info.id
        self.user_id = info.user_id
        self._calls = SessionCalls(info.id)
        self._note_info(info)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def _note_info(self, info: SessionInfo) -> SessionInfo:
        self.backend, self.limits, self.states = info.backend, info.limits, list(info.states)
        return info

    def _note_result(self, result: ExecutionResult) -> ExecutionResult:
        self.states = list(result.states)
        return result


class ExecutionView:
    def __init__(self, session: SessionView, info: ExecutionInfo) -> None:
        self.id = info.id
        self.session_id = info.session_id
        self._session = session
        self._calls = session._calls
        self._result, self._failure = info.result, info.failure

    @property
    def done(self) -> bool:
        """Whether it had an outcome in the last answer. `poll()` asks again."""
        return bool(self._result or self._failure)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def _note_info(self, info: ExecutionInfo) -> ExecutionInfo:
        self._failure = info.failure
        if info.result:
            self._note_result(info.result)
        return info

    def _note_result(self, result: ExecutionResult) -> None:
        if self._result is None:  # Reading an old result again must not turn the states back.
            self._result = self._session._note_result(result)

    def _outcome(self) -> ExecutionResult:
        if self._failure:
            raise from_code(self._failure.code, self._failure.message)
        assert self._result
        return self._result
