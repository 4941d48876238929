"""Keeps each cell's source for tracebacks and `inspect.getsource`.

Importing `linecache` would add a tenth to an idle session's memory, so the entries wait for it.
"""

from __future__ import annotations

import sys
from types import ModuleType

_waiting: dict[str, tuple[int, None, list[str], str]] = {}


def remember(name: str, code: str) -> None:
    lines = [line + "\n" for line in code.replace("\r\n", "\n").split("\n")]
    _waiting[name] = (len(code), None, lines, name)
    if linecache := sys.modules.get("linecache"):
        add_to_linecache(linecache)


def add_to_linecache(linecache: ModuleType) -> None:
    linecache.cache.update(_waiting)
    _waiting.clear()
