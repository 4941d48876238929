"""The MCP tools of one server."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from mcp.types import Tool, ToolAnnotations

from fumehood_skills import SkillDefinition, SkillValidationError
from fumehood_skills.definition.schema import describe
from fumehood_skills.definition.validation import ParameterValidator

from ...access.actions import Action
from ...access.caller import Need, is_offered
from ...errors import ToolNotFoundError
from ...server import CodeExecutionServer
from ...suggestions import near_names, suggest
from . import cells, files, instructions, lookup
from .call import Call
from .functions import FunctionTool
from .names import function_names, own_name
from .reply import Reply

Handler = Callable[..., Awaitable[Reply]]

_HANDLERS: dict[Handler, Action] = {
    cells.execute: Action.RUN_CODE,
    cells.wait: Action.RUN_CODE,
    lookup.search: Action.BROWSE,
    lookup.load: Action.BROWSE,
    lookup.plan: Action.BROWSE,
    files.read: Action.READ_FILES,
    files.write: Action.WRITE_FILES,
    cells.close: Action.CLOSE_SESSION,
}
"""Each with what it needs, whatever its arguments."""
_READ_ONLY = (lookup.search, lookup.load, lookup.plan, files.read)


def needs_by_tool(server: CodeExecutionServer) -> dict[str, Need]:
    """What each MCP tool needs of its caller."""
    own = {own_name(server, each.__name__): action for each, action in _HANDLERS.items()}
    return {**own, **{name: skill for skill, name in function_names(server).items()}}


class ToolList:
    def __init__(self, server: CodeExecutionServer) -> None:
        self._server = server
        tools: list[_OwnTool | FunctionTool] = [
            _OwnTool(server, each)
            for each, action in _HANDLERS.items()
            if is_offered(server, action)
        ]
        for skill, name in function_names(server).items():
            tools.append(FunctionTool(name, server.catalogue.functions.resolve(skill).definition))
        self._tools = {tool.listing.name: tool for tool in tools}
        self.listings = [tool.listing for tool in tools]

    def schema(self, name: str) -> dict[str, Any] | None:
        return self._tools[name].listing.input_schema if name in self._tools else None

    async def run(self, call: Call, name: str, arguments: dict[str, Any]) -> Reply:
        if tool := self._tools.get(name):
            return await tool.run(call, arguments)
        for handler, action in _HANDLERS.items():
            if name == own_name(self._server, handler.__name__):
                await call.caller.require(action)  # Says that it is turned off.
        if name in self._server.catalogue.registry:
            await call.caller.require(Action.RUN_CODE)
            advice = f"Call {name}(...) in the code of {own_name(self._server, 'execute')}."
        else:
            advice = suggest(near_names(name, self._tools), "List the tools for their names.")
        raise ToolNotFoundError(f"There is no MCP tool named {name!r:.100}. {advice}")


class _OwnTool:
    """One of the tools that every server has, described by its handler's hints and docstring."""

    def __init__(self, server: CodeExecutionServer, handler: Handler) -> None:
        self._handler = handler
        name = own_name(server, handler.__name__)
        described = describe(functools.partial(handler, None))
        schema = described.parameters_schema
        schema = {**schema, "properties": {k: _plain(v) for k, v in schema["properties"].items()}}
        text = described.description.format(
            name=server.config.name, sandbox=instructions.for_execute_tool(server)
        )
        self._validator = ParameterValidator(SkillDefinition(name, text, schema))
        self.listing = Tool(name=name, description=text, input_schema=schema)
        if handler in _READ_ONLY:
            self.listing.annotations = ToolAnnotations(read_only_hint=True)

    async def run(self, call: Call, arguments: dict[str, Any]) -> Reply:
        # Some models must fill in every parameter, and send null for those that they do not want.
        given = {name: value for name, value in arguments.items() if value is not None}
        if faults := self._validator.faults(given):
            raise SkillValidationError.of(self.listing.name, faults)
        return await self._handler(call, **given)


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Write `X | None` as X. It is shorter, and some providers refuse `anyOf`."""
    if "anyOf" not in schema:
        return schema
    rest = {key: value for key, value in schema.items() if key not in ("anyOf", "default")}
    return {**schema["anyOf"][0], **rest}
