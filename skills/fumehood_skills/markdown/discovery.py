"""Finds the Markdown skills under a folder."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

from ..errors import ConfigError, SkillWarning
from .skill import Skill, belongs_to

_NOT_SEARCHED = {
    ".git",
    ".hg",
    ".svn",
    ".tox",
    ".venv",
    "__MACOSX",
    "__pycache__",
    "node_modules",
    ".ipynb_checkpoints",
}
# Issue templates have a `name:` in their front matter too.
_TEMPLATES = {"issue_template", "issue_templates", "pull_request_template"}


def discover_skills(folder: str | os.PathLike[str], domain: str | None = None) -> list[Skill]:
    """Make a `Skill` from each Markdown file with `name:` in its front matter, in path order.

    Everything else beside or below a `SKILL.md` is a file of that skill, as far as the next
    `SKILL.md`. Nothing is imported. A file that cannot be read is left out with a `SkillWarning`.

    Args:
        folder: Where to search.
        domain: The domain of every skill found. Without it, each keeps its front matter's.

    Raises:
        ConfigError: There is no such folder.
    """
    from .reader import read_skill  # Brings in YAML, which only discovery needs.

    root = Path(folder).expanduser().absolute()
    if not root.is_dir():
        raise ConfigError(f"{root} is not a folder. Pass the folder that holds the skills.")
    problems: list[str] = []
    skills = [
        skill
        for path, files in sorted(_find(root, problems.append).items())
        if (skill := read_skill(path, domain, tuple(sorted(files)), problems.append))
    ]
    for problem in problems:
        warnings.warn(problem, SkillWarning, stacklevel=2)
    return skills


def _find(root: Path, warn: Callable[[str], None]) -> dict[Path, list[str]]:
    """Map each Markdown file that may be a skill to the files that would come with it."""
    found: dict[Path, list[str]] = {}
    visited: set[str] = set()
    pending: list[tuple[Path, Path | None]] = [(root, None)]
    while pending:
        folder, owner = pending.pop()
        if (real := os.path.realpath(folder)) in visited:
            continue
        visited.add(real)
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            warn(f"{folder} was not searched: {error.strerror}. Make it readable.")
            continue
        if folder != root and folder / "pyvenv.cfg" in entries:
            continue
        folders = {entry for entry in entries if os.path.isdir(entry)}
        files = [entry for entry in entries if entry not in folders]
        if main := next((file for file in files if file.name.lower() == "skill.md"), None):
            owner, found[main] = main, []
            files.remove(main)
        for file in files:
            if owner is None:
                if _may_be_skill(file):
                    found[file] = []
            elif belongs_to(owner.parent, file):
                found[owner].append(file.relative_to(owner.parent).as_posix())
        # People install a skill by linking to its folder, so links count, but only outside skills.
        pending += [
            (child, owner)
            for child in sorted(folders, reverse=True)
            if child.name not in _NOT_SEARCHED and not (owner and child.is_symlink())
        ]
    return found


def _may_be_skill(file: Path) -> bool:
    return (
        file.suffix.lower() in (".md", ".markdown")
        and _TEMPLATES.isdisjoint((file.parent.name.lower(), file.stem.lower()))
        and os.path.isfile(file)
    )
