"""A server's tools, guides and function skills, checked against each other."""

import hashlib
import json
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from fumehood_sandbox import Pack, paths
from fumehood_skills import ConfigError, Skill, SkillDefinition, SkillNotFoundError, SkillRegistry

from ...config import ServerConfig
from ...models import StateTransition
from ...suggestions import near_names, suggest
from ..shipping.shipment import ship_tools
from ..tools import ToolRegistry, Workflow
from .search import Entry, SearchIndex

SANDBOX_SKILLS = ("code_execute", "file_read", "file_write")
"""The function skills that only hand their work to the caller's session."""
MAX_GUIDE_BYTES = 64 * 1024 * 1024


class Catalogue:
    """A server's tools, guides and function skills, to look up, search and send to a sandbox.

    Raises:
        ConfigError: They do not fit together. It lists every fault.
    """

    def __init__(
        self, registry: ToolRegistry, guides: Iterable[Skill], functions: SkillRegistry
    ) -> None:
        self.registry = registry
        self.guides = list(guides)
        self.functions = functions
        self.workflow = Workflow(
            [tool.state_transition.step(tool.name) for tool in registry],
            [_step(each) for each in functions.list_skills()],
            self.guides,
        )

    def guide(self, name: str) -> Skill:
        """Return the guide of that name, or raise `SkillNotFoundError`."""
        for guide in self.guides:
            if guide.name == name:
                return guide
        near = near_names(name, [guide.name for guide in self.guides])
        advice = suggest(near, "List or search the server's skills for their names.")
        raise SkillNotFoundError(f"There is no skill named {name!r:.100}. {advice}", near=near)

    def guide_folder(self, guide: Skill) -> str:
        """Where a guide's files are in every sandbox."""
        name = guide.name
        if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
            plain = re.sub(r"[^\w-]+", "-", name, flags=re.ASCII)[:60].strip("-")
            name = f"{plain}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
        return f"{paths.SKILLS}/{name}"

    def search(self, query: str, limit: int = 8) -> list[Entry]:
        """Return the tools, guides and function skills that best match the query."""
        return self._index.search(query, limit)

    def pack(self, config: ServerConfig) -> tuple[Pack, str]:
        """Read what a sandbox needs from the disk. Return it with a digest that edits change."""
        shipment = ship_tools(self.registry, requirements=config.requirements)
        files = {f"{paths.TOOLS}/{path}": data for path, data in shipment.files.items()}
        tools = [
            {**tool, "description": self.registry.get(tool["name"]).description}
            for tool in shipment.tools
        ]
        files |= self._guide_files()
        functions = [
            _step(each) | {"description": each.description, "parameters": each.parameters_schema}
            for each in self.functions.list_skills()
            if each.name not in SANDBOX_SKILLS
        ]
        named = [tools, functions, config.requirements, [*files]]
        digest = hashlib.sha256(json.dumps(named).encode())
        for data in files.values():
            digest.update(hashlib.sha256(data).digest())
        pack = Pack(
            files,
            tools,
            functions,
            config.preload,
            network=bool(config.allow_hosts),
            environment=config.sandbox_environment(),
            data={f"{paths.DATA}/{name}": path for name, path in config.data.items()},
        )
        return pack, digest.hexdigest()

    def _guide_files(self) -> dict[str, bytes]:
        files, size = {}, 0
        for guide in self.guides:
            folder = self.guide_folder(guide)
            files[f"{folder}/SKILL.md"] = guide.content.encode(errors="replace")
            for name in guide.files:
                assert guide.path
                size += (guide.path.parent / name).stat().st_size
                if size > MAX_GUIDE_BYTES:
                    raise ConfigError(
                        f"With {name} of the skill {guide.name}, the skills' files pass "
                        f"{MAX_GUIDE_BYTES >> 20} MiB, and every sandbox holds a copy of them. "
                        "Serve fewer skills, or move large data out of their folders."
                    )
                files[f"{folder}/{name}"] = guide.read_file(name)
        return files

    @cached_property
    def _index(self) -> SearchIndex:
        tools = [Entry("tool", each.name, each.description) for each in self.registry]
        guides = [Entry("skill", each.name, each.description, each.content) for each in self.guides]
        functions = [
            Entry("function", each.name, each.description)
            for each in self.functions.list_skills()
            if each.name not in SANDBOX_SKILLS
        ]
        return SearchIndex([*tools, *guides, *functions])


def _step(function: SkillDefinition) -> dict[str, Any]:
    transition = StateTransition(function.requires, function.produces, function.invalidates)
    return transition.step(function.name)
