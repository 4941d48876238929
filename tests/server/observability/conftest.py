import pytest

from fumehood.access.tokens import issue_token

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


async def token_for(served, user):
    return (await issue_token(served.server.storage.tokens, user))[1]


async def stored_entries(server, **filters):
    return [entry async for page in server.storage.audit.find(**filters) for entry in page]
