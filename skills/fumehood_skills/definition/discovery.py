"""Imports a folder of the operator's own Python, and finds the function skills in it."""

import importlib
import importlib.machinery
import importlib.util
import inspect
import itertools
import sys
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import ConfigError, SkillWarning
from .base import AbstractSkill
from .decorator import is_marked

_loads = itertools.count()


def find_skills(folder: Path) -> Iterator[tuple[Any, Path]]:
    """Yield each skill once, with its file. What cannot be loaded gets a `SkillWarning`."""
    if not folder.exists():
        raise ConfigError(f"There is no {folder}. Give a folder of Python skills, or one file.")
    folder = folder.resolve()
    alone = folder.is_file() or (folder / "__init__.py").is_file()
    entries = [folder] if alone else [path for path in sorted(folder.iterdir()) if _wanted(path)]
    package = _package_for(folder.parent if alone else folder)
    seen: dict[int, Any] = {}
    for entry in entries:
        file = entry / "__init__.py" if entry.is_dir() else entry
        try:
            exported = _exports(_load(f"{package}.{entry.stem.replace('.', '_')}", file), package)
        except (Exception, SystemExit) as error:
            warn_not_loaded(file, error)
            continue
        for each in exported:
            if id(each) in seen:
                continue
            seen[id(each)] = each
            try:
                found = each() if inspect.isclass(each) else each
            except Exception as error:
                warn_not_loaded(file, error, each)
            else:
                yield found, file


def warn_not_loaded(file: Path, error: BaseException, skill: Any = None) -> None:
    """Warn with the innermost line of the operator's code that led to the error."""
    root = file.parent
    frames = [
        f"{frame.filename}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(root)
    ]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append(f"{error.filename}:{error.lineno}")
    where = frames[-1] if frames else f"{file}:{_first_line(skill)}"
    what = file if skill is None else "A skill"
    warnings.warn(
        f"{where}: {type(error).__name__}: {error}. {what} was left out; correct it to load it.",
        SkillWarning,
        stacklevel=2,
    )


def _first_line(skill: Any) -> int:
    try:
        owner = skill if inspect.isclass(skill) or inspect.isroutine(skill) else type(skill)
        return inspect.getsourcelines(owner)[1]
    except (OSError, TypeError):
        return 1


def _wanted(path: Path) -> bool:
    name = path.name.removesuffix(".py")
    if name.startswith(("_", ".", "test_")) or name in ("tests", "conftest"):
        return False
    return (path / "__init__.py").is_file() if path.is_dir() else path.suffix == ".py"


def _package_for(folder: Path) -> str:
    """Make a package for the folder, and return its name.

    It lets the files import each other, and keeps a `json.py` from shadowing the standard one.
    """
    spec = importlib.machinery.ModuleSpec(f"_fumehood_found_{next(_loads)}", None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.invalidate_caches()
    return spec.name


def _load(name: str, file: Path) -> ModuleType:
    earlier = sys.modules.get(name)
    if earlier and earlier.__file__ == str(file):
        return earlier
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise ConfigError("It is not a .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _exports(module: ModuleType, package: str) -> list[Any]:
    """List a module's marked functions, skill instances and skill classes.

    A class counts only if it is defined in the folder and the module has no instance of it.
    """
    names = getattr(module, "__all__", None)
    if names is None:
        names = [name for name in vars(module) if not name.startswith("_")]
    values = [getattr(module, name) for name in names]
    instances = [value for value in values if _is_skill_type(type(value))]
    return [
        value
        for value in values
        if is_marked(value)
        or _is_skill_type(type(value))
        or (
            inspect.isclass(value)
            and _is_skill_type(value)
            and value.__module__.startswith(f"{package}.")
            and not inspect.isabstract(value)
            and not any(isinstance(instance, value) for instance in instances)
        )
    ]


def _is_skill_type(kind: type) -> bool:
    return (
        issubclass(kind, AbstractSkill)
        or hasattr(kind, "as_skill")
        or (
            hasattr(kind, "definition")
            and inspect.iscoroutinefunction(getattr(kind, "execute", None))
        )
    )
