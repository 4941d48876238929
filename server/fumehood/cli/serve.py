"""`fumehood serve`."""

import asyncio
import contextlib
import gc
import importlib
import json
import logging
import shlex
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fumehood_skills import ConfigError

from ..access.tokens import given_owners_token
from ..observability import logs
from ..server import CodeExecutionServer
from . import options
from .terminal import run_until_signal

if TYPE_CHECKING:
    from ..api.listener import Listener


def serve(
    pack: options.Pack = None,
    host: Annotated[str | None, typer.Option(help="[default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free one. [default: 8000]")] = None,
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Speak MCP on stdin and stdout, and open no port.")
    ] = False,
    backend: options.Backend = None,
    state_dir: Annotated[Path | None, typer.Option(help="Where sessions are stored.")] = None,
    keep_sessions: Annotated[
        bool | None,
        typer.Option(help="Leave containers running at a stop. [default: on, over HTTP]"),
    ] = None,
    reload: Annotated[
        bool, typer.Option("--reload", help="Start again whenever the pack's files change.")
    ] = False,
    config: options.ConfigFile = None,
) -> None:
    """Serve a pack over MCP and REST."""
    flags = {"host": host, "port": port, "state_dir": state_dir, "keep_sessions": keep_sessions}
    if reload:
        from .reload import serve_reloading

        watched = _reloadable(pack, stdio, flags.pop("keep_sessions"))
        run_until_signal(serve_reloading(watched, config, flags | {"backend": backend}))
        return
    server = options.configured_server(pack, config, backend=backend, **flags)
    if "pool_size" not in server.config.model_fields_set:
        server = server.configured(pool_size=1 if stdio else 2)
    if not stdio:
        server = _lasting(server)
    logs.configure(server.config)
    if server.config.log_format == "json":
        server.progress = logging.getLogger("fumehood").info
    run_until_signal(_serve_stdio(server) if stdio else _serve_http(server))


def _reloadable(pack: str | None, stdio: bool, keep_sessions: object) -> str:
    if pack is None:
        raise ConfigError("--reload watches a pack's files. Name one: fumehood serve . --reload")
    if stdio:
        raise ConfigError("--reload would cut a --stdio client off. Serve over HTTP to use it.")
    if keep_sessions:
        raise ConfigError("A kept session would keep its old tools. Leave out --keep-sessions.")
    return pack


def _lasting(server: CodeExecutionServer) -> CodeExecutionServer:
    config, folder = server.config, options.state_folder(server.config)
    given_owners_token(config, folder)  # One that is unfit is refused before anything starts.
    return server.configured(
        state_dir=folder.path,
        keep_sessions=config.keep_sessions or "keep_sessions" not in config.model_fields_set,
    )


@contextlib.asynccontextmanager
async def _started(server: CodeExecutionServer, interface: str) -> AsyncIterator[None]:
    """Importing the interface takes most of a start, so it overlaps the wait for a sandbox."""
    gc.disable()  # Nearly all that a start makes is kept, and looking through it takes time.
    try:
        await server.start(meanwhile=lambda: importlib.import_module(interface))
    finally:
        gc.freeze()
        gc.enable()
    try:
        yield
    finally:
        await server.stop()


def _listening(server: CodeExecutionServer) -> contextlib.AbstractAsyncContextManager["Listener"]:
    from ..api.listener import listening

    return listening(server)


async def _serve_stdio(server: CodeExecutionServer) -> None:
    async with _started(server, "fumehood.api.mcp"):
        from ..api.mcp import serve_stdio

        await serve_stdio(server)


async def _serve_http(server: CodeExecutionServer) -> None:
    async with _started(server, "fumehood.api.listener"), _listening(server) as listener:
        print(_greeting(server, listener), flush=True)
        try:
            await asyncio.Future()
        finally:
            kept = server.config.keep_sessions and server.backend.capabilities.can_attach
            lease = server.config.lease_seconds
            fate = f"run on for {lease:g} s, for the next server" if kept else "are parked"
            has_any = server.sessions.has_sandboxes
            server.progress(f"Stopping. Sessions {fate}." if has_any else "Stopping.")
            await server.stop()  # Before the listener, so that waiting clients are told why.


def _greeting(server: CodeExecutionServer, listener: "Listener") -> str:
    name, url = server.config.name, f"{listener.url}/mcp"
    token_file = server.state_folder.token_file
    if listener.token_is_new:
        about = f"{listener.token}  (new; stored in {token_file})"
        in_shell = in_json = listener.token
    elif server.config.token:
        about, in_shell, in_json = "the one that you set", "$FUMEHOOD_TOKEN", "<token>"
    else:
        about, in_json = f"in {token_file}", "<token>"
        in_shell = f"$(cat {shlex.quote(str(token_file))})"
    entry = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {in_json}"}}
    return f"""\
Serving {name} at {listener.url}
  MCP    {url}
  REST   {listener.url}/docs
  Web    {listener.url}/
  Token  {about}

Connect an MCP client with
  {json.dumps({"mcpServers": {name: entry}})}
or, for Claude Code,
  claude mcp add --transport http {name} {url} --header "Authorization: Bearer {in_shell}"
"""
