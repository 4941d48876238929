"""Listens on a port, inside the caller's event loop."""

import asyncio
import contextlib
import errno
import ipaddress
import socket
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

import uvicorn
from starlette.types import ASGIApp

from fumehood_skills import ConfigError

from ..access.tokens import owners_token
from ..server import CodeExecutionServer
from ..storage.served_url import announcing
from .app import create_app

_KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so they never reuse a closing one."""
_FINISH_SECONDS = 0.25


@dataclass(frozen=True)
class Listener:
    """Where a server listens, and the token that it wants."""

    url: str
    token: str = field(repr=False)
    token_is_new: bool


@contextlib.asynccontextmanager
async def listening(server: CodeExecutionServer) -> AsyncIterator[Listener]:
    """Serve a started server at its `host` and `port`. Signals are left to the caller."""
    bound = await _bind(server)
    try:
        # Only now, so that a token is never made by a start that fails before showing it.
        token, token_is_new = owners_token(server.config, server.state_folder)
        web = _WebServer(create_app(server))
    except BaseException:
        bound.close()
        raise
    serving = asyncio.create_task(web.serve([bound]))
    # No sooner, even if the caller is cancelled: the loop watches the descriptor until then.
    serving.add_done_callback(lambda _: bound.close())
    try:
        await asyncio.wait([serving, web.accepting], return_when=asyncio.FIRST_COMPLETED)
        if web.accepting.done():
            with announcing(server.state_folder.path, _url(bound)):
                yield Listener(_url(bound), token, token_is_new)
    finally:
        # Some releases of uvicorn skip their shutdown when told to exit while starting.
        web.accepting.add_done_callback(lambda _: setattr(web, "should_exit", True))
        await asyncio.shield(serving)


class _WebServer(uvicorn.Server):
    def __init__(self, app: ASGIApp) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                lifespan="on",
                http="h11",  # httptools, which would be taken if installed, caps no header.
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            )
        )
        self.accepting: asyncio.Future[None] = asyncio.Future()

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        self.accepting.set_result(None)
        await super().main_loop()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Let requests finish, then cancel them so that they say why, then cut them off."""
        for each in self.servers:
            each.close()
        for connection in list(self.server_state.connections):
            connection.shutdown()
        await self._let_requests_finish()
        for task in self.server_state.tasks:
            task.cancel()
        await self._let_requests_finish()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await self._let_requests_finish()
        await self.lifespan.shutdown()

    async def _let_requests_finish(self) -> None:
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=_FINISH_SECONDS)


async def _bind(server: CodeExecutionServer) -> socket.socket:
    host, port = server.config.host, server.config.port
    try:
        found = await asyncio.get_running_loop().getaddrinfo(
            host.strip("[]"), port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )
    except (OSError, UnicodeError) as error:
        raise ConfigError(
            f"The host {host!r} has no address ({error}). Give --host one of this machine's."
        ) from None
    family, kind, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if not ipaddress.ip_address(address[0]).is_loopback:
        _require_strong_limits(server)
    try:
        with contextlib.ExitStack() as stack:
            # asyncio sets TCP_NODELAY only on the connections of a socket that names its protocol.
            bound = stack.enter_context(socket.socket(family, kind, protocol))
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            bound.bind(address)
            bound.listen()
            stack.pop_all()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ConfigError(
                f"Port {port} on {host} is in use. Stop the program that has it, or choose "
                "another with --port or FUMEHOOD_PORT (0 takes any free one)."
            ) from None
        raise ConfigError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another address with --host and --port."
        ) from None
    return bound


def _require_strong_limits(server: CodeExecutionServer) -> None:
    weak = sorted({"memory", "pids"} - server.backend.capabilities.enforces)
    if weak and not server.config.allow_weak_limits:
        raise ConfigError(
            f"No cgroup limits a sandbox's {' and '.join(weak)} on {server.backend.name} here, so "
            f"one session could exhaust the machine, and {server.config.host} is open to others. "
            "Listen on 127.0.0.1, use a backend with cgroups, or accept the risk with "
            "FUMEHOOD_ALLOW_WEAK_LIMITS=true."
        )


def _url(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
