import logging

import pytest

from ..serving import serving


@pytest.fixture(scope="module")
async def served(needs_bubblewrap, tmp_path_factory):
    settings = {"public_hosts": ["lab.example"], "allowed_origins": ["https://app.example"]}
    async with serving(tmp_path_factory.mktemp("guide"), **settings) as served:
        yield served


@pytest.fixture
def http(served):
    return served.http


@pytest.fixture
async def session(http):
    """The route of a new session."""
    path = f"/v1/sessions/{(await http.post('/v1/sessions')).json()['id']}"
    yield path
    await http.delete(path)


@pytest.fixture(autouse=True)
def no_traceback_in_the_log(caplog):
    yield
    records = caplog.get_records("call")
    assert not [each for each in records if each.exc_info and each.levelno >= logging.ERROR]
