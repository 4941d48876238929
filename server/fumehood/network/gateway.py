"""Serves one sandbox's proxy, within the operator's caps."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

import h11

from fumehood_sandbox import Fault, ProxyConnection, Sandbox, parse_size
from fumehood_skills import HostGuard, HostRefusedError, HostUnreachableError

from ..config import ServerConfig
from .relay import Relay

MAX_AT_ONCE = 32
"""Further connections wait for one of these to end."""


@dataclass(frozen=True)
class ConnectionReport:
    """What became of a connection. One that is allowed can still be refused for what it carries."""

    outcome: Literal["allowed", "refused", "unreachable"]
    host: str
    port: int
    address: str | None
    reason: str = ""


class Gateway:
    def __init__(
        self, config: ServerConfig, report: Callable[[ConnectionReport], Awaitable[None]]
    ) -> None:
        self._config = config
        self._guard = HostGuard(config.allow_hosts)
        self._report = report
        self._bytes_left = parse_size(config.network_bytes)
        self._free_connections = asyncio.Semaphore(MAX_AT_ONCE)

    async def serve(self, sandbox: Sandbox) -> None:
        """Return when the sandbox has ended, or has made all the connections that it may."""
        relays: set[asyncio.Task[None]] = set()
        # If every connection is waiting for a site, nothing else would notice the end.
        sandbox.ended.add_done_callback(lambda _: self._free_connections.release())
        try:
            with contextlib.suppress(Fault):
                for _ in range(self._config.network_connections):
                    await self._free_connections.acquire()
                    relays.add(task := asyncio.create_task(self._relay(await sandbox.accept())))
                    task.add_done_callback(relays.discard)
                sandbox.shut_proxy()
                reason = self._over(f"{self._config.network_connections:,} connections")
                await self._report(ConnectionReport("refused", "*", 0, None, reason))
                await asyncio.wait([sandbox.ended])
        finally:
            for task in relays:
                task.cancel()
            await asyncio.gather(*relays, return_exceptions=True)

    async def _relay(self, program: ProxyConnection) -> None:
        relay = Relay(program, self._guard, self._count)

        async def report(
            outcome: Literal["allowed", "refused", "unreachable"], reason: str = ""
        ) -> None:
            assert relay.destination
            host, port = relay.destination.host[:255], relay.destination.port
            await self._report(ConnectionReport(outcome, host, port, relay.address, reason))

        try:
            await relay.run(lambda: report("allowed"))
        except HostRefusedError as error:
            await report("refused", error.message)
        except HostUnreachableError as error:
            await report("unreachable", error.message)
        except (Fault, TimeoutError, h11.ProtocolError):
            pass  # The program hung up, fell silent or garbled its request.
        finally:
            with contextlib.suppress(Fault):
                await program.close()
            self._free_connections.release()

    def _count(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise HostRefusedError(self._over(f"{self._config.network_bytes} of network traffic"))

    @staticmethod
    def _over(cap: str) -> str:
        return f"This sandbox has used up its {cap}. The operator decides this limit."
