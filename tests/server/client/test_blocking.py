"""`Client` behaves as ordinary blocking code does, though its methods are written as async."""

import asyncio
import inspect
import pydoc
import signal
import socket
import subprocess
import sys
import threading
import typing
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from unittest import mock

import httpx
import pytest

import fumehood
from fumehood import Client, ExecutionResult, Output, RemoteExecution, RemoteSession
from fumehood.client.facade import run_inline

from ..api.serving import GATED
from ..cli.serving import serving


@pytest.fixture(scope="module")
def served(needs_bubblewrap, tmp_path_factory):
    """A server in another process, since these tests block their own."""
    with serving(tmp_path_factory.mktemp("state"), "--backend", "bubblewrap") as served:
        yield served


@pytest.fixture
def session(served):
    with Client(served.url, served.token) as client, client.create_session() as session:
        yield session


def run_program(served, session, code):
    start = (
        "import os, sys, fumehood\n"
        "session = fumehood.Client(*sys.argv[1:3]).get_session(sys.argv[3])\n"
    )
    command = [sys.executable, "-c", start + code, served.url, served.token, session.id]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    ("method", "returns"),
    [
        (Client.list_sessions, list[RemoteSession]),
        (RemoteSession.execute, ExecutionResult),
        (RemoteSession.start, RemoteExecution),
        (RemoteSession.stream, Iterator[Output | ExecutionResult]),
        (RemoteSession.open_file, AbstractContextManager[fumehood.BlockingDownload]),
        (fumehood.PackSession.read_file, bytes),
    ],
)
def test_a_signature_names_the_blocking_result(method, returns):
    assert inspect.signature(method).return_annotation == returns
    assert typing.get_type_hints(method)["return"] == returns


@pytest.mark.parametrize("kind", [Client, RemoteSession, RemoteExecution])
def test_help_shows_the_docstrings_and_nothing_async(kind):
    shown = pydoc.render_doc(kind, renderer=pydoc.plaintext).partition("inherited from")[0]
    assert "async " not in shown
    assert "(self, *args" not in shown
    for name, method in inspect.getmembers(getattr(fumehood, f"Async{kind.__name__}")):
        if inspect.isfunction(method) and not name.startswith("_"):
            assert method.__doc__.splitlines()[0] in shown
            assert getattr(kind, name).__qualname__ == f"{kind.__name__}.{name}"


def test_a_mock_of_it_blocks_and_checks_arguments():
    session = mock.create_autospec(RemoteSession, instance=True)
    assert not inspect.isawaitable(session.execute("1"))
    with pytest.raises(TypeError):
        session.execute("1", timeout=1)


def test_it_works_inside_an_event_loop_and_its_stream_outlives_that(session):
    events = session.stream(GATED)

    async def notebook_cell():
        hooks = sys.get_asyncgen_hooks()
        assert isinstance(next(events), Output)
        session.write_file("go", iter([b"a"]))
        assert session.read_file("go") == b"a"
        assert sys.get_asyncgen_hooks() == hooks

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(notebook_cell())
    assert list(events)[-1].value == "'through'"


def test_threads_share_it_and_none_waits_for_another(session):
    def echo(n):
        return int(session.run_command(["echo", str(n)]).stdout)

    execution = session.start(GATED)
    with ThreadPoolExecutor(5) as threads:
        waiting = threads.submit(execution.wait)
        assert list(threads.map(echo, range(20))) == list(range(20))
        session.write_file("go", "")
        assert waiting.result().value == "'through'"


def test_a_forked_child_uses_connections_of_its_own(served, session):
    code = """
def sockets():
    links = [f"/proc/self/fd/{fd}" for fd in os.listdir("/proc/self/fd")]
    found = [os.readlink(link) for link in links if os.path.lexists(link)]
    return {each for each in found if each.startswith("socket:")}

parents = sockets()
if os.fork() == 0:
    print(session.execute("6 * 7").value, len(sockets() - parents), flush=True)
    os._exit(0)
os.wait()
print(session.execute("6 * 8").value, len(sockets() - parents))
"""
    assert run_program(served, session, code) == "42 1\n48 0\n"


def test_a_program_exits_quietly_with_a_stream_and_a_download_half_read(served, session):
    session.write_file("a", bytes(2**22))
    code = f"""
import threading
opened = session.open_file("a")
chunks, events = opened.__enter__().chunks, session.stream({GATED!r})
next(chunks), next(events)
print(threading.active_count())
"""
    assert run_program(served, session, code) == "1\n"


def test_ctrl_c_ends_a_wait_and_hangs_up():
    def interrupt_and_read_on(listener):
        with listener.accept()[0] as connection, connection.makefile("rb") as request:
            first_line = request.readline()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            request.read()
            return first_line

    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        ThreadPoolExecutor() as threads,
        Client(f"http://127.0.0.1:{silent.getsockname()[1]}", "token") as client,
    ):
        hung_up = threads.submit(interrupt_and_read_on, silent)
        with pytest.raises(KeyboardInterrupt):
            client.list_tools()
        assert hung_up.result(timeout=60).startswith(b"GET /v1/tools")


def test_a_download_is_piped_into_an_upload_piece_by_piece_in_the_callers_thread(session):
    data, readers = bytes(range(256)) * 8192, []
    session.write_file("a", data)

    def noted(chunks):
        for chunk in chunks:
            readers.append(threading.current_thread())
            yield chunk

    with session.open_file("a") as download:
        session.write_file("b", noted(download.chunks), size=download.size)
    assert session.read_file("b") == data
    assert len(readers) > 1
    assert set(readers) == {threading.current_thread()}


@pytest.mark.parametrize("error", [StopIteration(), KeyboardInterrupt(), httpx.ReadError("mine")])
def test_an_error_in_the_block_of_a_download_stays_as_it_is_and_closes_it(session, error):
    session.write_file("a", "text")
    with pytest.raises(type(error)) as raised, session.open_file("a") as download:
        raise error
    assert raised.value is error
    with pytest.raises(httpx.StreamClosed):
        next(download.chunks)


def test_an_async_iterable_is_refused(session):
    async def chunks():
        yield b"a"

    with pytest.raises(fumehood.InvalidRequestError, match="AsyncClient"):
        session.write_file("a", chunks())


def test_a_method_that_suspends_fails_and_does_not_hang():
    with pytest.raises(RuntimeError, match="needs an event loop"):
        run_inline(lambda: asyncio.sleep(0))
