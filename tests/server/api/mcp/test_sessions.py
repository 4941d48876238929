import asyncio
import re

import httpx2
import pytest

from fumehood.access.caller import Caller
from fumehood.api.listener import listening
from fumehood.api.mcp import HttpEndpoint, endpoint
from fumehood.sessions.functions import OWNER

from ...conftest import make_server
from .conftest import NEW, OLD, connect


async def test_a_named_session_keeps_its_variables_on_every_backend(backend_name):
    server = make_server(backend_name, name="lab", port=0)
    async with server, listening(server) as listener:
        async with connect(listener, OLD) as agent:
            id = (await agent.run("x = 21")).session_id
        async with connect(listener, NEW) as agent:
            answer = await agent.run("x * 2", session_id=id)
    assert re.fullmatch("s-[0-9a-f]+", id)
    assert answer.text == f"session_id: {id}\nstatus: ok\nvalue:\n42"
    assert answer.result.structured_content is None


async def test_first_calls_at_once_share_the_connections_session(server, connected):
    answers = await asyncio.gather(*(connected.run(f"x{n} = 1") for n in range(5)))
    (session,) = await server.list_sessions()
    assert {answer.session_id for answer in answers} == {session.id}


async def test_two_connections_never_share_a_session(listener, agent, revision):
    async with connect(listener, revision) as other:
        assert (await agent.run("1")).session_id != (await other.run("1")).session_id


async def test_naming_a_session_does_not_make_it_the_connections(server, connected):
    other = await server.create_session(user_id=OWNER)
    await connected.run("1", session_id=other.id)
    assert (await connected.run("1")).session_id != other.id


@pytest.mark.parametrize("code", ["x", "dry()"])
async def test_a_stateless_call_that_forgot_its_id_is_told_to_pass_it(listener, code):
    async with connect(listener, NEW) as agent:
        first = await agent.run("x = weigh(1)")
        second = await agent.run(code)
        again = await agent.run(code, session_id=second.session_id)
    assert second.session_id != first.session_id
    assert "pass the earlier session_id" in second.text
    assert again.failed
    assert "earlier session_id" not in again.text


async def test_an_unknown_id_and_anothers_are_the_same_error(server, agent):
    theirs = await server.create_session(user_id="someone")
    for id in ("s-unknown", theirs.id):
        for tool, arguments in {
            "execute_lab_code": {"code": "1"},
            "wait_lab_execution": {"execution_id": "e-1"},
            "plan_lab_workflow": {"goal": "dry"},
            "read_lab_file": {"path": "a"},
            "write_lab_file": {"path": "a", "content": ""},
            "close_lab_session": {},
            "price": {"grams": 1},
        }.items():
            answer = await agent.call(tool, session_id=id, **arguments)
            assert answer.failed
            assert answer.text.startswith(f"There is no session '{id}'")
    assert await server.list_sessions() == [theirs]


@pytest.mark.parametrize("named", [False, True])
async def test_after_a_close_the_next_call_gets_a_new_session(server, connected, named):
    id = (await connected.run("1")).session_id
    closed = await connected.call("close_lab_session", session_id=id if named else None)
    assert (closed.failed, closed.session_id) == (False, id)
    assert not await server.list_sessions()
    assert (await connected.run("1")).session_id not in (id, None)


async def test_a_session_closed_elsewhere_is_reported_once(server, connected):
    id = (await connected.run("1")).session_id
    await (await server.get_session(id)).close()
    assert "session is gone" in (await connected.run("1")).text
    assert not (await connected.run("1")).failed


async def test_reading_planning_waiting_and_closing_start_no_sandbox(server, agent):
    assert not (await agent.call("plan_lab_workflow", goal="dry")).failed
    for answer in (
        await agent.call("read_lab_file", path="a"),
        await agent.call("wait_lab_execution", execution_id="e-1"),
        await agent.call("close_lab_session"),
    ):
        assert answer.failed
        assert "Pass the session_id" in answer.text
    assert not await server.list_sessions()


class Users:
    """Speaks to an endpoint as any user, which the one token of a listener cannot."""

    def __init__(self, server, app):
        self.server, self.app = server, app

    async def send(self, user, verb="POST", headers=(), **message):
        async def as_user(scope, receive, send):
            await self.app({**scope, "state": {"caller": Caller(self.server, user)}}, receive, send)

        headers = {"Accept": "application/json, text/event-stream", **dict(headers)}
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(as_user)) as http:
            body = {"jsonrpc": "2.0", "id": 1, **message}
            return await http.request(verb, "http://localhost/mcp", json=body, headers=headers)

    async def connect(self, user):
        client = {"name": "test", "version": "1"}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        opened = await self.send(user, method="initialize", params=params)
        return {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}

    async def run(self, user, headers, **params):
        params |= {"name": "execute_lab_code", "arguments": {"code": "1"}}
        return await self.send(user, headers=headers, method="tools/call", params=params)


@pytest.fixture
async def users(server, no_sessions):
    app = HttpEndpoint(server)
    async with app.run():
        yield Users(server, app)


async def test_a_connection_does_not_exist_for_another_user(users):
    headers = await users.connect(OWNER)
    assert (await users.run("someone", headers)).status_code == 404
    assert (await users.send("someone", "DELETE", headers)).status_code == 404
    assert "status: ok" in (await users.run(OWNER, headers)).text


async def test_an_answer_is_plain_json_unless_there_is_progress_to_stream(users):
    headers = await users.connect(OWNER)
    plain = await users.run(OWNER, headers)
    assert plain.headers["content-type"] == "application/json"
    assert "status: ok" in plain.json()["result"]["content"][0]["text"]

    code = "import time; print('begun'); time.sleep(1)"
    params = {"name": "execute_lab_code", "arguments": {"code": code}}
    params["_meta"] = {"progressToken": 1}
    streamed = await users.send(OWNER, headers=headers, method="tools/call", params=params)
    assert streamed.headers["content-type"] == "text/event-stream"
    assert streamed.text.index("notifications/progress") < streamed.text.index("status: ok")


async def test_a_user_who_may_not_run_code_gets_no_sandbox(server, users):
    assert "needs permission" in (await users.run("guest", await users.connect("guest"))).text
    assert not await server.list_sessions()


async def test_a_connection_id_means_nothing_on_the_stateless_revision(server, users):
    headers = {
        "Mcp-Session-Id": "made-up",
        "Mcp-Protocol-Version": NEW,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "execute_lab_code",
    }
    meta = {
        "io.modelcontextprotocol/protocolVersion": NEW,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    for _ in range(2):
        assert "status: ok" in (await users.run(OWNER, headers, _meta=meta)).text
    assert len(await server.list_sessions()) == 2


async def test_the_connection_used_longest_ago_gives_way(server, users, monkeypatch):
    connections = [await users.connect(OWNER) for _ in range(3)]
    monkeypatch.setattr(endpoint, "MAX_CONNECTIONS", 2)
    for position in (0, 1, 0, 2, 0):
        await users.run(OWNER, connections[position])
    assert len(await server.list_sessions()) == 3
    await users.run(OWNER, connections[1])
    assert len(await server.list_sessions()) == 4
