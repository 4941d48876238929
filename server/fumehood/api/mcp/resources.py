"""Guides and their files, as MCP resources and through the skills extension."""

import asyncio
import base64
import logging
from collections.abc import Mapping, Sequence
from typing import TypeVar
from urllib.parse import unquote

from mcp.extensions.skills import types as wire
from mcp.extensions.skills.catalog import SkillCatalog
from mcp.extensions.skills.server import Skills
from mcp.shared.exceptions import MCPError
from mcp.types import (
    INVALID_PARAMS,
    BlobResourceContents,
    ListResourcesResult,
    PaginatedRequestParams,
    ReadResourceRequestParams,
    ReadResourceResult,
    Resource,
    TextResourceContents,
)
from pydantic import BaseModel

from fumehood_skills import Skill

from .guide_format import standard_form, standard_name

_PAGE_BYTES = 200_000
"""Well under the 1 MiB event that the Python client fails on."""

logger = logging.getLogger("fumehood.mcp")

T = TypeVar("T")
Item = TypeVar("Item", bound=BaseModel)


class _Snapshot:
    """Every file as it was read once, so that the digests in a listing stay true."""

    def __init__(self, guides: Sequence[Skill]) -> None:
        self.skills: dict[str, wire.Skill] = {}
        self.resources: dict[str, Resource] = {}
        self.contents: dict[str, str | bytes] = {}
        self.folders: dict[str, Sequence[Resource]] = {}
        for guide in guides:
            try:
                self._add(f"skill://{standard_name(guide)}/SKILL.md", standard_form(guide))
            except ValueError as error:
                logger.warning("The skill %s is no MCP resource until fixed: %s", guide.name, error)

    def _add(self, uri: str, catalog: SkillCatalog) -> None:
        self.skills[uri] = catalog.skills[uri]
        self.resources.update(catalog.resources)
        self.folders.update(catalog.directories)
        for each in catalog.resources:
            self.contents[each] = catalog.files[unquote(each.removeprefix("skill://"))]


class GuideResources:
    """The request handlers. Nothing is read until a client first asks."""

    def __init__(self, guides: Sequence[Skill]) -> None:
        self._guides = guides
        self._taken: _Snapshot | None = None
        self._taking = asyncio.Lock()
        self.extension = Skills(
            list_skills=self._list_skills, get_skill=self._get_skill, read_directory=self._folder
        )

    async def list_resources(
        self, context: object, params: PaginatedRequestParams | None
    ) -> ListResourcesResult:
        page, cursor = _page([*(await self._snapshot()).resources.values()], params)
        return ListResourcesResult(resources=page, next_cursor=cursor)

    async def read_resource(
        self, context: object, params: ReadResourceRequestParams
    ) -> ReadResourceResult:
        snapshot, uri = await self._snapshot(), params.uri
        mime_type = _find(snapshot.resources, uri, "resource").mime_type
        data = snapshot.contents[uri]
        if isinstance(data, str):
            text = TextResourceContents(uri=uri, mime_type=mime_type, text=data)
            return ReadResourceResult(contents=[text])
        encoded = base64.b64encode(data).decode()
        blob = BlobResourceContents(uri=uri, mime_type=mime_type, blob=encoded)
        return ReadResourceResult(contents=[blob])

    async def _list_skills(
        self, context: object, params: wire.ListSkillsRequestParams
    ) -> wire.ListSkillsResult:
        page, cursor = _page([*(await self._snapshot()).skills.values()], params)
        return wire.ListSkillsResult(skills=page, next_cursor=cursor)

    async def _get_skill(
        self, context: object, params: wire.GetSkillRequestParams
    ) -> wire.GetSkillResult:
        skills = (await self._snapshot()).skills
        return wire.GetSkillResult(skill=_find(skills, params.uri, "skill"))

    async def _folder(
        self, context: object, params: wire.ReadResourceDirectoryRequestParams
    ) -> wire.ReadResourceDirectoryResult:
        page, cursor = _page(_find((await self._snapshot()).folders, params.uri, "folder"), params)
        return wire.ReadResourceDirectoryResult(resources=page, next_cursor=cursor)

    async def _snapshot(self) -> _Snapshot:
        async with self._taking:
            if self._taken is None:
                self._taken = await asyncio.to_thread(_Snapshot, self._guides)
            return self._taken


def _find(items: Mapping[str, T], uri: str, kind: str) -> T:
    if uri not in items:
        message = f"There is no {kind} {uri!r:.200}. List the resources for their URIs."
        raise MCPError(code=INVALID_PARAMS, message=message, data={"uri": uri})
    return items[uri]


def _page(
    items: Sequence[Item], params: PaginatedRequestParams | None
) -> tuple[list[Item], str | None]:
    """Return the items from the cursor on that fit a page, and the next page's cursor."""
    cursor = (params.cursor if params else None) or "0"
    if not (cursor.isdecimal() and len(cursor) < 10 and int(cursor) <= len(items)):
        message = "The cursor is not one of this listing's. List again without it."
        raise MCPError(code=INVALID_PARAMS, message=message)
    start = end = int(cursor)
    room = _PAGE_BYTES
    while end < len(items) and room > 0:
        room -= len(items[end].model_dump_json(exclude_none=True).encode())
        end += 1
    return [*items[start:end]], str(end) if end < len(items) else None
