import pytest

from fumehood.access.tokens import Tokens

from ..api.serving import serving


@pytest.fixture(scope="module")
async def served(needs_bubblewrap):
    async with serving() as served:
        yield served


@pytest.fixture
async def session(served):
    async with await served.server.create_session(user_id="owner") as started:
        yield started


async def entries(served, **filters):
    response = await served.http.get("/v1/audit", params=filters)
    assert response.status_code == 200, response.text
    return response.json()


def summary(found):
    return [(each["kind"], each["name"], each["outcome"]) for each in reversed(found)]


def token_for(served, user):
    return Tokens(served.server.state.store).create(user)[1]
