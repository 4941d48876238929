"""Checks each host that an agent names against the allow-list, before any connection."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable
from ipaddress import ip_address
from typing import TypeAlias

from ..errors import SkillError
from ..threads import run_in_thread
from .addresses import Address, is_public, read_address, read_host
from .allow_list import AllowListEntry

Resolver: TypeAlias = Callable[[str, int], Awaitable[Iterable[str]]]
"""Finds the addresses for `(name, port)`, or raises `OSError`."""

CONNECT_SECONDS = 10
"""How long one address has to answer before the next is tried."""

_LOCALHOST = (ip_address("127.0.0.1"), ip_address("::1"))


class HostRefusedError(SkillError):
    """Raised before connecting, when `host` and `port` are not allowed. Ask the operator."""

    code = "host-refused"
    status = 403

    def __init__(self, message: str, *, host: str = "", port: int = 0) -> None:
        super().__init__(message)
        self.host = host
        self.port = port


class HostUnreachableError(SkillError):
    """An allowed host could not be resolved or reached. Check the name, or try again later."""

    code = "host-unreachable"
    status = 502


class HostGuard:
    """Allows connections only to the hosts on an allow-list.

    Args:
        allow: Names, `*.` wildcards, addresses and CIDR ranges, each with an optional port. With
            no port, an entry means 80 and 443.
        resolver: Replaces the system's DNS resolver.
    """

    def __init__(self, allow: Iterable[str], *, resolver: Resolver | None = None) -> None:
        texts = [allow] if isinstance(allow, str) else allow
        self._entries = [AllowListEntry.parse(text) for text in texts]
        self._resolver = resolver or _system_resolver

    async def check(self, host: str, port: int) -> list[str]:
        """Return the addresses that may be dialled for a host. Dial these, never the name.

        Raises:
            HostRefusedError: It is not listed, or leads only to unlisted non-public addresses.
            HostUnreachableError: It is listed, but has no address.
        """
        try:
            target = read_host(host)
        except ValueError as error:
            raise _refused(host, port, str(error)) from None
        # Before any look-up, since a DNS query can itself carry data out.
        if not self._lists(target, port):
            raise _refused(host, port, "it is not among the allowed hosts and ports")
        if not isinstance(target, str):
            return [str(target)]
        allowed = [
            str(address)
            for address in await self._resolve(target, port)
            if is_public(address)
            or self._lists(address, port)
            or (target == "localhost" and address in _LOCALHOST)
        ]
        if not allowed:
            raise _refused(host, port, "it leads to a non-public address that is not listed")
        return allowed

    async def connect(
        self, host: str, port: int
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter, str]:
        """Check a host, and open a stream to the first checked address that answers."""
        cause = ""
        for address in await self.check(host, port):
            try:
                async with asyncio.timeout(CONNECT_SECONDS):
                    reader, writer = await asyncio.open_connection(address, port)
            except OSError as error:
                cause = type(error).__name__
            else:
                return reader, writer, address
        raise HostUnreachableError(
            f"{host} did not take a connection on port {port} ({cause}). Check the port, or try "
            "again later."
        )

    def _lists(self, host: Address | str, port: int) -> bool:
        return any(entry.covers(host, port) for entry in self._entries)

    async def _resolve(self, name: str, port: int) -> list[Address]:
        cause = "no address"
        try:
            found = await self._resolver(name, port)
        except OSError as error:
            found, cause = [], error.strerror or type(error).__name__
        if addresses := dict.fromkeys(read_address(text.partition("%")[0]) for text in found):
            return list(addresses)
        raise HostUnreachableError(
            f"{name} could not be resolved ({cause}). Check its spelling, or try again later."
        )


async def _system_resolver(name: str, port: int) -> list[str]:
    found = await run_in_thread(
        lambda: socket.getaddrinfo(name, port, type=socket.SOCK_STREAM), "resolver"
    )
    return [str(record[4][0]) for record in found]


def _refused(host: str, port: int, reason: str) -> HostRefusedError:
    return HostRefusedError(
        f"The host {host[:255]!r} (port {port}) was refused: {reason}. The operator decides "
        "which hosts can be reached, so ask them if you need this one.",
        host=host,
        port=port,
    )
