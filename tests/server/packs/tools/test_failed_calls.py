import pytest

from fumehood import CodeExecutionServer, ServerConfig, ToolRegistry


def mark() -> None:
    """Reach a state."""


def fail() -> None:
    """Fail half way."""
    raise ValueError("half way")


@pytest.fixture(scope="module")
async def server(needs_bubblewrap):
    registry = ToolRegistry()
    registry.add(mark, produces={"t.fresh"})
    registry.add(mark, produces={"t.ready"}, name="get_ready")
    registry.add(fail, invalidates={"t.fresh"})
    registry.add(
        fail, {"t.ready"}, {"t.done"}, {"t.fresh"}, name="spoil", invalidates_on_failure=True
    )
    async with CodeExecutionServer(ServerConfig(name="t", backend="bubblewrap"), registry) as it:
        yield it


async def states_after(server, code):
    async with await server.create_session() as session:
        result = await session.execute(code)
        return result.error.name, result.states


async def test_a_failed_call_changes_no_state_by_default(server):
    assert await states_after(server, "mark(); fail()") == ("ValueError", ["t.fresh"])


async def test_a_tool_can_invalidate_on_failure_and_still_produces_nothing(server):
    assert await states_after(server, "mark(); get_ready(); spoil()") == ("ValueError", ["t.ready"])


async def test_a_call_refused_as_too_early_invalidates_nothing(server):
    assert await states_after(server, "mark(); spoil()") == ("StateError", ["t.fresh"])
