import logging

import pytest

from ..conftest import make_server
from .simulated_backend import Engine, SimulatedBackend

ENTRY_POINTS = f"[fumehood.backends]\nsimulated = {SimulatedBackend.__module__}:SimulatedBackend\n"


@pytest.fixture(scope="package", autouse=True)
def installed_backend(tmp_path_factory):
    """The simulated backend is added as any package would add one: by its entry point."""
    metadata = tmp_path_factory.mktemp("packages") / "simulated-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: simulated\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(metadata.parent)
        yield


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr(SimulatedBackend, "engine", Engine())
    return SimulatedBackend.engine


@pytest.fixture
def new_server(engine, tmp_path):
    """Makes servers on one state folder."""
    return lambda **settings: make_server("simulated", **{"state_dir": tmp_path} | settings)


@pytest.fixture(autouse=True)
def no_unplanned_failure(caplog, request):
    yield
    failures = [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
    assert "caplog" in request.function.__wrapped__.__code__.co_varnames or not failures


async def sandbox_of(engine, session):
    return engine.sandboxes[(await session.info()).sandbox_id]


async def statuses(*sessions):
    return [(await each.info()).status for each in sessions]
