"""Patches builtins and libraries, so that notebook code works or fails at once with advice."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from ..common.paths import TOOLS, WORKSPACE
from . import cell_sources, class_sources, display, pool_patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MIN_RECURSION_LIMIT = 200


def _no_input(prompt: object = "", stream: object = None) -> str:
    raise EOFError(
        "There is no input: nobody can type into this sandbox. Put the value in the code or a file."
    )


def _no_debugger(*args: object, **kwargs: object) -> None:
    raise RuntimeError(
        "A debugger cannot run: there is no input in this sandbox. Print the values that you need."
    )


def _show_self(self: object, *args: object, **kwargs: object) -> None:
    display.display(self)


def _patch_pdb(module: Any) -> None:
    module.set_trace = module.post_mortem = module.pm = _no_debugger


_PATCHES: dict[str, Callable[[Any], None]] = {
    "getpass": lambda module: setattr(module, "getpass", _no_input),
    "inspect": class_sources.patch_inspect,
    "linecache": cell_sources.add_to_linecache,
    "pdb": _patch_pdb,
    "multiprocessing": pool_patches.prefer_fork,
    "multiprocessing.pool": pool_patches.watch_pools,
    "concurrent.futures.process": pool_patches.watch_process_executors,
    "concurrent.futures.thread": pool_patches.watch_thread_executors,
    "matplotlib.pyplot": lambda module: setattr(module, "show", display.show_figures),
    "matplotlib.figure": lambda module: setattr(module.Figure, "show", _show_self),
    "PIL.Image": lambda module: setattr(module.Image, "show", _show_self),
    "plotly.io._renderers": lambda module: setattr(module, "show", _show_self),
}


class _PatchOnImport:
    """Applies a patch once its module is loaded, so that no library is imported unasked."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _PATCHES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                _PATCHES[name](module)

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def install() -> None:
    builtins.input = _no_input
    builtins.display = display.display  # type: ignore[attr-defined]
    sys.breakpointhook = _no_debugger
    sys.argv = ["cell"]
    # The workspace comes last, so that a file there named json.py hides no standard module.
    from_image = filter(None, os.environ.get("PYTHONPATH", "").split(":"))
    sys.path = [TOOLS, *from_image, *sys.path, "", WORKSPACE]
    sys.meta_path.insert(0, _PatchOnImport())
    # Pools size themselves by the host's cores, which would break the process limit.
    cores = int(os.environ["OMP_NUM_THREADS"])
    os.cpu_count = lambda: cores
    if hasattr(os, "process_cpu_count"):
        os.process_cpu_count = os.cpu_count


def repair() -> None:
    """Undo what a cell did that would break the runtime or every later cell."""
    if sys.getrecursionlimit() < _MIN_RECURSION_LIMIT:
        sys.setrecursionlimit(1000)
    sys.settrace(None)
    # A folder's listing is cached by its time of change, which is too coarse to trust.
    for path in [path for path in sys.path_importer_cache if str(path).startswith(WORKSPACE)]:
        del sys.path_importer_cache[path]
