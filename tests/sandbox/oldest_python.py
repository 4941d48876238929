"""A base image with the oldest Python that the guest runtime promises to run on."""

import functools
import hashlib
import io
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import docker
import docker.errors

from tests.conftest import BASE_IMAGE, unavailable

VERSION = "3.10"
_OFFICIAL = f"python:{VERSION}-slim"
_DOCKERFILE = f"""
FROM {BASE_IMAGE}
COPY python /opt/python
RUN echo /opt/python/lib > /etc/ld.so.conf.d/python.conf && ldconfig \\
    && ln -sf /opt/python/bin/python{VERSION} /usr/local/bin/python3 \\
    && ln -sf python3 /usr/local/bin/python
""".encode()
_NOT_NEEDED = ("__pycache__", "test", "site-packages", "idlelib", f"config-{VERSION}-")


@functools.cache
def base_image():
    """The official image. Where another base image is set, that one with this machine's Python.

    A base image is set where no registry can be reached.
    """
    engine = docker.from_env()
    try:
        if os.environ.get("FUMEHOOD_BASE_IMAGE") and (prefix := _installation()):
            return _build(engine, prefix)
        if not engine.images.list(_OFFICIAL):
            engine.images.pull(_OFFICIAL)
        return _OFFICIAL
    except docker.errors.APIError as error:
        unavailable(
            f"There is no image with Python {VERSION} ({error.explanation}). Pull {_OFFICIAL}, or "
            f"set FUMEHOOD_BASE_IMAGE and install Python {VERSION} with uv, pyenv or conda."
        )
    finally:
        engine.close()


def _installation():
    """The folder of a Python that has one to itself, as those of uv, pyenv and conda do."""
    if not shutil.which("uv"):
        return None
    found = subprocess.run(
        ["uv", "python", "find", "--system", "--no-project", VERSION],
        env={**os.environ, "PYENV_VERSION": VERSION},
        capture_output=True,
        text=True,
    )
    if found.returncode:
        return None
    prefix = Path(found.stdout.strip()).resolve().parents[1]
    return None if prefix in (Path("/usr"), Path("/usr/local")) else prefix


def _build(engine, prefix):
    inputs = _DOCKERFILE + os.fsencode(prefix)
    tag = f"fumehood-test-python{VERSION}:{hashlib.sha256(inputs).hexdigest()[:16]}"
    if engine.images.list(tag):
        return tag
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as tar:
        dockerfile = tarfile.TarInfo("Dockerfile")
        dockerfile.size = len(_DOCKERFILE)
        tar.addfile(dockerfile, io.BytesIO(_DOCKERFILE))
        for part in (f"bin/python{VERSION}", "lib"):
            tar.add(prefix / part, f"python/{part}", filter=_if_needed)
    context.seek(0)
    engine.images.build(
        fileobj=context, custom_context=True, tag=tag, network_mode="none", rm=True, forcerm=True
    )
    return tag


def _if_needed(member):
    return None if Path(member.name).name.startswith(_NOT_NEEDED) else member
