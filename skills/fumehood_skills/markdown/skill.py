"""A Markdown guide to a workflow."""

import difflib
import os
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import SkillNotFoundError
from .standard import violations

_FILES_IN_MESSAGE = 20


@dataclass(frozen=True)
class Skill:
    """A guide: Markdown that an agent reads, with the files that come with it.

    Attributes:
        states: The workflow states that the guide is about.
        content: The Markdown, without its front matter.
        path: The Markdown file, if there is one.
        files: The files that come with it, as POSIX paths from the folder of `path`.
        allowed_tools: The front matter's `allowed-tools`, as advice to the agent's client.
        metadata: The front matter's `metadata`, and any keys of the author's own.
    """

    name: str
    description: str
    domain: str | None = None
    states: Collection[str] = ()
    content: str = field(default="", repr=False)
    path: Path | None = None
    _: KW_ONLY
    files: tuple[str, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        states = [self.states] if isinstance(self.states, str) else self.states
        ordered = sorted(states) if isinstance(states, set | frozenset) else dict.fromkeys(states)
        object.__setattr__(self, "states", tuple(ordered))
        if self.path is not None:
            object.__setattr__(self, "path", Path(self.path))

    def standard_faults(self) -> list[str]:
        """Say where it departs from the Agent Skills standard. Other clients may refuse those."""
        return list(violations(self.name, self.description, self.metadata, self.path))

    def read_file(self, name: str) -> bytes:
        """Read one of `files`, or raise `SkillNotFoundError`."""
        wanted = PurePosixPath(name).as_posix()
        if self.path is None or wanted not in self.files:
            near = difflib.get_close_matches(wanted[:200], self.files)
            offered = ", ".join(near or self.files[:_FILES_IN_MESSAGE])
            advice = f"Try one of: {offered}." if offered else "It comes with no files."
            raise SkillNotFoundError(
                f"The skill {self.name} has no file {name[:200]!r}. {advice}", near=near
            )
        folder = self.path.parent
        try:
            # Checked again, because a link may have taken the file's place since it was listed.
            if belongs_to(folder, folder / wanted):
                return (folder / wanted).read_bytes()
            cause = "it is no longer a file in the skill's folder"
        except OSError as error:
            cause = error.strerror or "unreadable"
        raise SkillNotFoundError(
            f"The file {wanted} of the skill {self.name} cannot be read ({cause}). "
            "Ask the operator to restore it."
        )


def belongs_to(folder: Path, file: Path) -> bool:
    """Whether it is a regular file inside the folder, and not a hidden one such as `.env`."""
    root, target = Path(os.path.realpath(folder)), Path(os.path.realpath(file))
    if not (target.is_relative_to(root) and os.path.isfile(target)):
        return False
    parts = (*file.relative_to(folder).parts, *target.relative_to(root).parts)
    return not any(part.startswith(".") for part in parts)
