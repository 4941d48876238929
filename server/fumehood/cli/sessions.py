"""`fumehood sessions`."""

import contextlib
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fumehood_skills import ConfigError

from ..storage.served_url import served_url
from . import options
from .terminal import one_line, show

if TYPE_CHECKING:
    from ..client import Client


def sessions(
    pack: options.Pack = None,
    close: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Close this session. May be repeated.")
    ] = None,
    export: Annotated[
        str | None, typer.Option(metavar="ID", help="Write this session as a notebook.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="Where --export writes. [default: ID.ipynb]")
    ] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="List as JSON Lines.")] = False,
    url: Annotated[
        str | None, typer.Option(help="A server to ask, with the token in FUMEHOOD_TOKEN.")
    ] = None,
    state_dir: options.StateDir = None,
    config: options.ConfigFile = None,
) -> None:
    """List a running server's sessions, or export or close some."""
    if output and not export:
        raise ConfigError("--output names the file for --export. Add --export ID.")
    with _client(pack, config, state_dir, url) as client:
        if export:
            _export(client, export, output)
        for id in close or ():
            client.get_session(id).close()
            show(f"Closed {id}.\n", sys.stdout)
        if not (export or close):
            _list(client, jsonl)


@contextlib.contextmanager
def _client(
    pack: str | None, file: Path | None, state_dir: Path | None, url: str | None
) -> Iterator["Client"]:
    from ..client import Client

    config = options.configured_server(pack, file, state_dir=state_dir).config
    token = config.token and config.token.get_secret_value()
    if url is None:  # The stored token goes only to the server that it was stored for.
        folder = options.state_folder(config)
        url = served_url(folder.path)
        token = token or folder.stored_token()
    with Client(url, token or None) as client:
        yield client


def _list(client: "Client", jsonl: bool) -> None:
    infos = [each.last_info for each in client.list_sessions(of_everyone=client.is_admin())]
    if jsonl:
        lines = [json.dumps(info.model_dump(mode="json")) for info in infos]
    elif infos:
        lines = [f"{'SESSION':<18}  {'USER':<12}  STATUS  {'MEMORY':<8}  {'UNUSED':<6}  STATES"]
        lines += [
            f"{info.id:<18}  {info.user_id or '-':<12}  {info.status:<6}  "
            f"{info.limits.memory!s:<8}  {_age(info.used_at):<6}  {' '.join(info.states)}".rstrip()
            for info in infos
        ]
    else:
        lines = ["There are no sessions."]
    show("".join(f"{one_line(line)}\n" for line in lines), sys.stdout)


def _age(moment: float) -> str:
    seconds = max(time.time() - moment, 0)
    units = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))
    return next((f"{seconds // size:.0f}{unit}" for unit, size in units if seconds >= size), "0s")


def _export(client: "Client", id: str, output: Path | None) -> None:
    notebook = client.get_session(id).export_notebook()
    path = output or Path(f"{id}.ipynb")
    try:
        path.write_text(json.dumps(notebook, indent=1) + "\n")
    except OSError as error:
        raise ConfigError(
            f"{path} cannot be written ({error.strerror}). Choose another place with --output."
        ) from None
    show(f"Wrote {path}.\n", sys.stdout)
