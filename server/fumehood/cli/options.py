"""The arguments that several commands share, and the server that they add up to."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import platformdirs
import typer

from ..config import ServerConfig
from ..packs.loading import load_pack
from ..server import CodeExecutionServer
from ..settings import operator_settings
from ..storage import StateFolder

Pack = Annotated[
    str | None,
    typer.Argument(
        help="An installed pack's name, a .py file, a folder or module:attribute. "
        "With none, plain Python.",
        show_default=False,
    ),
]
Backend = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What isolates sessions: docker, bubblewrap, or one that a package has added. "
        "auto takes Docker if it works, else bubblewrap.",
    ),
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


def state_folder(config: ServerConfig) -> StateFolder:
    """Where `serve` keeps its state."""
    return StateFolder(config.state_dir or platformdirs.user_state_path("fumehood") / config.name)
