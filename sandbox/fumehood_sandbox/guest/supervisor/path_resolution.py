"""Resolves an untrusted path, so that neither `..` nor a symlink can leave the workspace."""

from __future__ import annotations

import contextlib
import os

from ..common.frames import Fault

_MAX_PATH = 4096


def resolve(path: str, roots: tuple[str, ...], *, follow: bool = True) -> tuple[str, list[str]]:
    """Return the root that holds `path`, and the names that lead from it, free of links.

    A relative path starts at the first root. With `follow` off, a link at the end is left as it is.
    """
    if len(path) > _MAX_PATH:
        raise Fault("invalid-path", f"The path is over {_MAX_PATH} characters. Shorten it.")
    if "\0" in path:
        raise Fault("invalid-path", f"{path!r} has a NUL character. Remove it.")
    joined = os.path.join(roots[0], path)
    folder, name = os.path.split(joined.rstrip("/"))
    if follow or name in ("", ".", ".."):
        real = os.path.realpath(joined)
    else:
        real = os.path.join(os.path.realpath(folder), name)
    for root in roots:
        if real == root or real.startswith(root + "/"):
            return root, real[len(root) :].split("/")[1:]
    how = "" if real == os.path.normpath(joined) else " through a link"
    raise Fault(
        "invalid-path", f"{path!r} leaves the workspace{how}. Use a path inside {roots[0]}."
    )


def open_folder(root: str, names: list[str], *, create: bool = False) -> int:
    """Open a folder one name at a time, so that a link swapped in after `resolve` is refused."""
    flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    fd = os.open(root, flags)
    for name in names:
        try:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=fd)
            inner = os.open(name, flags, dir_fd=fd)
        finally:
            os.close(fd)
        fd = inner
    return fd
