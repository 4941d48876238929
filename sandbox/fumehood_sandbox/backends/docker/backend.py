"""Starts, finds and removes the containers."""

import asyncio
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import docker
import docker.errors

from ...guest.common.frames import Fault
from ...limits import Limits
from ..base import CPU_PERIOD_MICROSECONDS, START_VARIABLES, UID, BackendSettings, Link, Progress
from . import image
from .attachment import attach
from .engine import Engine

OWNER_LABEL = "fumehood.owner"
_ID_LABEL = "fumehood.sandbox"
_CONTROLLERS = {"memory": "MemoryLimit", "pids": "PidsLimit", "cpu": "CpuCfsQuota"}


class DockerBackend:
    name = "docker"

    def __init__(self, settings: BackendSettings) -> None:
        self.controllers: frozenset[str] = frozenset()
        self.outlives_server = settings.reattachable
        self.image = ""
        self._settings = settings
        self._engine = Engine()
        self._volumes: list[str] = []
        self._security = ["no-new-privileges"]

    async def check(self) -> str:
        try:
            info = await self._engine.call(lambda api: api.info())
        except Fault as fault:  # An engine that refuses even this is as good as none.
            raise Fault("backend-unavailable", str(fault)) from None
        if info.get("OSType") != "linux":
            raise Fault(
                "backend-unavailable", "The Docker engine is not set to run Linux containers."
            )
        runtime = self._settings.runtime
        if runtime and runtime not in info.get("Runtimes", {}):
            raise Fault(
                "install-failed",
                f"The Docker engine has no runtime {runtime!r}. Install it, or choose one of: "
                f"{', '.join(info.get('Runtimes', {}))}.",
            )
        if "name=seccomp,profile=unconfined" in (info.get("SecurityOptions") or ()):
            self._security = ["no-new-privileges", "seccomp=builtin"]
        if self.image and not await self._engine.call(lambda api: _has_image(api, self.image)):
            raise Fault(
                "backend-unavailable",
                f"The sandbox image {self.image} is gone from the Docker engine. "
                "Restart the server, which builds or pulls it again.",
            )
        self.controllers = frozenset(name for name, key in _CONTROLLERS.items() if info.get(key))
        return f"Docker {info.get('ServerVersion')}"

    async def prepare(self, progress: Progress) -> None:
        loop = asyncio.get_running_loop()

        def report(line: str) -> None:
            loop.call_soon_threadsafe(progress, line)

        self.image = await self._engine.call(lambda api: image.provide(api, self._settings, report))
        details = await self._engine.call(lambda api: api.inspect_image(self.image))  # type: ignore[no-untyped-call]
        self._volumes = list((details.get("Config") or {}).get("Volumes") or ())

    async def start(self, id: str, limits: Limits, command: Sequence[str]) -> Link:
        name = _name(id)
        creation = asyncio.create_task(
            self._engine.call(lambda api: self._create(api, id, limits, command))
        )
        try:
            await asyncio.shield(creation)
        except asyncio.CancelledError:
            # The engine goes on to make the container, and never removes one that did not start.
            with contextlib.suppress(Fault):
                await creation
                await self.destroy(id)
            raise
        link = None
        try:
            link = await attach(self._engine, name)
            await self._engine.call(lambda api: api.start(name))
        except BaseException:
            if link:
                link.close()
            await self.destroy(id)
            raise
        return link

    async def lower(self, id: str, limits: Limits) -> None:
        config = self._host_config(limits)
        fields = {"CpuQuota": "cpu_quota", "CpuPeriod": "cpu_period", "PidsLimit": "pids_limit"}
        body = {name: config[key] for name, key in fields.items() if key in config}

        def update(api: Any) -> None:  # docker-py's own update cannot set PidsLimit.
            api._result(api._post_json(api._url("/containers/{0}/update", _name(id)), data=body))

        await self._engine.call(update)

    async def attach(self, id: str) -> Link:
        if not await self._find(id, status="running"):
            raise Fault("sandbox-lost", "its container is gone")
        return await attach(self._engine, _name(id))

    async def destroy(self, id: str) -> None:
        await self._engine.call(lambda api: _remove(api, _name(id)))

    async def list(self) -> list[str]:
        labels = [f"{OWNER_LABEL}={self._settings.owner}", _ID_LABEL]
        found = await self._engine.call(
            lambda api: api.containers(all=True, filters={"label": labels})
        )
        return [container["Labels"][_ID_LABEL] for container in found]

    async def close(self) -> None:
        self._engine.close()

    async def _find(self, id: str, status: str) -> bool:
        labels = [f"{OWNER_LABEL}={self._settings.owner}", f"{_ID_LABEL}={id}"]
        filters = {"label": labels, "status": status}
        return bool(await self._engine.call(lambda api: api.containers(filters=filters)))

    def _create(
        self, api: docker.APIClient, id: str, limits: Limits, command: Sequence[str]
    ) -> None:
        api.create_container(
            self.image,
            name=_name(id),
            entrypoint=[command[0]],
            command=[*command[1:]],
            user=f"{UID}:{UID}",
            hostname="sandbox",
            environment=START_VARIABLES,
            working_dir="/",
            labels={OWNER_LABEL: self._settings.owner, _ID_LABEL: id},
            stdin_open=True,
            # Without `detach`, stdin closes with the first connection, and the sandbox ends.
            detach=self.outlives_server,
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,  # The host's proxy settings can hold a password.
            host_config=api.create_host_config(**self._host_config(limits)),
        )

    def _host_config(self, limits: Limits) -> dict[str, Any]:
        sizes = limits.tmpfs_sizes()
        shm_size = sizes.pop("/dev/shm")
        # A volume that the image declares would be writable, and of any size.
        tmpfs = dict.fromkeys([*self._volumes, "/dev/mqueue"], "ro,size=4k")
        for path, size in sizes.items():
            inodes = max(size // 4096, 1024)
            tmpfs[path] = f"exec,nosuid,nodev,size={size},nr_inodes={inodes},uid={UID},gid={UID}"
        config: dict[str, Any] = {
            "network_mode": "none",
            "ipc_mode": "private",
            "read_only": True,
            "cap_drop": ["ALL"],
            "security_opt": self._security,
            "log_config": {"type": "none"},
            "init": False,
            "auto_remove": True,
            "tmpfs": tmpfs,
            "mounts": [_read_only(*each) for each in self._settings.data.items()],
            "shm_size": shm_size,
            "runtime": self._settings.runtime,
        }
        if "memory" in self.controllers:
            config["mem_limit"] = config["memswap_limit"] = limits.bytes_of("memory")
        if "pids" in self.controllers:
            config["pids_limit"] = limits.pids
        if "cpu" in self.controllers and limits.cpus:
            config["cpu_period"] = CPU_PERIOD_MICROSECONDS
            config["cpu_quota"] = round(limits.cpus * CPU_PERIOD_MICROSECONDS)
        return config


def _name(id: str) -> str:
    return f"fumehood-{id}"


def _has_image(api: docker.APIClient, name: str) -> bool:
    try:
        api.inspect_image(name)  # type: ignore[no-untyped-call]
    except docker.errors.ImageNotFound:
        return False
    return True


def _read_only(inside: str, source: Path) -> dict[str, object]:
    # Older engines would leave a mount below the source writable, so none is taken along.
    mount = {"Type": "bind", "Source": str(source), "Target": inside}
    return {**mount, "ReadOnly": True, "BindOptions": {"NonRecursive": True}}


def _remove(api: docker.APIClient, name: str) -> None:
    with contextlib.suppress(docker.errors.NotFound):
        try:
            api.remove_container(name, force=True, v=True)
        except docker.errors.APIError as error:
            if error.status_code != 409:
                raise
            api.wait(name, timeout=60, condition="removed")  # The engine is removing it already.
