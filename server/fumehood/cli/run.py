"""`fumehood run`, which runs code once in a new session."""

import asyncio
import importlib.util
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from fumehood_sandbox import ExecutionResult
from fumehood_skills.text_files import decode_text, detect_encoding

from ..errors import InvalidRequestError
from ..models.arguments import MAX_CODE_BYTES
from ..server import CodeExecutionServer
from . import options
from .terminal import run_until_signal, show


def run(
    pack: options.Pack = None,
    code: Annotated[str | None, typer.Option("-c", "--code", help="The code to run.")] = None,
    script: Annotated[
        Path | None, typer.Option(help="A file with the code to run.", exists=True, dir_okay=False)
    ] = None,
    upload: Annotated[
        list[Path] | None,
        typer.Option(help="A file to put in the workspace first.", exists=True, dir_okay=False),
    ] = None,
    language: Annotated[Literal["python", "bash"], typer.Option()] = "python",
    timeout: Annotated[float | None, typer.Option(help="Seconds that the code may take.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result.")] = False,
    backend: options.Backend = None,
    config: options.ConfigFile = None,
) -> None:
    """Run code once, in a new session. Exits with 1 unless its status is ok."""
    if (code is None) == (script is None):
        raise InvalidRequestError("Give the code with either -c CODE or --script FILE.")
    names = [file.name for file in upload or ()]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InvalidRequestError(f"Two uploads are named {twice}. Rename one.")
    source = _read_script(script) if script else str(code)
    server = options.passing_server(pack, config, backend=backend)
    result = run_until_signal(_execute(server, upload or [], source, language, timeout))
    if result is None:
        raise typer.Exit(130)
    if as_json:
        print(result.model_dump_json(indent=2, ensure_ascii=True))
    else:
        _print(result)
    raise typer.Exit(result.status != "ok")


def _read_script(script: Path) -> str:
    with script.open("rb") as file:
        data = file.read(2 * MAX_CODE_BYTES + 4)  # Enough for the session to call it too large.
    try:
        if detect_encoding(data) == "utf-16":
            return decode_text(data)
        return importlib.util.decode_source(data)  # It also honours a `# coding:` line.
    except (SyntaxError, UnicodeDecodeError):
        raise InvalidRequestError(f"{script} is not UTF-8 text. Save it as UTF-8.") from None


async def _execute(
    server: CodeExecutionServer,
    uploads: list[Path],
    code: str,
    language: Literal["python", "bash"],
    timeout: float | None,
) -> ExecutionResult:
    async with server:
        session = await server.create_session()
        for file in uploads:
            await session.write_file(file.name, _chunks(file), size=file.stat().st_size)
        return await session.execute(code, language, timeout)


async def _chunks(file: Path) -> AsyncIterator[bytes]:
    with file.open("rb") as stream:
        while chunk := await asyncio.to_thread(stream.read, 1 << 20):
            yield chunk


def _print(result: ExecutionResult) -> None:
    show(result.stdout, sys.stdout)
    show(result.stderr, sys.stderr)
    if result.value is not None:
        start = "\n" if result.stdout and not result.stdout.endswith("\n") else ""
        show(f"{start}{result.value}\n", sys.stdout)
    notes = list(result.notices)
    if result.outputs:
        notes.append(f"[{len(result.outputs)} rich outputs: --json prints them]")
    if error := result.error:
        notes.append(error.traceback.rstrip())
        if error.message not in error.traceback:
            notes.append(f"{result.status}: {error.message}")
    show("".join(f"{note}\n" for note in notes if note), sys.stderr)
