"""The arguments that several commands share, and the server that they add up to."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
import typer

from ..config import ServerConfig
from ..packs.loading import load_pack
from ..server import CodeExecutionServer
from ..settings import operator_settings
from ..storage import Store
from ..storage.failures import storage_errors

Pack = Annotated[
    str | None,
    typer.Argument(
        help="An installed pack's name, a .py file, a folder or module:attribute. "
        "With none, plain Python.",
        show_default=False,
    ),
]
Backend = Annotated[
    Literal["auto", "docker", "bubblewrap"] | None,
    typer.Option(help="What isolates sessions. auto takes Docker if it works, else bubblewrap."),
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", help="A settings file. [default: fumehood.toml]")
]
StateDir = Annotated[Path | None, typer.Option(help="The server's state folder.")]


def configured_server(pack: str | None, file: Path | None, **flags: Any) -> CodeExecutionServer:
    settings = operator_settings(file, flags)
    with contextlib.redirect_stdout(sys.stderr):  # On stdio, stdout is the protocol's.
        server = load_pack(pack, CodeExecutionServer)
    return server.configured(**settings)


def passing_server(pack: str | None, file: Path | None, **flags: Any) -> CodeExecutionServer:
    """A server for one command, which leaves the state folder to the one that is serving."""
    return configured_server(pack, file, **flags).configured(state_dir=None, keep_sessions=False)


def state_folder(config: ServerConfig) -> Path:
    """Where `serve` keeps its state."""
    return config.state_dir or platformdirs.user_state_path("fumehood") / config.name


@contextlib.contextmanager
def opened_store(pack: str | None, file: Path | None, state_dir: Path | None) -> Iterator[Store]:
    """The store that `serve` would use. This takes no lock, so the server may be running."""
    folder = state_folder(configured_server(pack, file, state_dir=state_dir).config)
    with storage_errors(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        store = Store(folder / "fumehood.db")
    with contextlib.closing(store):
        yield store
