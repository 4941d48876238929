"""Finds the server that a PACK argument stands for."""

import contextlib
import importlib
import importlib.util
import os
import sys
import tomllib
import traceback
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from pydantic import ValidationError

from fumehood_skills import ConfigError, FumehoodError

from ..settings import describe_faults
from ..suggestions import near_names, suggest

GROUP = "fumehood.packs"
_FILES_IN_A_FOLDER = ("__init__.py", "pack.py", "server.py")
_OURS = (str(Path(__file__).parents[1]), os.path.dirname(importlib.__file__), "<frozen")

Server = TypeVar("Server")


class NoPackError(ConfigError):
    """Raised for a file, folder or module with no server in it. Name one that has a server."""


def load_pack(pack: str | None, kind: type[Server]) -> Server:
    """Load an installed pack's name, a `.py` file, a folder, or `module:attribute`.

    `kind` is `CodeExecutionServer`, which is built from this package and so cannot be imported.
    """
    if pack is None:
        return kind()
    try:
        module, attribute = _import(pack)
    except FumehoodError:
        raise
    except ValidationError as error:
        raise ConfigError(
            f"The pack {pack} has a wrong setting. {describe_faults(error)}"
        ) from None
    except Exception as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
        text = "".join(report.format()).strip()
        raise ConfigError(f"The pack {pack} could not be imported:\n{text}") from None
    return _server_in(module, attribute, pack, kind)


def load_pack_around(folder: Path, root: Path, kind: type[Server]) -> Server:
    """Load the pack in `folder`, or in the nearest folder above it within `root`."""
    for each in (folder, *folder.parents):
        if each == folder or each.is_relative_to(root):
            with contextlib.suppress(NoPackError):
                return load_pack(str(each), kind)
    raise NoPackError(
        f"There is no pack in {folder} or above it. Name one with fumehood_pack in pytest's "
        "settings, or define a pack_server fixture that returns its server."
    )


def source_folder(pack: str) -> Path:
    """Find the folder that holds a pack's source, without running any of it."""
    installed = entry_points(group=GROUP)
    if pack in installed.names:
        module = installed[pack].module
    else:
        module, _, attribute = (pack, "", "") if os.path.exists(pack) else pack.partition(":")
        if module and (path := Path(module).resolve()).exists():
            folder = path if path.is_dir() else path.parent
            while all((each / "__init__.py").is_file() for each in (folder, folder.parent)):
                folder = folder.parent
            return folder
        if not attribute:
            raise _no_such_pack(pack)
    top = module.partition(".")[0]
    sys.path.append(os.getcwd())
    spec = importlib.util.find_spec(top) if top.isidentifier() else None
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    if spec and spec.origin and spec.has_location:
        return Path(spec.origin).parent
    raise _no_such_pack(pack)


def _import(pack: str) -> tuple[ModuleType, str]:
    """Import a pack. Return its module and the name of its server, if that was given."""
    installed = entry_points(group=GROUP)
    if pack in installed.names:
        return importlib.import_module(installed[pack].module), installed[pack].attr or ""
    target, _, attribute = (pack, "", "") if os.path.exists(pack) else pack.partition(":")
    path = Path(target)
    if target and path.is_dir():
        module, named = _import_folder(path.resolve())
        return module, attribute or named
    if path.suffix == ".py" and path.is_file():
        return _import_file(path.resolve()), attribute
    if attribute and all(part.isidentifier() for part in target.split(".")):
        sys.path.append(os.getcwd())
        return importlib.import_module(target), attribute
    raise _no_such_pack(pack)


def _no_such_pack(pack: str) -> ConfigError:
    names = sorted(entry_points(group=GROUP).names)
    near = [f"{pack}.py"] if os.path.isfile(f"{pack}.py") else near_names(pack, names)
    advice = suggest(near, f"Installed: {', '.join(names)}.")
    return ConfigError(
        f"There is no pack {pack!r}. Give an installed pack's name, a .py file, a folder, or "
        f"module:attribute. {advice}"
    )


def _import_folder(folder: Path) -> tuple[ModuleType, str]:
    if (project := folder / "pyproject.toml").is_file():
        settings = tomllib.loads(project.read_text("utf-8-sig")).get("project", {})
        targets = list(settings.get("entry-points", {}).get(GROUP, {}).values())
        if len(targets) == 1:
            sys.path[:0] = [str(folder), str(folder / "src")]
            module, _, attribute = targets[0].partition(":")
            return importlib.import_module(module), attribute
    for name in _FILES_IN_A_FOLDER:
        if (folder / name).is_file():
            return _import_file(folder / name), ""
    raise NoPackError(
        f"The folder {folder} holds no pack. It needs one of {', '.join(_FILES_IN_A_FOLDER)}, "
        f"or a pyproject.toml with one entry point in {GROUP}."
    )


def _import_file(file: Path) -> ModuleType:
    """Import a file under the name it has in its package, so that its own imports work."""
    top = file.parent if file.name == "__init__.py" else file
    inner: list[str] = []
    while (top.parent / "__init__.py").is_file():
        inner.insert(0, top.stem)
        top = top.parent
    name = "".join(each if each.isalnum() else "_" for each in top.name.removesuffix(".py"))
    source = top / "__init__.py" if top.is_dir() else top
    taken = getattr(sys.modules.get(name), "__file__", None) != str(source) and name in sys.modules
    if taken or name in sys.stdlib_module_names or not name.isidentifier():
        name = f"pack_{name}"
    if name not in sys.modules:
        sys.path.append(str(top.parent))
        spec = importlib.util.spec_from_file_location(name, source)
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return importlib.import_module(".".join([name, *inner]))


def _server_in(module: ModuleType, attribute: str, pack: str, kind: type[Server]) -> Server:
    servers = {name: value for name, value in vars(module).items() if isinstance(value, kind)}
    if not attribute:
        attribute = next(iter(servers)) if len(servers) == 1 else "server"
    if attribute not in servers:
        advice = f"It has {', '.join(servers)}: name one after a colon." if servers else ""
        raise NoPackError(
            f"The pack {pack} has no CodeExecutionServer named {attribute}. "
            + (advice or "Add `server = CodeExecutionServer(...)` at its top level.")
        )
    return servers[attribute]
