"""Converts Python values to JSON-compatible data."""

from __future__ import annotations

import dataclasses
import enum
import math
from collections.abc import Mapping
from typing import Any

from ..common.frames import dumps

MAX_DATA_BYTES = 6 * 1024 * 1024
_MAX_DEPTH = 100
_TOO_LONG = 10**4300
"""A cell can lift Python's own limit on digits, but the JSON's readers still have it."""


def tool_result(value: object) -> object:
    """Convert a tool's return value, or raise `ValueError` if it is too large to send."""
    data = to_jsonable(value)
    if len(dumps(data)) > MAX_DATA_BYTES:
        raise ValueError(
            f"The result is over {MAX_DATA_BYTES >> 20} MiB as JSON. "
            "Call the tool from a cell, and write what you need to a file."
        )
    return data


def to_jsonable(value: Any, depth: int = 0) -> object:
    """NaN and infinity become null, and an object with no data form becomes its repr."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"The value is nested more than {_MAX_DEPTH} deep, or holds itself.")
    depth += 1
    if isinstance(value, enum.Enum):
        return to_jsonable(value.value, depth)
    if isinstance(value, int) and abs(value) >= _TOO_LONG:
        raise ValueError("An integer has over 4,300 digits. Pass it as text, such as hex(n).")
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): to_jsonable(item, depth) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [to_jsonable(item, depth) for item in value]
    if isinstance(value, type):
        return repr(value)
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {name: to_jsonable(getattr(value, name), depth) for name in names}
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return to_jsonable(value.to_dict("records"), depth)
    for method in ("model_dump", "tolist", "isoformat", "__fspath__"):
        if hasattr(value, method):
            return to_jsonable(getattr(value, method)(), depth)
    return repr(value)
