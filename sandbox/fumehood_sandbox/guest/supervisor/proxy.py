"""Listens on the sandbox's HTTP proxy port, and forwards each connection to the host."""

from __future__ import annotations

import _socket
import os

from ..common.frames import Fault
from .event_loop import EventLoop
from .request import Request
from .streams import Streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket

PORT = 3128


class Proxy:
    def __init__(self, loop: EventLoop, streams: Streams, enabled: bool) -> None:
        self._loop = loop
        self._streams = streams
        self._request: Request | None = None
        self._listener: socket.socket | None = None
        if enabled:
            from socket import create_server

            self._listener = create_server(("127.0.0.1", PORT), backlog=128)
            self._listener.setblocking(False)
            for name, value in {
                "http_proxy": f"http://127.0.0.1:{PORT}",
                "https_proxy": f"http://127.0.0.1:{PORT}",
                "no_proxy": "localhost,127.0.0.1",
            }.items():
                os.environ[name] = os.environ[name.upper()] = value

    def accept(self, request: Request) -> None:
        if self._listener is None:
            raise Fault("closed", "This sandbox has no proxy.")
        self._request = request
        self._loop.on_readable(self._listener.fileno(), self._on_connection)

    def pause(self) -> None:
        """Leave connections waiting, until a host asks for one."""
        self._request = None
        if self._listener:
            self._loop.on_readable(self._listener.fileno(), None)

    def shut(self, request: Request) -> None:
        self.pause()
        if self._listener:
            self._listener.close()
            self._listener = None

    def _on_connection(self) -> None:
        assert self._listener and self._request
        try:
            connection = self._listener.accept()[0]
        except OSError:
            return
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        self._streams.add(self._request.args["handle"], connection.detach(), "The connection")
        self._request.reply()
        self.pause()
