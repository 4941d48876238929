"""Makes a `Skill` of one Markdown file."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..text_files import detect_encoding
from . import front_matter
from .front_matter import MalformedError
from .skill import Skill

_MAX_BYTES = 2**20
_STATE = re.compile(r"[^\s,;]+")
# One tool may hold spaces and commas in its brackets: `Bash(git add:*)`.
_TOOL = re.compile(r"(?:\([^()]*\)|[^\s,])+")


def read_skill(
    path: Path, domain: str | None, files: tuple[str, ...], warn: Callable[[str], None]
) -> Skill | None:
    """Read a skill, or return `None`: with a warning, if the file was meant to be one."""
    meant = path.name.lower() == "skill.md"
    try:
        if not path.is_file():
            raise MalformedError("it is not a regular file. Check where it links to")
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        text, guessed = _decode(data)
        meant = meant or front_matter.has_name(text)
        if not meant:
            return None
        if len(data) > _MAX_BYTES:
            raise MalformedError("it is over 1 MiB. Move the detail into files beside a SKILL.md")
        skill = _build(*front_matter.parse(text), path, domain, files)
    except OSError as error:
        warn(f"{path} was left out: {error.strerror}. Make it readable.")
        return None
    except MalformedError as error:
        if meant:
            warn(f"{path} was left out: {error}.")
        return None
    if guessed:
        warn(f"{path} is not UTF-8, and was read as Windows-1252. Save it as UTF-8.")
    if not skill.description:
        warn(f"{path} has no description, so agents will rarely find it. Add `description:`.")
    return skill


def _decode(data: bytes) -> tuple[str, bool]:
    """Return the text with plain newlines, and whether its encoding was a guess."""
    codec = detect_encoding(data, utf_32=True)
    try:
        text, guessed = data.decode(codec, "replace" if len(data) > _MAX_BYTES else "strict"), False
    except UnicodeError:
        text, guessed = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace"), True
    if "\0" in text:
        raise MalformedError("it is not text in a known encoding. Save it as UTF-8")
    return re.sub(r"\r{1,2}\n|\r", "\n", text), guessed


def _build(
    fields: dict[str, Any], content: str, path: Path, domain: str | None, files: tuple[str, ...]
) -> Skill:
    metadata = fields.pop("metadata", None) or {}
    if not isinstance(metadata, dict):
        raise MalformedError(
            "`metadata` is not a mapping. Put indented `key: value` lines under it"
        )
    name = _text(fields.pop("name", None), "name")
    if not name or "\n" in name:
        raise MalformedError("its front matter has no name. Add `name:`, on one line")
    description = _text(fields.pop("description", None), "description")
    own_domain = _text(fields.pop("domain", None) or metadata.get("domain"), "domain")
    states = _words(fields.pop("states", None), "states", _STATE)
    states += _words(metadata.get("states"), "metadata.states", _STATE)
    tools = _words(fields.pop("allowed-tools", None), "allowed-tools", _TOOL)
    return Skill(
        name=name,
        description=description,
        domain=domain or own_domain or None,
        states=states,
        content=content,
        path=path,
        files=files,
        allowed_tools=tools,
        metadata=fields | metadata,
    )


def _text(value: object, key: str) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    raise MalformedError(f"`{key}` is not text. Put its value in quotes")


def _words(value: object, key: str, word: re.Pattern[str]) -> tuple[str, ...]:
    """Read a YAML list, or one string of items between spaces or commas."""
    items: list[Any] = value if isinstance(value, list) else [value]
    if not all(item is None or isinstance(item, str) for item in items):
        raise MalformedError(f"`{key}` is not a list of names. Write it as `[first, second]`")
    return tuple(found for item in items for found in word.findall(item or ""))
