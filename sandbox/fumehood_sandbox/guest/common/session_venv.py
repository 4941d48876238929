"""A writable virtual environment for `pip install`, layered over the image's read-only one."""

from __future__ import annotations

import os
import site
import sys

from .paths import PACKAGES

_VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
SITE = f"{PACKAGES}/lib/{_VERSION}/site-packages"
PYTHON = f"{PACKAGES}/bin/python"


def create() -> None:
    interpreter = os.path.realpath(sys.executable)
    os.makedirs(SITE)
    os.makedirs(f"{PACKAGES}/bin")
    os.symlink("lib", f"{PACKAGES}/lib64")
    for name in ("python", "python3"):
        os.symlink(interpreter, f"{PACKAGES}/bin/{name}")
    below = [path for path in site.getsitepackages() if os.path.isdir(path)]
    pip = '#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n'
    for path, text in {
        f"{PACKAGES}/pyvenv.cfg": f"home = {os.path.dirname(interpreter)}\n",
        f"{SITE}/below.pth": "".join(f"import site; site.addsitedir({p!r})\n" for p in below),
        f"{PACKAGES}/bin/pip": pip,
        f"{PACKAGES}/bin/pip3": pip,
    }.items():
        with open(path, "w") as file:
            file.write(text)
        os.chmod(path, 0o755)
    os.environ.update(PATH=f"{PACKAGES}/bin:{os.environ['PATH']}", PIP_NO_CACHE_DIR="1")


def activate() -> None:
    """In the worker: prefer the session's packages to the image's, but not to the standard ones."""
    below = set(site.getsitepackages())
    sys.path.insert(next((n for n, path in enumerate(sys.path) if path in below), -2), SITE)
    sys.executable = PYTHON


def refresh() -> None:
    """Notice what pip has just installed."""
    import importlib

    site.addsitedir(SITE)
    importlib.invalidate_caches()
