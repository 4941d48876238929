import secrets

import pytest

from fumehood import SkillError, skill
from fumehood_skills import SkillConfirmationRequiredError

from ..api.serving import listening_to
from ..conftest import make_server


@skill(requires_confirmation=True, examples=[{"params": {"jar": "A"}}])
def discard(jar: str) -> str:
    """Throw a jar away."""
    return secrets.token_hex()


@pytest.fixture(scope="module")
async def served(needs_bubblewrap):
    async with make_server("bubblewrap", None, [discard], port=0) as up, listening_to(up) as served:
        yield served


async def ask(client, **options):
    with pytest.raises(SkillConfirmationRequiredError) as raised:
        await client.call_function("discard", {"jar": "A"}, **options)
    assert raised.value.status == 428
    return raised.value.confirmation_id


async def test_a_second_step_confirms_a_call_once(client):
    assert [f.name for f in await client.list_functions() if f.requires_confirmation] == ["discard"]
    id = await ask(client)
    assert (await client.call_function("discard", {"jar": "A"}, confirmation_id=id)).success
    with pytest.raises(SkillError, match="used already"):
        await client.call_function("discard", {"jar": "A"}, confirmation_id=id)


async def test_a_confirmation_does_not_cover_other_parameters(client):
    with pytest.raises(SkillError, match="was for another"):
        await client.call_function("discard", {"jar": "B"}, confirmation_id=await ask(client))


async def test_both_steps_may_share_an_idempotency_key(client):
    options = {"idempotency_key": secrets.token_hex()}
    options["confirmation_id"] = await ask(client, **options)
    first = await client.call_function("discard", {"jar": "A"}, **options)
    assert await client.call_function("discard", {"jar": "A"}, **options) == first
