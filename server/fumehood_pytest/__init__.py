"""The pytest plugin: sessions of the pack under test, as fixtures.

pytest loads it for every project in the environment. So it stands outside the package `fumehood`,
and imports that only when a test asks for one of these fixtures.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from fumehood import CodeExecutionServer, Session
    from fumehood.integrations.testing import AsyncPackSession, PackRunner, PackSession


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("fumehood_pack", "The PACK under test. By default, the one around the tests.")


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    """Run an async test that has one of our sessions, unless another plugin will."""
    test, fixtures = pyfuncitem.obj, pyfuncitem.fixturenames
    ours = "_fumehood_session" in fixtures and "anyio_backend" not in fixtures
    if ours and inspect.iscoroutinefunction(test):
        import asyncio

        pyfuncitem.obj = functools.wraps(test)(lambda **given: asyncio.run(test(**given)))
    try:
        return (yield)
    finally:
        pyfuncitem.obj = test


@pytest.fixture(scope="module")
def pack_server(request: pytest.FixtureRequest) -> CodeExecutionServer:
    """The pack under test. Override this fixture to test another server, or other settings."""
    root, named = request.config.rootpath, request.config.getini("fumehood_pack")
    with _plain_failures():
        return _load(named, root if named else request.path.parent, root)


@pytest.fixture
def pack_session(_fumehood_runner: PackRunner, _fumehood_session: Session) -> PackSession:
    """A new session of the pack, in a real sandbox. Its methods block."""
    from fumehood.integrations.testing import PackSession

    return PackSession(_fumehood_runner.portal, _fumehood_session)


@pytest.fixture
def async_pack_session(
    _fumehood_runner: PackRunner, _fumehood_session: Session
) -> AsyncPackSession:
    """The same session as `pack_session`, with methods to await."""
    from fumehood.integrations.testing import AsyncPackSession

    return AsyncPackSession(_fumehood_runner.portal, _fumehood_session)


@pytest.fixture
def _fumehood_session(
    _fumehood_runner: PackRunner, pack_server: CodeExecutionServer
) -> Iterator[Session]:
    with _plain_failures():
        session = _fumehood_runner.create_session(pack_server)
    yield session
    _fumehood_runner.portal.call(session.close)


@pytest.fixture(scope="session")
def _fumehood_runner() -> Iterator[PackRunner]:
    from anyio.from_thread import start_blocking_portal

    from fumehood.integrations.testing import PackRunner

    with start_blocking_portal() as portal:
        runner = PackRunner(portal)
        yield runner
        runner.stop()


@functools.cache
def _load(named: str, folder: Path, root: Path) -> CodeExecutionServer:
    from fumehood import CodeExecutionServer
    from fumehood.packs.loading import load_pack, load_pack_around
    from fumehood.settings import operator_settings

    with contextlib.chdir(root):
        kind = CodeExecutionServer
        server = load_pack(named, kind) if named else load_pack_around(folder, root, kind)
        return server.configured(**operator_settings(None, {}))


@contextlib.contextmanager
def _plain_failures() -> Iterator[None]:
    from fumehood import FumehoodError

    try:
        yield
    except FumehoodError as error:
        raise pytest.fail.Exception(error.message, pytrace=False) from None
