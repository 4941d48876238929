"""Starts and ends the sandboxes."""

import asyncio
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...guest.common.frames import Fault
from ...limits import Limits
from ..base import BackendSettings, Capabilities, Environment, Link, Progress, SandboxSpec
from . import seccomp, virtualenv
from .arguments import arguments
from .cgroups import Cgroups
from .process import Process

_MIN_VERSION = (0, 8)
"""The first with both `--size` and `--disable-userns`."""
_INSTALL = {
    "apt-get": "sudo apt-get install -y bubblewrap",
    "dnf": "sudo dnf install -y bubblewrap",
    "pacman": "sudo pacman -S bubblewrap",
    "zypper": "sudo zypper install -y bubblewrap",
    "apk": "sudo apk add bubblewrap",
}
_NAMESPACE_SWITCHES = {
    "kernel/apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel/unprivileged_userns_clone": ("0", "1"),
    "user/max_user_namespaces": ("0", "15000"),
}


class BubblewrapBackend:
    name = "bubblewrap"

    def __init__(self, settings: BackendSettings) -> None:
        self._settings = settings
        self._cgroups = Cgroups()
        controllers = self._cgroups.controllers
        enforces = frozenset("cpus" if name == "cpu" else name for name in controllers)
        self.capabilities = Capabilities(enforces, dies_with_server=True)
        self._program = shutil.which("bwrap") or ""
        self._environments: dict[Environment, Path] = {}
        self._processes: dict[str, Process] = {}

    async def check(self) -> str:
        if sys.platform != "linux" or platform.machine() not in seccomp.ARCHITECTURES:
            raise _unavailable("Bubblewrap needs Linux on x86_64 or aarch64. Use Docker here.")
        if self._settings.runtime:
            raise _cannot_honour("runtime")
        if not self._program:
            commands = (command for tool, command in _INSTALL.items() if shutil.which(tool))
            fix = next(commands, "your package manager's command for bubblewrap")
            raise _unavailable(f"Bubblewrap is not installed. Run: {fix}")
        try:
            return await self._try_out()
        except (OSError, subprocess.CalledProcessError) as error:
            raise _unavailable(
                f"Bubblewrap does not run ({error}). It needs Linux 5.3 or later; "
                "on such a system, install it again."
            ) from None

    async def _try_out(self) -> str:
        said = await asyncio.to_thread(subprocess.check_output, [self._program, "--version"])
        name = said.decode().strip()
        if tuple(map(int, re.findall(r"\d+", name)[:2])) < _MIN_VERSION:
            raise _unavailable(f"{name} cannot limit disk space. Install 0.8 or later.")
        trial = self._spawn(Limits(), [str(virtualenv.INTERPRETER), "-ISc", ""], None, {})
        try:
            await trial.init_pid()
            if await trial.wait():
                reason = trial.stderr_tail().strip()
                raise _unavailable(f"Bubblewrap cannot make a sandbox ({reason}). {_remedy()}")
        finally:
            await trial.kill()
        return name

    async def prepare(self, environment: Environment, progress: Progress) -> None:
        if environment.image:
            raise _cannot_honour("image")
        if environment.system_packages:
            progress(
                "Bubblewrap uses the host's system packages, and does not install "
                f"{', '.join(environment.system_packages)}."
            )
        self._environments[environment] = await virtualenv.provide(
            environment, self._settings.cache_dir, progress
        )
        self._cgroups.remove_stale()

    async def start(self, spec: SandboxSpec) -> Link:
        id, limits, environment = spec.id, spec.limits, self._environments[spec.environment]
        try:
            await asyncio.to_thread(self._cgroups.create, id, limits)
            read_only = {**self._cgroups.counters(id), **spec.data}
            process = self._processes[id] = self._spawn(
                limits, spec.command, environment, read_only
            )
            # PID 1 waits for the runtime on stdin, so it is in its cgroup before it forks.
            if pid := await process.init_pid():
                await asyncio.to_thread(self._cgroups.join, id, pid)
                return await process.link()
            await process.wait()
            raise Fault("sandbox-failed", f"Bubblewrap failed: {process.stderr_tail().strip()}")
        except BaseException as error:
            await self.destroy(id)
            if isinstance(error, OSError):
                raise Fault("sandbox-failed", f"The sandbox could not be set up: {error}") from None
            raise

    async def lower(self, id: str, limits: Limits) -> None:
        try:
            await asyncio.to_thread(self._cgroups.limit, id, limits)
        except OSError as error:
            raise Fault("sandbox-failed", f"The limits could not be lowered: {error}") from None

    async def attach(self, id: str) -> Link:
        raise Fault("sandbox-lost", "a bubblewrap sandbox ends with its server")

    async def ping(self, id: str) -> None:
        """The link is a socket on this machine, so nothing can be in its way."""

    async def destroy(self, id: str) -> None:
        if process := self._processes.pop(id, None):
            await process.kill()
        await asyncio.to_thread(self._cgroups.remove, id)

    async def list(self) -> list[str]:
        return [*self._processes]

    async def close(self) -> None:
        """There is no connection to close."""

    def _spawn(
        self,
        limits: Limits,
        command: Sequence[str],
        environment: Path | None,
        read_only: Mapping[str, Path],
    ) -> Process:
        fds = []

        def as_fd(content: str | bytes) -> int:
            read_fd, write_fd = os.pipe()
            fds.append(read_fd)
            with open(write_fd, "wb") as pipe:
                pipe.write(content.encode() if isinstance(content, str) else content)
            return read_fd

        try:
            words = ["--seccomp", str(as_fd(seccomp.program(platform.machine())))]
            words += arguments(limits, command, environment, read_only, as_fd)
            return Process(self._program, words, fds)
        finally:
            for fd in fds:
                os.close(fd)


def _unavailable(message: str) -> Fault:
    return Fault("backend-unavailable", message)


def _cannot_honour(setting: str) -> Fault:
    return _unavailable(f"Bubblewrap cannot honour `{setting}`. Unset it, or use Docker.")


def _remedy() -> str:
    if os.geteuid() == 0 and not shutil.which("setpriv", path="/usr/bin:/bin"):
        return "As root it needs setpriv. Install util-linux, or run as an ordinary user."
    for name, (restricting, allowing) in _NAMESPACE_SWITCHES.items():
        switch = Path("/proc/sys", name)
        if os.geteuid() and switch.exists() and switch.read_text().strip() == restricting:
            return (
                "This system restricts the user namespaces that it needs. "
                f"Run: sudo sysctl -w {name.replace('/', '.')}={allowing}"
            )
    return "Inside a container it cannot make namespaces; use the Docker backend there."
