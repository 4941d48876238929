"""Asks the user to confirm a call. The answer comes from the client, never from a tool argument."""

import asyncio
import json
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import (
    CallToolRequestParams,
    ElicitRequest,
    ElicitRequestFormParams,
    ElicitResult,
    InputRequiredResult,
)
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from fumehood_skills import SkillError

from ..confirmations import LIFETIME_SECONDS, Confirmations, Intent
from .text import cut, share

_KEY = "confirm"
_YES_OR_NO: dict[str, Any] = {"type": "object", "properties": {}}
_MAX_SHOWN_BYTES = 8000


class InputNeeded(Exception):
    """Ends a call on the stateless revision. The client asks, and makes the call again."""

    def __init__(self, result: InputRequiredResult) -> None:
        super().__init__()
        self.result = result


class Elicitation:
    """The way to the user during one request."""

    def __init__(
        self,
        context: ServerRequestContext[Any, Any],
        request: CallToolRequestParams,
        confirmations: Confirmations,
    ) -> None:
        self._context = context
        self._confirmations = confirmations
        self._answer = (request.input_responses or {}).get(_KEY)
        self._id, _, session_id = (request.request_state or "").partition(":")
        self.started_session_id = session_id or None
        """The session that the first round started. `confirm` checks it with the rest."""

    async def confirm(self, intent: Intent, description: str, *, started_session: bool) -> None:
        """Return only if the user said yes to this intent."""
        question = _question(intent, description)
        capabilities = self._context.session.client_capabilities
        modes = capabilities.elicitation if capabilities else None
        if modes is None or (modes.form is None and modes.url is not None):
            raise _unasked(intent, "this client cannot ask for it (it has no form elicitation)")
        if self._context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
            answer = await self._elicit(intent, question)
        elif self._id and isinstance(self._answer, ElicitResult):
            self._confirmations.redeem(self._id, intent)
            answer = self._answer
        else:
            state = self._confirmations.issue(intent)
            if started_session:
                state += f":{intent.session_id}"
            form = ElicitRequestFormParams(message=question, requested_schema=_YES_OR_NO)
            requests: Any = {_KEY: ElicitRequest(params=form)}
            raise InputNeeded(InputRequiredResult(input_requests=requests, request_state=state))
        if answer.action != "accept":
            raise SkillError(
                f"The user did not confirm {intent.skill}, so it did not run. "
                "Do not call it again unless they ask you to.",
                code="confirmation-declined",
            )

    async def _elicit(self, intent: Intent, question: str) -> ElicitResult:
        context = self._context
        try:
            async with asyncio.timeout(LIFETIME_SECONDS):
                return await context.session.elicit_form(question, _YES_OR_NO, context.request_id)
        except TimeoutError:
            raise _unasked(intent, f"no answer came in {LIFETIME_SECONDS} s") from None
        except (MCPError, ValueError) as error:
            raise _unasked(intent, f"the client failed to ask ({error!s:.200})") from None


def _unasked(intent: Intent, cause: str) -> SkillError:
    return SkillError(
        f"{intent.skill} did not run: it needs the user's confirmation, and {cause}. No argument "
        "can stand in for it. Tell the user, who can confirm in a client that asks, or over REST.",
        code="confirmation-unavailable",
    )


def _question(intent: Intent, description: str) -> str:
    """Each parameter has a line and a share of the room, so that none can hide another."""
    lines = [
        _visible(f"{name} = {json.dumps(value, ensure_ascii=False)}")
        for name, value in intent.params.items()
    ]
    return "\n".join(
        [
            f"Run {intent.skill}? {cut(description, 500)}",
            *share(lines, _MAX_SHOWN_BYTES, "decline unless you know what they are"),
        ]
    )


def _visible(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
