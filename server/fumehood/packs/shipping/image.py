"""Decides whether a module is the pack's own, or a library that the sandbox's image has."""

import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name


class SandboxImage:
    """What the sandbox is expected to have, judged from what is installed on the host."""

    def __init__(self, requirements: Iterable[str]) -> None:
        self._required = {_project(requirement) for requirement in requirements}
        self._installed = cache(_installed)

    def provides(self, top: str, folder: Path, pack: str) -> bool:
        """Say whether the top-level module `top`, found in `folder`, is the image's.

        `pack` is the top-level module that registered the tool, or that imports `top`.
        """
        if _project(top) in self._required:
            return True
        owners = self._installed(folder).get(top, [])
        if any(_project(owner.name) in self._required for owner in owners):
            return True
        if top == pack:
            return False
        if not owners:
            return folder.name in ("site-packages", "dist-packages")
        ours = self._installed(folder).get(pack, [])
        return not any(owner in ours or _is_pack(owner) for owner in owners)


def _installed(folder: Path) -> dict[str, list[metadata.Distribution]]:
    """Map the top-level modules in a folder to the distributions that put them there."""
    owners: dict[str, list[metadata.Distribution]] = {}
    for distribution in metadata.distributions(path=[str(folder)]):
        record = distribution.read_text("RECORD") or ""
        for top in set(re.findall(r"^(\w+)[/.]", record, re.MULTILINE)):
            owners.setdefault(top, []).append(distribution)
    return owners


def _is_pack(distribution: metadata.Distribution) -> bool:
    projects = map(_project, [distribution.name, *(distribution.requires or ())])
    return "fumehood" in projects or "fumehood.packs" in distribution.entry_points.groups


def _project(requirement: str) -> str:
    """Return the normalised project name that a requirement such as `RDKit>=2025` starts with."""
    return canonicalize_name(re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0])
