"""One module of a pack, as it is on disk now."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from fumehood_skills.errors import ConfigError

from ...models.source_location import SourceLocation
from .names import compile_module
from .statements import Import, Statement, split


@dataclass(eq=False)
class Module:
    """A source file, a package's folder, or a notebook's `cell`, under its name in the sandbox.

    `top` is the file or folder of its top-level module. `siblings` is the folder of a single-file
    pack, whose other modules it may import. `is_main` says that the host ran it as `__main__`.
    """

    name: str
    path: Path | None = None
    top: Path | None = None
    parent: "Module | None" = None
    siblings: Path | None = None
    cell: tuple[SourceLocation, str] | None = None
    is_script: bool = False
    is_main: bool = False

    @cached_property
    def is_package(self) -> bool:
        return self.path is not None and self.path.is_dir()

    @property
    def package(self) -> str:
        """Where its relative imports start."""
        return self.name if self.is_package else self.name.rpartition(".")[0]

    @property
    def file(self) -> Path | None:
        return self.path / "__init__.py" if self.path and self.is_package else self.path

    @property
    def shipped_path(self) -> str:
        return self.name.replace(".", "/") + ("/__init__.py" if self.is_package else ".py")

    @cached_property
    def source(self) -> bytes:
        if self.cell:
            return self.cell[1].encode()
        if self.file is None or (self.is_package and not self.file.exists()):
            return b""
        try:
            return self.file.read_bytes()
        except OSError as error:
            raise ConfigError(
                f"Cannot read {self.file} to send it to the sandbox: {error.strerror}. "
                "Make it readable by the server's user."
            ) from error

    @cached_property
    def statements(self) -> list[Statement]:
        """The top-level statements, but for an `if __name__ == "__main__"` block."""
        return [statement for statement in self._parsed if not statement.is_main_block]

    @property
    def run_on_host(self) -> list[Statement]:
        """The top-level statements that the host ran."""
        return self._parsed if self.is_main else self.statements

    @cached_property
    def read_by_functions(self) -> set[str]:
        return {name for statement in self._parsed for name in statement.names.reads_later}

    @cached_property
    def bound_by_functions(self) -> set[str]:
        nodes = (node for statement in self._parsed for node in statement.nodes)
        return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}

    @cached_property
    def imports_host(self) -> bool:
        return any(statement.imports_host for statement in self._parsed)

    @cached_property
    def star_imports(self) -> list[tuple[Statement, Import]]:
        return [(s, each) for s in self.statements for each in s.imports if each.name == "*"]

    def binders(self, name: str) -> list[Statement]:
        """Return the statements that give the global `name` a value."""
        return self.bound.get(name, [])

    @cached_property
    def bound(self) -> dict[str, list[Statement]]:
        bound = defaultdict(list)
        for statement in self.statements:
            for name in statement.names.binds:
                bound[name].append(statement)
        return dict(bound)

    def only_main_binds(self, name: str) -> bool:
        return name not in self.bound and any(name in s.names.binds for s in self._parsed)

    def excerpt(self, kept: Iterable[Statement]) -> bytes:
        """Write the `kept` statements alone, each on the line it has in the file."""
        kept = set(kept)
        if not kept:
            return b""
        pieces: list[str] = []
        line = 1
        for statement in self.statements:
            if statement in kept or any(i.module == "__future__" for i in statement.imports):
                gap = max(statement.line - line, 0)
                pieces += ["\n" * gap or ("; " if pieces else ""), statement.text]
                line += gap + statement.text.count("\n")
        return "".join([*pieces, "\n"]).encode()

    @cached_property
    def _parsed(self) -> list[Statement]:
        try:
            text = decode_source(self.source)
            compile_module(text, str(self))
            return split(ast.parse(text), text, self.package)
        except (SyntaxError, ValueError) as error:
            raise ConfigError(
                f"{self} is not valid Python: {error}. Correct it and start again."
            ) from error

    def __str__(self) -> str:
        return self.cell[0].file if self.cell else str(self.file)
