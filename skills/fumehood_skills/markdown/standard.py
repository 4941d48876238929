"""Checks a guide against the Agent Skills standard. Discovery accepts more than this does."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")


def violations(
    name: str, description: str, metadata: Mapping[str, Any], path: Path | None
) -> Iterator[str]:
    """Yield a sentence for each rule of the standard that a guide breaks."""
    normal = unicodedata.normalize("NFKC", name)
    if not (len(normal) <= 64 and _NAME.fullmatch(normal) and normal == normal.lower()):
        yield "`name` must be 1 to 64 lowercase letters and digits, with single hyphens between."
    if not 1 <= len(description) <= 1024:
        yield f"`description` must be 1 to 1,024 characters, not {len(description):,}."
    compatibility = metadata.get("compatibility")
    if compatibility is not None and not (
        isinstance(compatibility, str) and 1 <= len(compatibility) <= 500
    ):
        yield "`compatibility` must be text of 1 to 500 characters."
    if path is None:
        return
    if path.name != "SKILL.md" or unicodedata.normalize("NFKC", path.parent.name) != normal:
        yield f"The file must be {name}/SKILL.md."
