"""A guide in the strict form that MCP's skills extension demands."""

import hashlib
import json
import logging
import re
from typing import Any

from mcp.extensions.skills.catalog import SkillCatalog, SkillDefinition
from mcp.extensions.skills.types import MAX_RESOURCES_PER_SKILL, MAX_TOTAL_SIZE, is_skill_name

from fumehood_skills import Skill, SkillNotFoundError

logger = logging.getLogger("fumehood.mcp")


def standard_name(guide: Skill) -> str:
    """Its own name if the standard allows it. Otherwise a hash keeps look-alikes apart."""
    if is_skill_name(guide.name):
        return guide.name
    words = re.findall(r"[a-z0-9]+", guide.name.lower()[:55])
    return "-".join([*words, hashlib.sha256(guide.name.encode(errors="replace")).hexdigest()[:8]])


def standard_form(guide: Skill) -> SkillCatalog:
    """Read the guide's files, and write its `SKILL.md` with front matter that every host takes."""
    definition = SkillDefinition(
        name=standard_name(guide),
        description=(guide.description or guide.name)[:1024],
        instructions=guide.content,
        files=_files(guide),
        frontmatter=_front_matter(guide),
    )
    return SkillCatalog(definition)


def _front_matter(guide: Skill) -> dict[str, Any]:
    metadata = {
        str(key): value if isinstance(value, str) else json.dumps(value, default=str)
        for key, value in guide.metadata.items()
    }
    metadata |= {"domain": guide.domain or "", "states": " ".join(guide.states)}
    fields = {
        "license": metadata.pop("license", ""),
        "compatibility": metadata.pop("compatibility", "")[:500],
        "allowed-tools": " ".join(guide.allowed_tools),
        "metadata": {key: value for key, value in metadata.items() if value},
    }
    return {key: value for key, value in fields.items() if value}


def _files(guide: Skill) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = MAX_TOTAL_SIZE - len(guide.content.encode()) - 65_536  # The most front matter can be.
    left_out = []
    for name in guide.files:
        fits = name != "SKILL.md" and "\\" not in name and name.isprintable()
        if fits and len(files) + 1 < MAX_RESOURCES_PER_SKILL:
            try:
                data = guide.read_file(name)
            except SkillNotFoundError as error:
                logger.warning("%s", error.message)
                continue
            if len(data) <= room:
                files[name], room = data, room - len(data)
                continue
        left_out.append(name)
    if left_out:
        logger.warning(
            "%d files of the skill %s, from %r on, are not MCP resources. Keep it to 512 files "
            "and 16 MiB, with plain file names.",
            *(len(left_out), guide.name, left_out[0]),
        )
    return files
