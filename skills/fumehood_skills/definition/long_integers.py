"""Finds the integers that are too long to travel as JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

MAX_DIGITS = 4300
"""Past this, Python refuses to write an integer as text, or to read one."""
TOO_LONG = f"an integer of more than {MAX_DIGITS:,} digits, which cannot travel as JSON"

_HIGH = 10**MAX_DIGITS
_LOW = -_HIGH
_CONTAINERS = (dict, list, tuple)

Path = tuple[str | int, ...]


def long_integers(data: object) -> Iterator[Path]:
    """Yield the path to each one. For a key, that is the path to its mapping."""
    pending: list[tuple[Path, Any]] = [((), [data])]
    seen = set()  # A caller's own data may hold itself.
    while pending:
        path, container = pending.pop()
        items: Iterable[tuple[Any, Any]]
        items = container.items() if isinstance(container, dict) else enumerate(container)
        for key, item in items:
            if isinstance(key, int) and not _LOW < key < _HIGH:
                yield path[1:]
            elif isinstance(item, int):
                if not _LOW < item < _HIGH:
                    yield (*path, key)[1:]
            elif isinstance(item, _CONTAINERS) and id(item) not in seen:
                seen.add(id(item))
                pending.append(((*path, key), item))
