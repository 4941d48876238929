"""The tools that look things up in the catalogue. Their docstrings are what a model reads."""

import asyncio
import base64
from typing import Any

from ...access.actions import Action
from ...access.caller import is_enabled
from ...errors import InvalidRequestError
from ...models import ToolDefinition
from ...packs.catalogue import Entry
from .call import Call
from .names import function_names
from .pictures import UnfitPictureError, looks_like_picture, read_picture
from .reply import Reply
from .text import MAX_TEXT_BYTES, cut, listed, pages, share

_MAX_GUIDE_BYTES = 64_000
"""Prose takes about four bytes a token."""


async def search(call: Call, query: str) -> Reply:
    """Find tools (functions to call in code), with their signatures and docs, and skills (guides).

    Args:
        query: What you want to do, or a name. Empty lists the first few.
    """
    catalogue = call.server.catalogue
    if not (hits := catalogue.search(query)):
        names = [each.name for each in catalogue.search("", 200)]
        if not names:
            runs_code = is_enabled(call.server, "code_execute")
            advice = f"Use execute_{call.name}_code." if runs_code else "Tell the operator."
            return Reply(f"This server has no tools or skills. {advice}")
        return Reply(f"Nothing matches. Try other words, or a name: {listed(names, 1000)}.")
    texts = [_describe_hit(call, hit) for hit in hits]
    return Reply("\n\n".join(share(texts, MAX_TEXT_BYTES, "help(name) in a cell shows it all")))


async def load(call: Call, name: str, file: str | None = None, page: int = 1) -> Reply:
    """Read a skill: a guide to a workflow on this server.

    Args:
        file: One of the files that the skill lists, to read instead.
    """
    guide = call.server.catalogue.guide(name)
    if not file:
        parts = [_page(guide.content.strip() or guide.description, _MAX_GUIDE_BYTES, page)]
        if guide.files:
            parts.append(f"Files, to load with file=: {listed(guide.files, 4000)}")
            if is_enabled(call.server, "code_execute"):
                parts.append(
                    f"In the sandbox they are in {call.server.catalogue.guide_folder(guide)}. "
                    f"Run its scripts from there, with execute_{call.name}_code."
                )
        return Reply("\n\n".join(parts))
    data = await asyncio.to_thread(guide.read_file, file)
    if looks_like_picture(encoded := base64.b64encode(data).decode()):
        try:
            return Reply(file, [read_picture(encoded)])
        except UnfitPictureError:
            return Reply(f"{file} is too large or damaged to show. Go on without it.", failed=True)
    if b"\0" in data:
        return Reply(f"{file} is not text or a picture. Go on without it.", failed=True)
    limit = _MAX_GUIDE_BYTES if file.endswith(".md") else MAX_TEXT_BYTES
    return Reply(_page(data.decode(errors="replace"), limit, page))


async def plan(call: Call, goal: str, session_id: str | None = None) -> Reply:
    """Get the shortest order of calls that reaches a goal, from the states that a session holds.

    Args:
        goal: The name of a tool or a state.
    """
    session = await call.session_if_any(session_id, Action.SEE_SESSIONS)
    catalogue = call.server.catalogue
    found = catalogue.workflow.plan(goal, session.states if session else ())
    if not found.steps:
        return Reply(f"The session holds {found.goal} already.")
    start = "" if session else " from a new session"
    lines = [f"To reach {found.goal}{start}, call these in order:"]
    for number, step in enumerate(found.steps, 1):
        if step in catalogue.registry:
            lines.append(f"{number}. {step}{catalogue.registry.get(step).signature}")
        else:
            lines.append(f"{number}. the MCP tool {function_names(call.server).get(step, step)}")
    if any(step in catalogue.registry for step in found.steps):
        lines.append(f"Functions are called in execute_{call.name}_code. One cell can do them all.")
    if found.held:
        lines.append(f"states: {listed(found.held, 1500)}")
    return Reply(cut("\n".join(lines), MAX_TEXT_BYTES, "plan for a nearer goal"))


def _page(text: str, limit: int, number: int) -> str:
    parts = pages(text, limit)
    if not 1 <= number <= len(parts):
        raise InvalidRequestError(f"There is no page {number}. Pass one from 1 to {len(parts)}.")
    if len(parts) == 1:
        return parts[0]
    more = f"; load page={number + 1} for more" if number < len(parts) else ""
    return f"{parts[int(number) - 1]}\n[page {number} of {len(parts)}{more}]"


def _describe_hit(call: Call, hit: Entry) -> str:
    catalogue = call.server.catalogue
    if hit.kind == "tool":
        return _describe_tool(catalogue.registry.get(hit.name))
    if hit.kind == "function":
        name = function_names(call.server)[hit.name]
        return f"function {name} (an MCP tool of its own)\n{hit.description}"
    lines = [f"skill {hit.name} (read it with load_{call.name}_skill)", hit.description]
    if states := [*catalogue.guide(hit.name).states]:
        lines.append(f"states: {listed(states, 500)}")
    return "\n".join(lines)


def _describe_tool(tool: ToolDefinition) -> str:
    lines = [f"tool {tool.name}{tool.signature}", tool.description]
    parameters = (tool.parameters_schema or {}).get("properties", {})
    lines += [f"  {name}: {text}" for name, each in parameters.items() if (text := _doc(each))]
    if returns := _doc(tool.returns_schema):
        lines.append(f"returns: {returns}")
    for role in ("requires", "produces", "invalidates"):
        if states := sorted(getattr(tool.state_transition, role)):
            lines.append(f"{role}: {', '.join(states)}")
    return "\n".join(filter(None, lines))


def _doc(schema: Any) -> str:
    return " ".join(str(schema.get("description", "")).split()) if isinstance(schema, dict) else ""
