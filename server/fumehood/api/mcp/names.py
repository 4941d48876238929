"""The names of MCP tools."""

import hashlib

from ...packs.catalogue.catalogue import SANDBOX_SKILLS
from ...server import CodeExecutionServer

_MAX_LENGTH = 60
_OWN = {
    "execute": "code",
    "wait": "execution",
    "search": "tools",
    "load": "skill",
    "plan": "workflow",
    "read": "file",
    "write": "file",
    "close": "session",
}


def own_name(server: CodeExecutionServer, verb: str) -> str:
    return f"{verb}_{server.config.name}_{_OWN[verb]}"


def function_names(server: CodeExecutionServer) -> dict[str, str]:
    """Map each function skill to its MCP name: its own, unless that is too long or taken."""
    own = {own_name(server, verb) for verb in _OWN}
    skills = [each.name for each in server.catalogue.functions.list_skills()]
    taken = own | set(skills)
    names = {}
    for skill in skills:
        name = skill
        if len(name) > _MAX_LENGTH or name in own:
            while name in taken:
                name = f"{skill[: _MAX_LENGTH - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
            taken.add(name)
        if skill not in SANDBOX_SKILLS:
            names[skill] = name
    return names
