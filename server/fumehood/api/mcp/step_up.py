"""Refuses a call at the HTTP level when its token lacks a scope, so that the client asks for it."""

import contextlib
import json

from starlette.requests import Request
from starlette.types import Receive, Scope

from ...access.caller import Caller, Need
from ...server import CodeExecutionServer
from ..body_replay import replaying
from .tool_list import needs_by_tool


class StepUp:
    def __init__(self, server: CodeExecutionServer) -> None:
        self._needs = needs_by_tool(server)

    async def check(self, caller: Caller, scope: Scope, receive: Receive) -> Receive:
        """Raise if a wider scope would admit the call. Return what gives the body again."""
        if not caller.identity.step_up or scope["method"] != "POST":
            return receive
        body = await Request(scope, receive).body()
        if need := self._need_of(body):
            # Any other refusal is the tool's to tell the model.
            await caller.without_admin().require_scope(need)
        return replaying(body, receive)

    def _need_of(self, body: bytes) -> Need | None:
        with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
            message = json.loads(body)
            if message["method"] == "tools/call":
                return self._needs[message["params"]["name"]]
        return None
