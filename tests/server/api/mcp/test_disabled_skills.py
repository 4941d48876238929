import pytest

from fumehood import AsyncClient, FumehoodError

from ...conftest import make_server


@pytest.fixture(scope="module")
async def server(needs_bubblewrap):
    server = make_server("bubblewrap", name="lab", port=0)
    async with server.configured(skills={"builtin_skills": ["file_read"]}) as started:
        yield started


async def test_tools_that_rest_on_a_disabled_skill_are_not_listed(agent):
    names = {tool.name.partition("_")[0] for tool in (await agent.client.list_tools()).tools}
    assert names == {"search", "load", "plan", "read", "close"}
    assert "turned off" in (await agent.run("1")).text


async def test_rest_says_that_a_skill_is_disabled(listener):
    async with AsyncClient(listener.url, token=listener.token) as client:
        session = await client.create_session()
        assert await session.list_files() == []
        for call in (
            lambda: session.execute("1"),
            lambda: session.run_command(["true"]),
            lambda: session.write_file("a", b""),
            lambda: client.call_function("code_execute", {"code": "1"}, session_id=session.id),
        ):
            with pytest.raises(FumehoodError, match="turned off") as raised:
                await call()
            assert (raised.value.status, raised.value.code) == (403, "skill-disabled")
