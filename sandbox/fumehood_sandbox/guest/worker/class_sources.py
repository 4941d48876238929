"""Makes `inspect.getsource` find the classes that cells define at their top level.

A class, unlike a function, does not know its file. So each `class` statement is matched with the
class that its name is bound to once the cell has run.
"""

from __future__ import annotations

import sys
from _weakref import ref
from types import CodeType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CO_OPTIMIZED = 0x1
"""Set for the body of a function, and not for that of a class."""

_statements: list[CodeType] = []
"""The class bodies of the latest cell."""
_locations: dict[int, tuple[ref[type], str, int]] = {}
"""The file and line of each class, by its id, since a metaclass may make it unhashable."""


def begin_cell() -> None:
    _match_statements()
    _statements.clear()


def remember(code: CodeType) -> None:
    for each in code.co_consts:
        if isinstance(each, CodeType) and not each.co_flags & _CO_OPTIMIZED:
            _statements.append(each)


def patch_inspect(inspect: Any) -> None:
    original = inspect.findsource

    def findsource(object: Any) -> Any:
        _match_statements()
        if id(object) in _locations and object.__module__ == "__main__":
            _, file, line = _locations[id(object)]
            if lines := inspect.linecache.getlines(file):
                return lines, line - 1
        return original(object)

    inspect.findsource = findsource


def _match_statements() -> None:
    for body in reversed(_statements):
        value = getattr(sys.modules.get("__main__"), body.co_name, None)
        # A class that is known already is an earlier one, which this statement has not replaced.
        if issubclass(type(value), type) and id(value) not in _locations:
            _add(value, body)


def _add(value: Any, body: CodeType) -> None:
    key = id(value)
    _locations[key] = (
        ref(value, lambda _: _locations.pop(key)),
        body.co_filename,
        body.co_firstlineno,
    )
