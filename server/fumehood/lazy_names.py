"""Imports a package's names on first use, from the statements that it shows to type checkers.

Reading those statements saves keeping a second table of where each name lives.
"""

import ast
import functools
import importlib
import inspect
import sys


def import_name(package: str, name: str) -> object:
    """Carry out the import of `name` that `package` has under `if TYPE_CHECKING:`."""
    return getattr(importlib.import_module(declared_imports(package)[name], package), name)


@functools.cache
def declared_imports(package: str) -> dict[str, str]:
    """Map each name imported under `if TYPE_CHECKING:` to its module, which may be relative."""
    source = ast.parse(inspect.getsource(sys.modules[package]))
    (block,) = (each for each in source.body if isinstance(each, ast.If))
    return {
        alias.name: "." * statement.level + (statement.module or "")
        for statement in block.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }
