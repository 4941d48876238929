"""A container's stdin and stdout, straight from the engine's socket to the event loop.

docker-py's own attach reads the HTTP response through a buffer, which can swallow the first bytes
of a container that is already writing.
"""

import asyncio
import ssl
import struct
from urllib.parse import urlsplit

from ...guest.common.frames import Fault
from ..base import Link
from .engine import Engine

_HEADER = struct.Struct("!BxxxI")
_STDOUT = 1
_BUFFER = 1 << 20


class Attachment(Link):
    """Sorts the engine's interleaved stream into stdout and stderr."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        super().__init__(reader, writer)
        self._header = b""
        self._stream = self._left = 0
        self._stderr = b""

    async def read(self) -> bytes:
        while data := await super().read():
            if stdout := self._sort(memoryview(data)):
                return stdout
        return b""

    def stderr_tail(self) -> str:
        return self._stderr.decode("utf-8", "replace")

    def _sort(self, data: memoryview) -> bytes:
        stdout = []
        while data:
            if self._left:
                part, data = data[: self._left], data[self._left :]
                self._left -= len(part)
                if self._stream == _STDOUT:
                    stdout.append(part)
                else:
                    self._stderr = (self._stderr + part)[-2000:]
            else:
                missing = _HEADER.size - len(self._header)
                self._header, data = self._header + data[:missing], data[missing:]
                if len(self._header) == _HEADER.size:
                    self._stream, self._left = _HEADER.unpack(self._header)
                    self._header = b""
        return b"".join(stdout)


async def attach(engine: Engine, container: str) -> Attachment:
    try:
        async with asyncio.timeout(30):
            reader, writer = await _connect(engine)
            try:
                writer.write(
                    f"POST /v{engine.api_version}/containers/{container}/attach"
                    "?stream=1&stdin=1&stdout=1&stderr=1 HTTP/1.1\r\nHost: docker\r\n"
                    "Connection: Upgrade\r\nUpgrade: tcp\r\nContent-Length: 0\r\n\r\n".encode()
                )
                status = (await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")[0].decode("latin-1")
                if status.split()[1:2] not in (["101"], ["200"]):
                    raise Fault("sandbox-failed", f"Docker refused to attach ({status}).")
            except BaseException:
                writer.transport.abort()
                raise
    except (OSError, asyncio.IncompleteReadError) as error:
        raise engine.unreachable(error) from None
    return Attachment(reader, writer)


async def _connect(engine: Engine) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if engine.host.startswith("unix:"):
        path = "/" + engine.host.removeprefix("unix:").lstrip("/")
        return await asyncio.open_unix_connection(path, limit=_BUFFER)
    url, context = urlsplit(engine.host), None
    if engine.tls or url.scheme == "https":
        context = ssl.create_default_context(cafile=engine.tls and engine.tls.ca_cert)
        if engine.tls and not engine.tls.verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if engine.tls and engine.tls.cert:
            context.load_cert_chain(*engine.tls.cert)
    port = url.port or (2376 if context else 2375)
    return await asyncio.open_connection(url.hostname, port, ssl=context, limit=_BUFFER)
