"""What every reader makes: molecules with named fields, and the rows that were rejected."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._smiles import read_smiles
from . import _limits

_NAME_HEADINGS = [
    re.compile(r"name"),
    re.compile(r"(compound|cmpd|cpd|molecule|mol|chemical|drug|pref|preferred)name|title"),
    re.compile(r"(compound|cmpd|cpd|molecule|mol|catalog|zinc)?(chembl)?id|identifier|cid"),
    re.compile(r"compound|molecule|drug"),
]


class Row(NamedTuple):
    """A row of a table that is not empty. One that could not be split has a `fault`."""

    line: int
    cells: list[Any]
    fault: str = ""


@dataclass
class Findings:
    """What reading a file gave: its molecules, its rejected rows, and any warnings."""

    molecules: list[dict[str, Any]] = field(default_factory=list)
    rejected: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    smiles_column: str | None = None


def squash(heading: object) -> str:
    """Reduce a heading to what stays the same however it is typed."""
    return re.sub(r"[\W_]+", "", str(heading).casefold())


def distinct(headings: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Number the headings that repeat, so that no field overwrites another."""
    counts = dict.fromkeys(reserved, 1)
    keys = []
    for heading in headings:
        key = heading
        while key in counts:
            counts[heading] += 1
            key = f"{heading}_{counts[heading]}"
        counts[key] = 1
        keys.append(key)
    return keys


def name_position(headings: list[str]) -> int | None:
    """Find the heading that most likely stands over the molecules' names."""
    if "name" in headings:
        return headings.index("name")
    squashed = [squash(heading) for heading in headings]
    for pattern in _NAME_HEADINGS:
        for position, heading in enumerate(squashed):
            if pattern.fullmatch(heading):
                return position
    return None


def smiles_fault(cell: object) -> str:
    """Say why a cell is not a structure, or nothing if it is one."""
    if isinstance(cell, str) and len(cell) > _limits.SMILES_LENGTH:
        return f"The SMILES has more than {_limits.SMILES_LENGTH:,} characters. Check the row."
    try:
        read_smiles(cell)
    except ValueError as error:
        return str(error)
    return ""


def is_structure(cell: object) -> bool:
    return isinstance(cell, str) and bool(cell) and not smiles_fault(cell)
