"""Starts, finds and removes the containers."""

import asyncio
import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import docker
import docker.errors
import requests

from ...guest.common.frames import Fault
from ...limits import Limits
from ..base import (
    CPU_PERIOD_MICROSECONDS,
    START_VARIABLES,
    UID,
    BackendSettings,
    Capabilities,
    Environment,
    Link,
    Progress,
    SandboxSpec,
)
from . import image
from .attachment import attach
from .engine import Engine

OWNER_LABEL = "fumehood.owner"
_ID_LABEL = "fumehood.sandbox"
_INFO_KEYS = {"memory": "MemoryLimit", "pids": "PidsLimit", "cpus": "CpuCfsQuota"}
"""For each limit, the flag in which the engine says that it can enforce it."""


@dataclass(frozen=True)
class _Image:
    name: str
    volumes: list[str]


class DockerBackend:
    name = "docker"

    def __init__(self, settings: BackendSettings) -> None:
        self.capabilities = Capabilities(can_attach=settings.reattachable)
        self._settings = settings
        self._engine = Engine()
        self._images: dict[Environment, _Image] = {}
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
        names = [each.name for each in self._images.values()]
        if names and (gone := await self._engine.call(lambda api: image.missing(api, names))):
            raise Fault(
                "backend-unavailable",
                f"The sandbox image {gone[0]} is gone from the Docker engine. "
                "Restart the server, which builds or pulls it again.",
            )
        enforces = frozenset(limit for limit, key in _INFO_KEYS.items() if info.get(key))
        self.capabilities = replace(self.capabilities, enforces=enforces)
        return f"Docker {info.get('ServerVersion')}"

    async def prepare(self, environment: Environment, progress: Progress) -> None:
        loop = asyncio.get_running_loop()

        def report(line: str) -> None:
            loop.call_soon_threadsafe(progress, line)

        def provide(api: docker.APIClient) -> _Image:
            name = image.provide(api, environment, self._settings.build_network, report)
            config = api.inspect_image(name).get("Config") or {}  # type: ignore[no-untyped-call]
            return _Image(name, list(config.get("Volumes") or ()))

        self._images[environment] = await self._engine.call(provide)

    def image_of(self, environment: Environment) -> str:
        """The name of a prepared environment's image."""
        return self._images[environment].name

    async def start(self, spec: SandboxSpec) -> Link:
        id, name = spec.id, _name(spec.id)
        creation = asyncio.create_task(self._engine.call(lambda api: self._create(api, spec)))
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
        config = self._resources(limits)
        fields = {"CpuQuota": "cpu_quota", "CpuPeriod": "cpu_period", "PidsLimit": "pids_limit"}
        body = {name: config[key] for name, key in fields.items() if key in config}

        def update(api: Any) -> None:  # docker-py's own update cannot set PidsLimit.
            url = f"{api.base_url}/v{api.api_version}/containers/{_name(id)}/update"
            try:
                api.post(url, json=body, timeout=api.timeout).raise_for_status()
            except requests.HTTPError as error:
                docker.errors.create_api_error_from_http_exception(error)

        await self._engine.call(update)

    async def attach(self, id: str) -> Link:
        await self.ping(id)
        return await attach(self._engine, _name(id))

    async def ping(self, id: str) -> None:
        labels = [f"{OWNER_LABEL}={self._settings.owner}", f"{_ID_LABEL}={id}"]
        found = await self._engine.call(lambda api: api.containers(filters={"label": labels}))
        if not found:
            raise Fault("sandbox-lost", "its container ended or was killed")
        if found[0].get("State") == "paused":
            raise Fault("backend-unavailable", "The session's container is paused. Unpause it.")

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

    def _create(self, api: docker.APIClient, spec: SandboxSpec) -> None:
        api.create_container(
            self.image_of(spec.environment),
            name=_name(spec.id),
            entrypoint=[spec.command[0]],
            command=[*spec.command[1:]],
            user=f"{UID}:{UID}",
            hostname="sandbox",
            environment=START_VARIABLES,
            working_dir="/",
            labels={OWNER_LABEL: self._settings.owner, _ID_LABEL: spec.id},
            stdin_open=True,
            # Without `detach`, stdin closes with the first connection, and the sandbox ends.
            detach=self.capabilities.can_attach,
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,  # The host's proxy settings can hold a password.
            host_config=api.create_host_config(**self._host_config(spec)),
        )

    def _host_config(self, spec: SandboxSpec) -> dict[str, Any]:
        sizes = spec.limits.tmpfs_sizes()
        shm_size = sizes.pop("/dev/shm")
        # A volume that the image declares would be writable, and of any size.
        tmpfs = dict.fromkeys(
            [*self._images[spec.environment].volumes, "/dev/mqueue"], "ro,size=4k"
        )
        for path, size in sizes.items():
            inodes = max(size // 4096, 1024)
            tmpfs[path] = f"exec,nosuid,nodev,size={size},nr_inodes={inodes},uid={UID},gid={UID}"
        return self._resources(spec.limits) | {
            "network_mode": "none",
            "ipc_mode": "private",
            "read_only": True,
            "cap_drop": ["ALL"],
            "security_opt": self._security,
            "log_config": {"type": "none"},
            "init": False,
            "auto_remove": True,
            "tmpfs": tmpfs,
            "mounts": [_read_only(*each) for each in spec.data.items()],
            "shm_size": shm_size,
            "runtime": self._settings.runtime,
        }

    def _resources(self, limits: Limits) -> dict[str, Any]:
        config: dict[str, Any] = {}
        enforces = self.capabilities.enforces
        if "memory" in enforces:
            config["mem_limit"] = config["memswap_limit"] = limits.bytes_of("memory")
        if "pids" in enforces:
            config["pids_limit"] = limits.pids
        if "cpus" in enforces and limits.cpus:
            config["cpu_period"] = CPU_PERIOD_MICROSECONDS
            config["cpu_quota"] = round(limits.cpus * CPU_PERIOD_MICROSECONDS)
        return config


def _name(id: str) -> str:
    return f"fumehood-{id}"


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
