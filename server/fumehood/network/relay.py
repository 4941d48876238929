"""Carries one connection between a program in a sandbox and the host that it asked for."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from ipaddress import ip_address

import h11

from fumehood_sandbox import Fault, ProxyConnection
from fumehood_skills import HostGuard, HostRefusedError, HostUnreachableError

from . import tls
from .request import BadRequestError, Destination, destination_of, refusal

QUIET_SECONDS = 300
"""A connection that carries nothing for this long is closed."""
_WEB_PORTS = (80, 443)


class Relay:
    """`count` is told of every byte, and raises `HostRefusedError` once there were too many."""

    def __init__(
        self, program: ProxyConnection, guard: HostGuard, count: Callable[[int], None]
    ) -> None:
        self.destination: Destination | None = None
        self.address: str | None = None
        self._program = program
        self._guard = guard
        self._count = count
        self._parser = h11.Connection(h11.SERVER)
        self._quiet = asyncio.timeout(QUIET_SECONDS)

    async def run(self, on_connected: Callable[[], Awaitable[None]]) -> None:
        """Raises `HostRefusedError` or `HostUnreachableError`, after telling the program."""
        async with self._quiet:
            try:
                request = await self._next_event()
                if not isinstance(request, h11.Request):
                    return None
                self.destination = to = destination_of(request)
                self._count(0)
                reader, self._writer, self.address = await self._guard.connect(to.host, to.port)
            except (h11.ProtocolError, BadRequestError) as error:
                return await self._answer(refusal(400, str(error)[:200]))
            except (HostRefusedError, HostUnreachableError) as error:
                await self._answer(refusal(error.status, error.message))
                raise
            try:
                await on_connected()
                await self._carry(reader, to)
            finally:
                self._writer.transport.abort()

    async def _carry(self, reader: asyncio.StreamReader, to: Destination) -> None:
        if to.forwarded is None:
            await self._answer(b"HTTP/1.1 200 Connection established\r\n\r\n")
        down = asyncio.create_task(self._download(reader))
        up = asyncio.create_task(self._forward(to.forwarded) if to.forwarded else self._tunnel(to))
        try:
            await asyncio.wait([up, down], return_when=asyncio.FIRST_COMPLETED)
            if up.done():
                with contextlib.suppress(OSError):  # It may have answered without reading all.
                    up.result()
            await down
        finally:
            for task in (up, down):
                task.cancel()
            await asyncio.gather(up, down, return_exceptions=True)

    async def _download(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(OSError):
            while data := await reader.read(256 * 1024):
                self._moved(len(data))
                await self._program.write(data)
        await self._program.flush()

    async def _forward(self, request: h11.Request) -> None:
        """Send on one request. Whatever follows it has not been checked, and goes nowhere."""
        sender = h11.Connection(h11.CLIENT)
        await self._upload(sender.send(request))
        while isinstance(event := await self._next_event(), h11.Data):
            await self._upload(sender.send(event))
        await self._upload(sender.send(h11.EndOfMessage()))
        while data := await self._program.read():
            self._count(len(data))
        raise Fault("closed", "The program gave up waiting for the answer.")

    async def _tunnel(self, to: Destination) -> None:
        data = self._parser.trailing_data[0] or await self._program.read()
        if data.startswith(tls.HANDSHAKE):
            data = await self._checked_hello(data, to)
        elif data and to.port in _WEB_PORTS:
            raise _refused(to, "a tunnel to that port must carry TLS")
        while data:
            await self._upload(data)
            data = await self._program.read()
        self._writer.write_eof()

    async def _checked_hello(self, data: bytes, to: Destination) -> bytes:
        while True:
            try:
                name = tls.server_name(data)
                break
            except ValueError:
                raise _refused(to, "its TLS handshake is malformed") from None
            except tls.IncompleteHelloError:
                if not (more := await self._program.read()):
                    return b""
                data += more
        if name is None and _is_address(to.host):
            return data
        if (name or "").lower().removesuffix(".") != to.host.removesuffix("."):
            raise _refused(to, f"TLS asked for another name, {name!r:.100}")
        return data

    async def _next_event(self) -> object:
        while (event := self._parser.next_event()) is h11.NEED_DATA:
            self._parser.receive_data(await self._program.read())
        return event

    async def _upload(self, data: bytes) -> None:
        self._moved(len(data))
        self._writer.write(data)
        await self._writer.drain()

    async def _answer(self, data: bytes) -> None:
        await self._program.write(data)
        await self._program.flush()

    def _moved(self, size: int) -> None:
        self._count(size)
        if not self._quiet.expired():
            self._quiet.reschedule(asyncio.get_running_loop().time() + QUIET_SECONDS)


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _refused(to: Destination, reason: str) -> HostRefusedError:
    message = f"The connection to {to.host!r:.255} was refused: {reason}."
    return HostRefusedError(f"{message} The operator decides which hosts can be reached.")
