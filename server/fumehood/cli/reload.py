"""`fumehood serve --reload`: a server in a child process, started again at each edit."""

import asyncio
import contextlib
import importlib.util
import os
import socket
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import watchfiles

from ..packs.loading import source_folder
from ..server import print_progress
from ..settings import DEFAULT_FILE

_SOURCE_SUFFIXES = (".py", ".md", ".toml")


async def serve_reloading(pack: str, config: Path | None, flags: dict[str, Any]) -> None:
    """Serve until cancelled. Each stop parks the sessions, so that they wake with the new tools."""
    if flags["port"] == 0:  # Clients must find each new server where the last one was.
        with socket.create_server(("127.0.0.1", 0)) as probe:
            flags = flags | {"port": probe.getsockname()[1]}
    command = [sys.executable, "-P", "-m", "fumehood", "serve", "--no-keep-sessions"]
    for name, value in (flags | {"config": config}).items():
        if value is not None:
            command.append(f"--{name.replace('_', '-')}={value}")
    edits = _Edits(source_folder(pack), (config or DEFAULT_FILE).resolve(), flags["state_dir"])
    async with contextlib.AsyncExitStack() as running:
        async for files in edits.batches():
            if files:
                print_progress(f"Reloading: {', '.join(file.name for file in files[:5])} changed.")
            await running.aclose()
            for file in files:
                _forget_bytecode(file)
            await running.enter_async_context(_child([*command, "--", pack]))


class _Edits:
    def __init__(self, folder: Path, settings: Path, state_dir: Path | None) -> None:
        self._folder = folder.resolve()
        self._settings = settings
        self._state_dir = state_dir and state_dir.resolve()
        self._not_noise = watchfiles.DefaultFilter(ignore_dirs=["__pycache__", "site-packages"])

    async def batches(self) -> AsyncIterator[list[Path]]:
        """Yield no files once the watch is set, then each batch of edited ones."""
        outside = self._settings.exists() and not self._settings.is_relative_to(self._folder)
        watching = False
        async for changes in watchfiles.awatch(
            self._folder,
            *([self._settings] if outside else []),
            watch_filter=self._matters,
            rust_timeout=200,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            if not watching:
                print_progress(f"Watching {self._folder} for edits.")
            if changes or not watching:
                watching = True
                yield sorted({Path(path) for _, path in changes})

    def _matters(self, change: watchfiles.Change, path: str) -> bool:
        file = Path(path)
        if file == self._settings or not file.is_relative_to(self._folder):
            return file == self._settings
        inner = file.relative_to(self._folder)
        if any(part.startswith(".") for part in inner.parts) or inner.parts[:1] == ("tests",):
            return False
        if self._state_dir and file.is_relative_to(self._state_dir):
            return False
        if not self._not_noise(change, str(inner)) or _is_our_output(file):
            return False
        return file.suffix in _SOURCE_SUFFIXES or any(
            os.path.isfile(self._folder / folder / mark)
            for folder in inner.parents
            for mark in ("__init__.py", "SKILL.md")
        )


def _is_our_output(file: Path) -> bool:
    with contextlib.suppress(OSError):
        return any(os.path.samestat(file.stat(), os.fstat(stream)) for stream in (1, 2))
    return False


def _forget_bytecode(file: Path) -> None:
    # Python would miss an edit that keeps the file's size and falls in the same second.
    if file.suffix == ".py":
        with contextlib.suppress(OSError):
            os.unlink(importlib.util.cache_from_source(str(file)))


@contextlib.asynccontextmanager
async def _child(command: list[str]) -> AsyncIterator[None]:
    # In the terminal's group it would get Ctrl-C twice, and so not wait to park its sessions.
    process = await asyncio.create_subprocess_exec(*command, start_new_session=True)

    async def report_an_early_end() -> None:
        await process.wait()
        print_progress("The server is down. It starts again at the next edit.")

    report = asyncio.create_task(report_an_early_end())
    try:
        yield
    finally:
        report.cancel()
        with contextlib.suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
