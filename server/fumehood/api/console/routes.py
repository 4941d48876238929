"""What the console needs beyond the ordinary REST routes."""

import asyncio
from importlib.metadata import version
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel

from ...access.actions import Action
from ...packs import graph
from ..rest.inputs import User, new_router

router = new_router("/v1/console", "console")


class About(BaseModel):
    """The server, as the console introduces it."""

    name: str
    description: str
    version: str
    backend: str


class Markup(BaseModel):
    """SVG or HTML that the server made, in which all text from elsewhere is escaped."""

    markup: str


@router.get("/server")
async def describe_server(caller: User) -> About:
    """Name the server, its version and its backend."""
    await caller.require(Action.BROWSE)
    config = caller.server.config
    return About(
        name=config.name,
        description=config.description,
        version=version("fumehood"),
        backend=caller.server.backend.name,
    )


@router.get("/graph")
async def draw_graph(caller: User) -> Markup:
    """Draw the calls that require or change a state. With no such call, the markup is empty."""
    steps = [
        step
        for step in (await caller.catalogue()).workflow.steps
        if step["requires"] or step["produces"] or step["invalidates"]
    ]
    return Markup(markup=await asyncio.to_thread(graph.svg, steps) if steps else "")


@router.get("/guides/{name}")
async def render_guide(name: str, caller: User, file: str | None = None) -> Markup:
    """Render a guide or one of its Markdown files, with no raw HTML and no images."""
    from .guides import render  # A server that shows no guide never loads the Markdown parser.

    guide = (await caller.catalogue()).guide(name)

    def read_and_render() -> str:
        text = guide.content if file is None else guide.read_file(file).decode(errors="replace")
        return render(text)

    return Markup(markup=await asyncio.to_thread(read_and_render))


@router.get("/sessions/{id}/cells")
async def list_cell_ids(
    id: str,
    caller: User,
    last: Annotated[int, Query(ge=1, le=1000)] = 20,
    after: str | None = None,
) -> list[str]:
    """List the ids of the `last` executions, oldest first, or only of those `after` one."""
    ids = await (await caller.history(id)).ids(last)
    return ids[ids.index(after) + 1 :] if after is not None and after in ids else ids
