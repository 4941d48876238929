"""Runs each test against both clients. The blocking one works in a thread, behind `await`."""

import asyncio
import contextlib
import inspect

import pytest

from fumehood import AsyncClient, BlockingDownload, Client, Download, RemoteExecution, RemoteSession

from ..api.rest.conftest import no_traceback_in_the_log, served

__all__ = ["no_traceback_in_the_log", "served"]


class InThread:
    def __init__(self, blocking):
        self._blocking = blocking

    def __getattr__(self, name):
        member = getattr(self._blocking, name)
        if inspect.isgeneratorfunction(member):
            return lambda *args: _iterate(member(*args))
        if not callable(member):
            return member

        async def call(*args, **kwargs):
            return _wrap(await asyncio.to_thread(member, *args, **kwargs))

        return call

    def __await__(self):
        return self.wait().__await__()

    async def __aenter__(self):
        assert self._blocking.__enter__() is self._blocking
        return self

    async def __aexit__(self, *exception):
        await asyncio.to_thread(self._blocking.__exit__, *exception)

    @contextlib.asynccontextmanager
    async def open_file(self, path):
        with contextlib.ExitStack() as stack:
            download = await asyncio.to_thread(stack.enter_context, self._blocking.open_file(path))
            assert isinstance(download, BlockingDownload)
            yield Download(download.size, _iterate(download.chunks))


def _wrap(value):
    if isinstance(value, list):
        return [_wrap(each) for each in value]
    return InThread(value) if isinstance(value, RemoteSession | RemoteExecution) else value


async def _iterate(iterator):
    while (item := await asyncio.to_thread(next, iterator, None)) is not None:
        yield item


CLIENTS = {
    "blocking": lambda *args, **kwargs: InThread(Client(*args, **kwargs)),
    "asyncio": AsyncClient,
}


@pytest.fixture(params=CLIENTS)
async def connect(request):
    clients = []

    def connect(*args, **kwargs):
        clients.append(CLIENTS[request.param](*args, **kwargs))
        return clients[-1]

    yield connect
    for client in clients:
        await client.close()


@pytest.fixture
def client(connect, served):
    return connect(served.url, token=served.token)


@pytest.fixture
async def session(client):
    session = await client.create_session()
    yield session
    await session.close()
