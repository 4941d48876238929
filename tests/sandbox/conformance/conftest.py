"""One suite for every backend, and for the oldest Python that the guest runs on.

A module's tests share `sandbox` unless they would damage it.
"""

import pytest

from tests.sandbox import oldest_python
from tests.sandbox.driver import opened, started, value


@pytest.fixture(scope="module", params=["docker", "bubblewrap", "docker-oldest-python"])
def platform(request):
    """A backend's name and settings. Checking that it is available takes a loop of its own."""
    name, _, oldest = request.param.partition("-")
    request.getfixturevalue(f"needs_{name}")
    return name, {"base_image": oldest_python.base_image()} if oldest else {}


@pytest.fixture(scope="module")
async def backend(platform):
    name, settings = platform
    async with opened(name, **settings) as backend:
        if "base_image" in settings:
            async with started(backend) as sandbox:
                version = await value(sandbox, "import sys; sys.version")
            assert version.startswith(f"{oldest_python.VERSION}.")
        yield backend


@pytest.fixture(scope="module")
async def sandbox(backend):
    async with started(backend) as sandbox:
        yield sandbox
