"""A function skill as an MCP tool."""

import json
from typing import Any

from mcp.types import Tool

from fumehood_skills import SkillConfirmationRequiredError, SkillDefinition, SkillResult

from ...access.actions import Action
from ...errors import InvalidRequestError
from ..confirmations import Intent
from .call import Call
from .reply import Reply
from .text import MAX_TEXT_BYTES, cut


class FunctionTool:
    """It also takes `session_id`, unless the skill has a parameter of that name."""

    def __init__(self, name: str, definition: SkillDefinition) -> None:
        self._definition = definition
        schema = {**definition.parameters_schema, "type": "object"}
        properties = schema.get("properties", {})
        self._takes_session = "session_id" not in properties
        schema["properties"] = {**properties}
        schema["properties"].setdefault("session_id", {"type": "string"})
        text = definition.description
        if definition.requires_confirmation:
            text += "\n\nThe user is asked to confirm each call."
        self.listing = Tool(name=name, description=text, input_schema=schema)

    async def run(self, call: Call, arguments: dict[str, Any]) -> Reply:
        params = dict(arguments)
        session_id = params.pop("session_id", None) if self._takes_session else None
        if not isinstance(session_id, str | None):
            raise InvalidRequestError("session_id must be text. Copy it from an earlier result.")
        await self._find_session(call, session_id, params)
        output = (await self._call(call, params)).output
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        return Reply(cut(text or '""', MAX_TEXT_BYTES, "ask for less at once"))

    async def _find_session(self, call: Call, id: str | None, params: dict[str, Any]) -> None:
        """States live in a session, so a skill that has any gets one."""
        skill = self._definition
        if await call.session_if_any(id, Action.CALL_FUNCTION) or not (
            skill.requires or skill.produces or skill.invalidates
        ):
            return
        if earlier := call.elicitation.started_session_id:
            await call.session_if_any(earlier, Action.CALL_FUNCTION)
            call.started_session = True
            return
        # Before a sandbox is started for nothing.
        await call.caller.require(skill.name)
        call.server.catalogue.functions.resolve(skill.name).validate(params)
        await call.session(None, Action.CALL_FUNCTION)

    async def _call(self, call: Call, params: dict[str, Any]) -> SkillResult:
        skill, caller = self._definition, call.caller
        try:
            return await caller.call_function(skill.name, params, call.session_id)
        except SkillConfirmationRequiredError:
            if not skill.requires_confirmation:  # It came from a step, and earlier ones have run.
                raise
        intent = Intent(caller.user_id, skill.name, params, call.session_id)
        await call.elicitation.confirm(
            intent, skill.description, started_session=call.started_session
        )
        return await caller.call_function(skill.name, params, call.session_id, confirmed=True)
