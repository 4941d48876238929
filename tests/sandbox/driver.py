"""Starts real sandboxes and runs cells in them."""

import ast
import asyncio
import contextlib
import dataclasses
import secrets
import textwrap

from fumehood_sandbox import Cell, Limits, Pack, Sandbox
from tests.conftest import BASE_IMAGE, environment, ready_backend

MIB = 1 << 20


@contextlib.asynccontextmanager
async def opened(name, requirements=(), base_image=BASE_IMAGE, **changes):
    """Yield a ready backend, and check afterwards that it has no sandbox left."""
    installed = environment(requirements, base_image=base_image)
    backend = await ready_backend(name, installed, **changes)
    backend.environment = installed  # For `started`.
    try:
        yield backend
    finally:
        left = await backend.list()
        for id in left:
            await backend.destroy(id)
        await backend.close()
    assert not left


@contextlib.asynccontextmanager
async def started(backend, pack=None, *, lease_seconds=600, **limits):
    sandbox = await Sandbox.start(
        backend,
        secrets.token_hex(8),
        Limits(**limits),
        dataclasses.replace(pack or Pack(), environment=backend.environment),
        lease_seconds=lease_seconds,
        grace_seconds=30,
    )
    try:
        yield sandbox
    finally:
        await sandbox.destroy()


def begin(sandbox, code, *, language="python", timeout=60, on_output=lambda output: None):
    cell = Cell(secrets.token_hex(4), timeout, on_output)
    sandbox.run(cell, code=textwrap.dedent(code), language=language, host_states=[])
    return cell


async def under_way(sandbox, code, **options):
    """Begin a cell, and return it once it has written something."""
    wrote = asyncio.Event()
    cell = begin(sandbox, code, on_output=lambda output: wrote.set(), **options)
    cell.result.add_done_callback(lambda _: wrote.set())
    await wrote.wait()
    assert not cell.result.done(), cell.result.result()
    return cell


async def run(sandbox, code, **options):
    return await begin(sandbox, code, **options).result


async def bash(sandbox, code, **options):
    return await run(sandbox, code, language="bash", **options)


async def value(sandbox, code):
    """The literal that a cell ends in. The cell must succeed."""
    result = await run(sandbox, code)
    assert result.status == "ok", result
    assert not result.truncated
    return ast.literal_eval(result.value or "None")


async def refusal(sandbox, statement):
    """The name of the errno with which a statement fails, or None if it succeeds."""
    return await value(
        sandbox,
        "import errno, fcntl, os, socket\n"
        "try:\n"
        f"    {statement}\n"
        "    refusal = None\n"
        "except OSError as error:\n"
        "    refusal = errno.errorcode[error.errno]\n"
        "refusal",
    )


async def read(sandbox, path):
    async with sandbox.download(path) as download:
        return b"".join([chunk async for chunk in download.chunks])


async def programs(sandbox):
    """The command line of each process in a sandbox, apart from those killed and not yet gone."""
    return await value(
        sandbox,
        """
        import contextlib, pathlib
        lines = []
        for process in pathlib.Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                pending = (process / "status").read_text().partition("ShdPnd:")[2].split()[0]
                if not int(pending, 16) & 1 << 8:
                    lines.append((process / "cmdline").read_text().replace("\\0", " ").strip())
        [line for line in lines if line]
        """,
    )
