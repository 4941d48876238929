import asyncio
import functools
import os
import secrets
import signal

import platformdirs
import pytest
from hypothesis import settings

from fumehood_sandbox import BackendSettings, Environment, Fault, choose_backend

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The pytest runs that tests start need none of the heavy plugins, nor this run's options.
os.environ["PYTEST_ADDOPTS"] = "-p no:schemathesis -p no:hypothesispytest"

# A shell's background job ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

BASE_IMAGE = os.environ.get("FUMEHOOD_BASE_IMAGE") or "python:3.12-slim"
CACHE_DIR = platformdirs.user_cache_path("fumehood")
LIBRARIES = ["rdkit", "pandas", "matplotlib", "openpyxl"]
"""The chemistry pack's requirements. Tests that need libraries share them, to install only once."""


def environment(requirements=(), **changes):
    return Environment(tuple(requirements), **{"base_image": BASE_IMAGE} | changes)


async def ready_backend(name, installed=None, progress=lambda line: None, **settings):
    """A backend with an owner of its own, so that no test sees another's sandboxes."""
    values = {"owner": f"test-{secrets.token_hex(6)}", "cache_dir": CACHE_DIR} | settings
    return await choose_backend(
        name, BackendSettings(**values), installed or environment(), progress
    )


def unavailable(reason):
    """Skip the test, except in CI, where a skip would hide that nothing was tested."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@functools.cache
def _why_unavailable(name):
    async def try_it():
        backend = await ready_backend(name)
        await backend.close()

    try:
        # With a factory, the runner leaves the loop of the async fixtures as the current one.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(try_it())
    except Fault as fault:
        if fault.code != "backend-unavailable":
            raise
        return str(fault).partition("\n")[2]
    return None


def _require(name):
    if reason := _why_unavailable(name):
        unavailable(reason)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", params=["docker", "bubblewrap"])
def backend_name(request):
    _require(request.param)
    return request.param


@pytest.fixture(scope="session")
def needs_docker():
    _require("docker")


@pytest.fixture(scope="session")
def needs_bubblewrap():
    _require("bubblewrap")
