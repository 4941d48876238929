import pytest

from fumehood import SandboxLostError

from ..conftest import eventually, make_server, value
from ..lab import registry
from .altered_guest import TAKEN_OVER, altered_guest

OUTPUT = "{'op': 'output', 'execution': cell, 'stream': 'stdout', 'text': 'x'}"
MISDEEDS = {
    "garbage": ("write(b'not a frame')", "do not start a frame"),
    "huge frame": (r"write(b'\xf5\x7f\xff\xff\xff\0\0\0\0')", "past the cap"),
    "not json": (r"write(b'\xf5\0\0\0\2\0\0\0\0{x\n')", "not JSON"),
    "deep json": (r"write(b'\xf5\0\0\x80\0\0\0\0\0' + b'[' * 0x8000 + b'\n')", "not JSON"),
    "flood": (f"while True: send({OUTPUT})", "a flood"),
    "unasked reply": ("send({'op': 'reply', 'id': 999})", "a reply to no request"),
    "other cell": ("send({'op': 'result', 'execution': 'e-0', 'status': 'ok'})", "no running cell"),
    "bad result": ("send({'op': 'result', 'execution': cell, 'status': 5})", "malformed"),
    "unknown kind": ("send({'op': 'mount', 'execution': cell})", "unknown kind"),
    "stops reading": ("import time; time.sleep(600)", "did not answer"),
    "half a frame": (r"write(b'\xf5\0\0\1\0\0\0\0\0{')", "did not answer"),
}


@pytest.fixture(scope="module")
async def server(backend_name):
    async with make_server(backend_name, registry(), grace_seconds=2) as started:
        yield started


@pytest.fixture(scope="module")
async def bystander(server):
    session = await server.create_session()
    await session.execute("x = 1")
    return session


@pytest.fixture
async def taken_over(server, bystander):
    with altered_guest("supervisor/cells.py", TAKEN_OVER):
        session = await server.create_session()
    async with session:
        yield session


@pytest.mark.parametrize("misdeed", MISDEEDS)
async def test_that_sandbox_alone_is_destroyed_and_its_session_goes_on(
    server, bystander, taken_over, misdeed
):
    code, reason = MISDEEDS[misdeed]
    with pytest.raises(SandboxLostError, match=reason):
        await taken_over.execute(f"#supervisor\n{code}", timeout_seconds=0.1)
    assert await value(bystander, "x") == "1"

    async def only_the_bystander_is_left():
        return len(await server.backend.list()) == 1

    await eventually(only_the_bystander_is_left)
    result = await (await server.get_session(taken_over.id)).execute("2")
    assert (result.value, result.variables) == ("2", "lost") and reason in result.notices[0]
    assert len(await taken_over.list_executions()) == 2


async def test_an_upload_to_a_sandbox_that_stopped_reading_is_not_drawn_into_memory(taken_over):
    taken = 0

    async def endless():
        nonlocal taken
        while True:
            taken += 1
            yield bytes(1 << 20)

    answer_once_then_stop = (
        "import time\nhonest = host._on_message\n"
        "host._on_message = lambda *frame: (honest(*frame), time.sleep(600))\n"
        "send({'op': 'result', 'execution': cell, 'status': 'ok'})"
    )
    await taken_over.execute(f"#supervisor\n{answer_once_then_stop}")
    with pytest.raises(SandboxLostError, match="did not answer"):
        await taken_over.write_file("big", endless())
    assert 1 <= taken <= 2


async def test_a_sandbox_cannot_invent_a_state(taken_over):
    forged = "{'op': 'result', 'execution': cell, 'status': 'ok', 'states': ['admin', 'lab.dried']}"
    assert (await taken_over.execute(f"#supervisor\nsend({forged})")).states == ["lab.dried"]
