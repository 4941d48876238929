"""The connection to the engine. docker-py blocks, and its exceptions stop here."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import docker
import docker.errors
import docker.utils
import requests
import urllib3

from ...guest.common.frames import Fault

T = TypeVar("T")
_DEFAULT_HOST = "unix:///var/run/docker.sock"
_CERTIFICATES = "ca.pem, cert.pem and key.pem in DOCKER_CERT_PATH, or those of the Docker context"


class _DirectClient(docker.APIClient):
    """Ignores the variables meant for the web, as attaching does.

    requests would let REQUESTS_CA_BUNDLE replace the engine's authority, and use HTTPS_PROXY.
    """

    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        self.trust_env = False  # Not after `__init__`, which already asks for the version.
        return super().request(*args, **kwargs)


class Engine:
    """Found as the `docker` command finds it: by DOCKER_HOST, else by the current context."""

    def __init__(self) -> None:
        self.host = _DEFAULT_HOST
        self.tls: Any = None
        self._api: docker.APIClient | None = None
        self._threads: ThreadPoolExecutor | None = None

    @property
    def api_version(self) -> str:
        return str(self._connect().api_version)

    async def call(self, work: Callable[[docker.APIClient], T]) -> T:
        # Threads of its own, so that an engine that hangs holds up nothing else.
        self._threads = self._threads or ThreadPoolExecutor(thread_name_prefix="fumehood-docker")
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._threads, lambda: work(self._connect()))
        except docker.errors.APIError as error:
            raise Fault("sandbox-failed", f"Docker refused: {error.explanation}") from None
        except (
            docker.errors.DockerException,
            requests.RequestException,
            urllib3.exceptions.HTTPError,
            OSError,
        ) as error:
            raise self.unreachable(error) from None

    def unreachable(self, error: Exception) -> Fault:
        if isinstance(error, docker.errors.TLSParameterError):
            return Fault(
                "backend-unavailable",
                f"A file for TLS to the Docker engine is missing. Check {_CERTIFICATES}.",
            )
        if "Permission denied" in str(error) and not self.tls:
            return Fault(
                "backend-unavailable",
                f"This user may not use the Docker engine at {self.host}. "
                "Run `sudo usermod -aG docker $USER` and log in again.",
            )
        advice = "Start one, or point DOCKER_HOST at one."
        if self.tls:  # An engine that refuses a client's certificate may just hang up.
            advice += f" If it runs, check {_CERTIFICATES}. The cause: {error}"
        return Fault("backend-unavailable", f"No Docker engine answers at {self.host}. {advice}")

    def close(self) -> None:
        if self._api:
            self._api.close()
        if self._threads:
            self._threads.shutdown(wait=False)
            self._threads = None

    def _connect(self) -> docker.APIClient:
        if self._api is None:
            if os.environ.get("DOCKER_HOST"):
                found = docker.utils.kwargs_from_env()
                self.host, self.tls = found["base_url"], found.get("tls")
            elif context := docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT")):
                self.host = (context.Host or _DEFAULT_HOST).replace("http+unix:", "unix:")
                self.tls = context.TLSConfig
            if not self.host.startswith(("unix:", "tcp:", "http:", "https:")):
                raise Fault(
                    "backend-unavailable",
                    f"The Docker engine at {self.host} cannot be attached to. Use a unix:// or "
                    "tcp:// address; over SSH, forward the engine's socket with `ssh -L`.",
                )
            self._api = _DirectClient(
                self.host, version="auto", timeout=5, tls=self.tls or False, max_pool_size=32
            )
            _share_one_pool(self._api)
            self._api.timeout = 120  # Only the question whether an engine is there must be quick.
        return self._api


def _share_one_pool(api: docker.APIClient) -> None:
    """For a Unix socket docker-py keeps a pool for each URL, so one for each container."""
    if adapter := getattr(api, "_custom_adapter", None):
        pool_for = adapter.get_connection
        adapter.get_connection = lambda url, proxies=None: pool_for(api.base_url)
