"""Where on the host a tool was written, or registered."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import CodeType
from typing import Any


@dataclass(frozen=True)
class SourceLocation:
    """A line of running code. Its `file` may be a name such as `<stdin>`, or empty for C code."""

    module: str
    file: str = ""
    line: int = 0
    namespace: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "SourceLocation":
        """Find where a function is defined, beneath its decorators."""
        inner = inspect.unwrap(function)
        if inspect.isfunction(inner):
            return cls.at(inner.__code__, inner.__code__.co_firstlineno, inner.__globals__)
        module = inspect.getmodule(function)
        if module is None:
            return cls("")
        return cls(module.__name__, getattr(module, "__file__", None) or "", 0, vars(module))

    @classmethod
    def at(cls, code: CodeType, line: int, namespace: Mapping[str, Any]) -> "SourceLocation":
        file = os.path.abspath(name) if os.path.isfile(name := code.co_filename) else name
        module = namespace.get("__name__") or "__main__"
        if module == "__main__" and (spec := namespace.get("__spec__")):
            module = spec.name  # Run by `python -m`, it may have relative imports.
        return cls(module, file, line, namespace)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or self.module
