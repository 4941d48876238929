"""Parses and matches the entries of an allow-list of hosts."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network

from ..errors import ConfigError
from .addresses import Address, read_host

_WEB_PORTS = frozenset({80, 443})
# An IPv6 address has colons of its own, so its port comes after brackets or a prefix length.
_WITH_PORT = re.compile(r"([^:]*|\[.*\]|.*/[0-9]+):([^:]*)")


@dataclass(frozen=True)
class AllowListEntry:
    """A name, a `*.` wildcard or a range of addresses, and the ports allowed there."""

    target: str | IPv4Network | IPv6Network
    ports: frozenset[int]

    @classmethod
    def parse(cls, text: str) -> "AllowListEntry":
        """Read an entry, or raise `ConfigError`."""
        try:
            if "://" in text:
                raise ValueError("leave out the scheme and the path")
            if match := _WITH_PORT.fullmatch(text):
                return cls(_target(match[1]), frozenset({_port(match[2])}))
            return cls(_target(text), _WEB_PORTS)
        except ValueError as error:
            raise ConfigError(
                f"{text[:300]!r} cannot be an allowed host: {error}. Entries look like "
                "example.org, *.example.org, example.org:8443, 10.1.0.0/16 or [fd00::1]:5432."
            ) from None

    def covers(self, host: Address | str, port: int) -> bool:
        """Whether the entry lists a host, as `read_host` spells it, on this port."""
        if port not in self.ports:
            return False
        if not isinstance(self.target, str):
            return not isinstance(host, str) and host in self.target
        if self.target.startswith("*."):
            return isinstance(host, str) and host.endswith(self.target[1:])
        return host == self.target


def _port(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", text) or not 0 < int(text) < 2**16:
        raise ValueError("a port is a number from 1 to 65535")
    return int(text)


def _target(text: str) -> str | IPv4Network | IPv6Network:
    if text.startswith("*."):
        if not isinstance(parent := read_host(text[2:]), str):
            raise ValueError("a wildcard goes before a name, and addresses take a CIDR range")
        return f"*.{parent}"
    if text.startswith("[") and text.endswith("]") and "/" in text:
        text = text[1:-1]
    base, slash, length = text.partition("/")
    host = read_host(base)
    if not slash:
        return host if isinstance(host, str) else ip_network(host)
    if isinstance(host, str) or not re.fullmatch(r"[0-9]{1,3}", length):
        raise ValueError("a slash goes only between an address and its prefix length")
    if host.version == 4 and ":" in base:
        raise ValueError("write an IPv4-mapped range as plain IPv4")
    return ip_network(f"{host}/{length}")
