"""An image that is built to be pushed, and the exact versions that went into it."""

import dataclasses
import json

import docker
import docker.types
import docker.utils

from ...guest.common.frames import Fault
from ..base import Environment, Progress
from . import image


@dataclasses.dataclass(frozen=True)
class Contents:
    """Versions by package name."""

    python: dict[str, str]
    debian: dict[str, str]


@dataclasses.dataclass(frozen=True)
class Release:
    id: str
    base_digest: str | None
    """The base image's lasting name. One that no registry holds has none."""
    contents: Contents
    base_contents: Contents


def build(
    api: docker.APIClient,
    environment: Environment,
    network: str | None,
    progress: Progress,
    *,
    fresh: bool,
) -> Release:
    """Build the sandbox image, with no name yet. A `fresh` build uses no cached layer."""
    base = image.pull_if_missing(api, environment.base_image, progress)
    digests = api.inspect_image(base).get("RepoDigests") or [None]  # type: ignore[no-untyped-call]
    id = image.build(api, environment, network, None, progress, fresh=fresh)
    return Release(
        id, digests[0], _contents(api, id, environment), _contents(api, base, environment)
    )


def name(api: docker.APIClient, release: Release, tag: str) -> None:
    api.tag(release.id, *docker.utils.parse_repository_tag(tag))


def _contents(api: docker.APIClient, id: str, environment: Environment) -> Contents:
    python, debian = {}, {}
    if environment.requirements:
        listing = _output(api, id, "python3", "-m", "pip", "list", "--format=json")
        python = {each["name"]: each["version"] for each in json.loads(listing)}
    if environment.system_packages:
        fields = r"${db:Status-Status} ${Package} ${Version}\n"
        rows = map(str.split, _output(api, id, "dpkg-query", "-W", "-f", fields).splitlines())
        debian = {row[1]: row[2] for row in rows if row[0] == "installed"}
    return Contents(python, debian)


def _output(api: docker.APIClient, id: str, *command: str) -> str:
    container = api.create_container(
        id,
        entrypoint=[*command],
        environment={"PIP_DISABLE_PIP_VERSION_CHECK": "1"},
        use_config_proxy=False,
        host_config=api.create_host_config(
            network_mode="none",
            cap_drop=["ALL"],
            log_config=docker.types.LogConfig(type="json-file"),
        ),
    )["Id"]
    try:
        api.start(container)
        if api.wait(container, timeout=120)["StatusCode"]:
            raise Fault(
                "install-failed",
                f"The image's packages cannot be listed. {command[0]} said:\n"
                f"{api.logs(container).decode(errors='replace')}"
                "Use a base image with pip, and for system_packages one based on Debian.",
            )
        return api.logs(container, stderr=False).decode(errors="replace")
    finally:
        api.remove_container(container, force=True, v=True)
