"""Finds the source of the pack's modules, without importing them."""

import importlib.util
import linecache
import re
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from fumehood_skills.errors import ConfigError

from ...models import ToolDefinition
from ...models.source_location import SourceLocation
from .image import SandboxImage
from .module import Module
from .statements import HOST_PACKAGES


class Locator:
    """Maps each name to one `Module`, or to `None` if the sandbox imports its own copy."""

    def __init__(self, image: SandboxImage) -> None:
        self._image = image
        self._modules: dict[str, Module] = {}
        self._scripts: dict[str, Module] = {}

    def locate(self, tool: ToolDefinition, registered_at: SourceLocation) -> Module | None:
        """Find the module that holds a tool."""
        if tool.module.partition(".")[0] in HOST_PACKAGES:
            raise ConfigError(
                f"The tool {tool.name} is part of fumehood, which the sandbox does not have. "
                "Make it a function skill, which runs on the host."
            )
        origin = tool.origin
        if origin is None and tool.module == registered_at.namespace.get("__name__"):
            origin = registered_at
        if origin is None:
            return self._by_name(tool.module, registered_at)
        return self._at(origin, registered_at, tool)

    def entry_point(self, tool: ToolDefinition, registered_at: SourceLocation) -> Module | None:
        """Find the module that registered a tool, if it has source that can be read."""
        if _top(registered_at.module) not in HOST_PACKAGES:
            with suppress(ConfigError):
                module = self._at(registered_at, registered_at, tool)
                return module if module and module.statements else None
        return None

    def _at(
        self, origin: SourceLocation, registered_at: SourceLocation, tool: ToolDefinition
    ) -> Module | None:
        if _in_standard_library(origin):
            return None
        if place := _place(origin):
            name, top = place
            if self._image.provides(_top(name), top.parent, _top(registered_at.module)):
                return None
            folder = _loose_folder(registered_at)
            module = self._within(name, top, folder if folder == top.resolve().parent else None)
            if module and origin.namespace.get("__name__") == "__main__":
                module.is_script = module.is_main = True
            return module
        return self._script(tool, origin)

    def resolve(self, name: str, importer: Module) -> Module | None:
        """Find the module that `importer` means by `name`, if that is part of its pack."""
        top = _top(name)
        if importer.top is None or not top or top in HOST_PACKAGES:
            return None
        if top == _top(importer.name):
            return self._within(name, importer.top) if "." in name else self._modules[name]
        if importer.siblings is None:
            return None
        return self._beside(name, importer.siblings, _top(importer.name))

    def _by_name(self, name: str, registered_at: SourceLocation) -> Module | None:
        top, pack = _top(name), _top(registered_at.module)
        place = _place(registered_at)
        if place and top == pack:
            provided = self._image.provides(top, place[1].parent, pack)
            return None if provided else self._within(name, place[1])
        folder = _loose_folder(registered_at)
        if folder and (module := self._beside(name, folder, pack)):
            return module
        if top in sys.stdlib_module_names:
            return None
        for path in _search_path(top):
            if not self._image.provides(top, path.parent, pack) and (
                module := self._within(name, path)
            ):
                return module
        return None

    def _beside(self, name: str, folder: Path, pack: str) -> Module | None:
        top = _top(name)
        path = _source_of(folder / top)
        if path is None:
            return None
        if top in sys.stdlib_module_names:
            loaded = getattr(sys.modules.get(top), "__file__", None)
            if loaded is None or Path(loaded) not in (path, path / "__init__.py"):
                return None
        if self._image.provides(top, folder, pack):
            return None
        return self._within(name, path, siblings=folder)

    def _within(self, name: str, top: Path, siblings: Path | None = None) -> Module | None:
        """Find `name` in the top-level package, or single file, at `top`."""
        parts = name.split(".")[1:]
        path = _source_of(top.joinpath(*parts)) if parts else top
        if path is None or path.suffix in (".so", ".pyd", ".pyc"):
            return None
        if known := self._modules.get(name):
            if known.path is None or not known.path.samefile(path):
                raise ConfigError(
                    f"The tools need two modules named {name}: {known.path} and {path}. "
                    "The sandbox can import only one, so rename the other."
                )
            return known
        parent = self._within(name.rpartition(".")[0], top, siblings) if parts else None
        if top.is_file():
            siblings = top.parent
        elif parent:
            siblings = parent.siblings
        self._modules[name] = Module(name, path, top, parent, siblings)
        return self._modules[name]

    def _script(self, tool: ToolDefinition, origin: SourceLocation) -> Module:
        """Name a script, a file loaded by its path or a notebook's cell, and make it a module."""
        if origin.file in self._scripts:
            return self._scripts[origin.file]
        path = Path(origin.file)
        name = "_pack_" + re.sub(r"\W+", "_", path.stem, flags=re.ASCII)
        if path.is_file() and path.suffix in (".py", ""):
            path = path.resolve()
            reserved = {"__main__", "__init__", *HOST_PACKAGES, *sys.stdlib_module_names}
            if path.stem.isidentifier() and path.stem not in reserved:
                known = self._modules.get(path.stem)
                name = path.stem if known is None or known.path == path else name
            module = self._within(self._free(name, path), path)
        elif not path.is_file() and (lines := linecache.getlines(origin.file)):
            name = self._free(name, None)
            module = self._modules[name] = Module(name, cell=(origin, "".join(lines)))
        else:
            module = None
        if module is None:
            raise ConfigError(
                f"The tool {tool.name} was defined in {origin.file or 'compiled code'}, which has "
                "no Python source to send to the sandbox. Put it in a .py file and import it."
            )
        module.is_script = True
        module.is_main = origin.namespace.get("__name__") == "__main__"
        self._scripts[origin.file] = module
        return module

    def _free(self, name: str, path: Path | None) -> str:
        while name in self._modules and (path is None or self._modules[name].path != path):
            name += "_"
        return name


def _top(name: str) -> str:
    return name.partition(".")[0]


def _loose_folder(origin: SourceLocation) -> Path | None:
    """Return the folder of a script or single-file pack. Code in a package has none."""
    place, file = _place(origin), Path(origin.file)
    return file.resolve().parent if file.is_file() and not (place and place[1].is_dir()) else None


def _source_of(base: Path) -> Path | None:
    """Choose between the folder `base` and the file `base.py`, as an import would."""
    file = base.with_name(f"{base.name}.py")
    if file.is_file() and not (base / "__init__.py").is_file():
        return file
    return base if base.is_dir() else None


def _in_standard_library(origin: SourceLocation) -> bool:
    if _top(origin.module) not in sys.stdlib_module_names:
        return False
    file = Path(origin.file)
    return not file.is_file() or file.is_relative_to(sysconfig.get_path("stdlib"))


def _place(origin: SourceLocation) -> tuple[str, Path] | None:
    """Return an imported module's name and its top-level file or folder. A script has none."""
    file, parts = Path(origin.file), origin.module.split(".")
    if not file.is_file() or not all(part.isidentifier() for part in parts):
        return None
    if parts[0] == "__main__" or parts[0] in sys.stdlib_module_names:
        return None
    stem = file.name.partition(".")[0]
    path = file.parent if stem == "__init__" else file.with_name(stem)
    if len(parts) == 1:
        if stem == "__init__":
            return origin.module, path
        return (origin.module, file) if stem == origin.module else None
    # The top folder's own name is not compared, as a folder may be loaded under any name.
    if list(path.parts[1 - len(parts) :]) != parts[1:]:
        return None
    return origin.module, path.parents[len(parts) - 2]


def _search_path(top: str) -> list[Path]:
    """Ask the import system where a top-level name is, which runs none of its code."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or [spec.origin or ""]
    return [Path(place) for place in places if place and Path(place).exists()]
