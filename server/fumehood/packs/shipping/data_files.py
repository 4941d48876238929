"""Finds the files of a package that its shipped source names. An agent can read all of them."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from fumehood_skills.errors import ConfigError

from .module import Module
from .names import dotted

MAX_DATA_BYTES = 16 * 2**20

_CODE_SUFFIXES = (".py", ".pyc", ".pyi", ".so", ".pyd")
_JOINS = {"Path", "join", "joinpath", "with_name", "glob", "rglob"}


def named_data_files(sources: Mapping[Module, bytes]) -> dict[str, bytes]:
    """Read the data files that `sources` name, by their paths in the shipment."""
    found: dict[str, Path] = {}
    for module, source in sources.items():
        top = module.top
        if top is None or not (top / "__init__.py").is_file():
            continue
        folders = [each.path for each in sources if each.top == top and each.is_package]
        for pattern, is_path in set(_mentions(ast.parse(source))):
            for folder in filter(None, folders):
                for file in _matches(folder, pattern, is_path):
                    if _may_ship(file, top):
                        name = module.name.partition(".")[0]
                        found[f"{name}/{file.relative_to(top).as_posix()}"] = file
    try:
        _check_size(found)
        return {name: file.read_bytes() for name, file in found.items()}
    except OSError as error:
        raise ConfigError(
            f"Cannot read {error.filename}, which a tool's source names: {error.strerror}. "
            "Make it readable by the server's user."
        ) from error


def _mentions(tree: ast.Module) -> Iterator[tuple[str, bool]]:
    """Yield each string, with `*` for its unknown parts, and whether it is used as a path."""
    constants = {
        node.targets[0].id: node.value.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Name)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    }

    def spell(node: ast.AST) -> str:
        if parts := _path_parts(node):
            return "/".join(map(spell, parts))
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.JoinedStr(values=values):
                return "".join(map(spell, values))
            case ast.Name(id=name):
                return constants.get(name, "*")
        return "*"

    pending: list[tuple[ast.AST, bool]] = [(tree, False)]
    while pending:
        node, is_part = pending.pop()
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        parts = _path_parts(node)
        if not is_part and (parts or isinstance(node, ast.Constant | ast.JoinedStr)):
            text = spell(node)
            # What leads up to the first known part stands for the package's own folder.
            yield re.sub(r"^(\*?/)+", "", text), bool(parts) or "/" in text
        if isinstance(node, ast.JoinedStr):
            parts = list(node.values)
        pending += [(each, True) for each in parts]
        if not parts:
            pending += [(each, False) for each in ast.iter_child_nodes(node)]


def _path_parts(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp(op=ast.Div()):
            return [node.left, node.right]
        case ast.Call(func=ast.Attribute(value=ast.Constant())):
            return []
        case ast.Call(func=ast.Attribute(value=base, attr=method)) if method in _JOINS:
            return [base, *node.args]
        case ast.Call() if dotted(node.func) in _JOINS:
            return node.args
    return []


def _matches(folder: Path, pattern: str, is_path: bool) -> Iterator[Path]:
    """Yield the file that a pattern names, or those in the folder that it names."""
    named, wildcard, _ = pattern.partition("*")
    if wildcard:
        named = named.rpartition("/")[0]
    # A pattern such as "*.json" names neither a file nor a folder, and might match a key.
    if os.path.basename(os.path.normpath(named)) in (".", ".."):
        return
    path = Path(os.path.normpath(folder / named))
    if os.path.isfile(path):
        yield path
    elif is_path and os.path.isdir(path) and not folder.is_relative_to(path):
        ending = pattern.rpartition("*")[2] if wildcard else ""
        for file in path.rglob("*") if path.is_relative_to(folder.parent) else ():
            if file.is_file() and (file.as_posix().endswith(ending) or "." not in ending):
                yield file


def _may_ship(file: Path, top: Path) -> bool:
    # An installer may link every file of a package to its cache, the __init__.py among them.
    real_top = (top / "__init__.py").resolve().parent
    for path, root in ((file, top), (file.resolve(), real_top)):
        if not path.is_relative_to(root) or path.suffix in _CODE_SUFFIXES:
            return False
        if any(part.startswith((".", "__pycache__")) for part in path.relative_to(root).parts):
            return False
    return True


def _check_size(files: Mapping[str, Path]) -> None:
    sizes = {file: file.stat().st_size for file in files.values()}
    if (total := sum(sizes.values())) > MAX_DATA_BYTES:
        raise ConfigError(
            f"The data files that the tools name come to {total / 2**20:.1f} MiB, and at most "
            f"{MAX_DATA_BYTES // 2**20} MiB is sent to each sandbox. The largest is "
            f"{max(sizes, key=sizes.__getitem__)}. Put large data in a package named in "
            "requirements, or upload it to the session."
        )
