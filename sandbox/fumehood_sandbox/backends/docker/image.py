"""The sandbox image: built once from the Dockerfile, and found again by a hash of its inputs."""

import io
from collections import deque
from pathlib import Path

import docker
import docker.errors
import docker.utils

from ...guest.common.frames import Fault
from ..base import Environment, Progress


def dockerfile() -> bytes:
    packaged = Path(__file__).parents[1] / "Dockerfile"
    return (
        packaged if packaged.exists() else Path(__file__).parents[4] / "Dockerfile"
    ).read_bytes()


def provide(
    api: docker.APIClient, environment: Environment, network: str | None, progress: Progress
) -> str:
    """Return the name of an image that has the environment, pulling or building it if needed."""
    if environment.image:
        pull_if_missing(api, environment.image, progress)
        return environment.image
    base = pull_if_missing(api, environment.base_image, progress)
    tag = "fumehood-sandbox:" + environment.digest(base, dockerfile().decode())
    if not _id_of(api, tag):
        build(api, environment, network, tag, progress)
    return tag


def missing(api: docker.APIClient, names: list[str]) -> list[str]:
    return [name for name in names if not _id_of(api, name)]


def _id_of(api: docker.APIClient, name: str) -> str | None:
    try:
        return str(api.inspect_image(name)["Id"])  # type: ignore[no-untyped-call]
    except docker.errors.NotFound:
        return None


def pull_if_missing(api: docker.APIClient, name: str, progress: Progress) -> str:
    if found := _id_of(api, name):
        return found
    progress(f"Pulling the image {name}")
    repository, tag = docker.utils.parse_repository_tag(name)
    problem = None
    try:
        for event in api.pull(repository, tag or "latest", stream=True, decode=True):
            problem = event.get("error", problem)
            if event.get("status") == "Pull complete":
                progress(f"  layer {event.get('id')} pulled")
    except docker.errors.APIError as error:
        problem = error.explanation
    if found := _id_of(api, name):
        return found
    raise Fault(
        "backend-unavailable",
        f"The image {name} cannot be pulled ({problem}). "
        "Set FUMEHOOD_BASE_IMAGE to an image with python3 that the engine has or can reach.",
    )


def build(
    api: docker.APIClient,
    environment: Environment,
    network: str | None,
    tag: str | None,
    progress: Progress,
    *,
    fresh: bool = False,
) -> str:
    """Build the image and return its id. A `fresh` build uses no cached layer."""
    wanted = ", ".join([*environment.system_packages, *environment.requirements]) or "plain Python"
    progress(f"Building the sandbox image with {wanted}. This happens once.")
    if network is None and not {"bridge", "podman"} & {each["Name"] for each in api.networks()}:
        network = "host"  # An engine without a bridge has no other way to reach a package index.
    id = tag or ""
    last_lines: deque[str] = deque(maxlen=25)
    for event in api.build(
        fileobj=io.BytesIO(dockerfile()),
        target="sandbox",
        tag=tag,
        buildargs={
            "BASE_IMAGE": environment.base_image,
            "SYSTEM_PACKAGES": " ".join(environment.system_packages),
            "REQUIREMENTS": "\n".join(environment.requirements),
        },
        network_mode=network,
        nocache=fresh,
        rm=True,
        forcerm=True,
        decode=True,
    ):
        if "error" in event:
            said = "\n".join(last_lines) or event["error"]
            raise Fault(
                "install-failed",
                f"The sandbox image could not be built with {wanted}. The installer said:\n{said}\n"
                "Correct the requirements, or set build_network if no index can be reached.",
            )
        id = event.get("aux", {}).get("ID", id)
        text = event.get("stream", "").replace("\x1b[91m", "").replace("\x1b[0m", "")
        for line in filter(None, map(str.strip, text.splitlines())):
            if not line.startswith(("Step ", "--->", "Removing intermediate", "━")):
                last_lines.append(line)
                progress(f"  {line}")
    return id
