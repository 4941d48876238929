"""The interface that every backend implements."""

import asyncio
import contextlib
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..limits import Limits

Progress = Callable[[str], None]

UID = 65534
"""`nobody`, whom every image knows and who owns nothing."""
START_VARIABLES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
"""Large blocks in huge pages have 512 times fewer page-table entries for the standby's fork."""
CPU_PERIOD_MICROSECONDS = 100_000


@dataclass(frozen=True)
class BackendSettings:
    """What holds for all the sandboxes of one server. A backend is made from this alone."""

    owner: str
    """Marks this server's sandboxes, so that it never touches another's."""
    cache_dir: Path
    runtime: str | None = None
    build_network: str | None = None
    reattachable: bool = False
    """Whether sandboxes should outlive their connection, where the backend can have them do so."""


@dataclass(frozen=True)
class Environment:
    """What is installed in a sandbox: packages on `base_image`, or else the ready `image`."""

    requirements: tuple[str, ...] = ()
    system_packages: tuple[str, ...] = ()
    base_image: str = "python:3.12-slim"
    image: str | None = None

    def digest(self, *more: str) -> str:
        """A short hash of the packages and of `more`, to name a cached installation by."""
        parts = [sorted(self.requirements), sorted(self.system_packages), more]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class SandboxSpec:
    """One sandbox to start."""

    id: str
    environment: Environment
    command: Sequence[str]
    """What to run as PID 1, as a user other than root."""
    limits: Limits
    data: Mapping[str, Path] = field(default_factory=dict)
    """Folders and files to mount read-only, by their path in the sandbox."""


@dataclass(frozen=True)
class Capabilities:
    """What a backend can do on this machine. Sessions report no more than it declares."""

    enforces: frozenset[str] = frozenset()
    """Which of `memory`, `pids` and `cpus` it limits for a sandbox as a whole, as a cgroup does.

    For `memory` and `pids` the guest otherwise sets an rlimit on each process.
    """
    can_attach: bool = False
    """Whether a sandbox outlives its link, so that this server or the next can attach again."""
    dies_with_server: bool = False
    """Whether a sandbox is sure to end with the server's process, and so needs no lease."""


class Link:
    """A sandbox's stdin and stdout. Whoever gets one from a backend closes it."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def read(self) -> bytes:
        """Return the next bytes of stdout, or no bytes once it has closed or broken."""
        with contextlib.suppress(OSError):
            return await self._reader.read(1 << 20)
        return b""

    def write(self, data: bytes) -> None:
        """Queue bytes for stdin. On a closed link they are dropped."""
        if not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        """Wait until most of the queued bytes have been sent, or the link has closed."""
        with contextlib.suppress(OSError):
            await self._writer.drain()

    def close(self) -> None:
        """Close both directions at once, and drop what is queued."""
        self._writer.transport.abort()

    def stderr_tail(self) -> str:
        """The end of what the process wrote to stderr, to explain why it ended."""
        return ""


class Backend(Protocol):
    """Starts isolated processes, and hands back a `Link` to each.

    Methods fail only with `Fault`. The code `backend-unavailable` means that the backend cannot be
    used or reached now, and says nothing about any sandbox.
    """

    name: str
    capabilities: Capabilities
    """Known once `check` has returned."""

    async def check(self) -> str:
        """Return a few words on what isolates sandboxes, such as "Docker 26.1".

        Raise `backend-unavailable`, with the fix, if none can be started now. This is called before
        any other method, and again for each readiness probe.
        """

    async def prepare(self, environment: Environment, progress: Progress) -> None:
        """Install an environment unless it is cached, and tell `progress` of each slow step.

        Raise `install-failed` if its packages cannot be installed.
        """

    async def start(self, spec: SandboxSpec) -> Link:
        """Start a sandbox in a prepared environment, and return the link to its PID 1.

        It must have no network, no privileges, and nothing writable but the folders of
        `spec.limits.tmpfs_sizes()`. A start that fails or is cancelled leaves nothing behind.
        """

    async def lower(self, id: str, limits: Limits) -> None:
        """Apply the `cpus` and `pids` of `limits` to a running sandbox, where they are enforced."""

    async def attach(self, id: str) -> Link:
        """Return a new link to a running sandbox. Raise `sandbox-lost` only if it is gone."""

    async def ping(self, id: str) -> None:
        """Return once the way to a sandbox is shown to be clear, without asking the sandbox.

        A sandbox that is silent meanwhile is taken to hang. Raise `sandbox-lost` if it is gone.
        """

    async def destroy(self, id: str) -> None:
        """End a sandbox, and return once all that it held is free. A missing one is no error.

        The id is one that this backend has started, attached to or listed.
        """

    async def list(self) -> list[str]:
        """Return the ids of all this owner's sandboxes, whichever server process started them."""

    async def close(self) -> None:
        """Free what the backend itself holds. Sandboxes that can be attached to run on."""
