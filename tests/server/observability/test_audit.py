import hashlib
import http.server
import json
import threading
import time

import pytest

from ..api.mcp.conftest import NEW, OLD, connect
from ..api.serving import problem
from ..conftest import make_server, running
from .conftest import entries, stored_entries, summary, token_for


async def test_all_that_a_session_did_is_on_record_after_it_is_closed(served):
    http = served.http
    id = (await http.post("/v1/sessions")).json()["id"]
    path = f"/v1/sessions/{id}"
    await http.post(f"{path}/execute", json={"code": "weigh(1); 1 / 0"})
    await http.post(f"{path}/execute", json={"code": "true", "language": "bash"})
    await http.post(f"{path}/tools/weigh", json={"arguments": {"grams": 2}})
    await http.post(f"{path}/commands", json={"argv": ["false"]})
    await http.put(f"{path}/files/notes", content=b"abc")
    await http.delete(f"{path}/files/notes")
    await http.delete(f"{path}/files/notes")
    await http.post("/v1/functions/order", json={"params": {"item": "salt"}, "session_id": id})
    await http.delete(path)
    found = await entries(served, session=id)
    assert summary(found) == [
        ("session", "start", "ok"),
        ("code", "python", "error"),
        ("code", "bash", "ok"),
        ("tool", "weigh", "ok"),
        ("command", "false", "error"),
        ("file", "write", "ok"),
        ("file", "delete", "ok"),
        ("file", "delete", "failed"),
        ("function", "order", "failed"),
        ("session", "end", "ok"),
    ]
    assert {each["user_id"] for each in found} == {"owner"}
    assert len({each["request_id"] for each in found}) == len(found)
    cell = found[-2]["detail"]
    assert (cell["code"], cell["tools"]) == ("weigh(1); 1 / 0", {"weigh": 1})
    assert cell["error"]["code"] == "ZeroDivisionError"
    assert found[0]["detail"]["closed_by"] == "owner"


async def test_a_cells_calls_and_denials_carry_the_cells_request_id(served, session):
    await served.http.post(
        f"/v1/sessions/{session.id}/execute",
        json={"code": "next_ticket(note='hi')\nopen_safe()"},
        headers={"X-Request-ID": "job-7"},
    )
    found = await entries(served, session=session.id, kind="function")
    assert summary(found) == [
        ("function", "next_ticket", "ok"),
        ("function", "open_safe", "denied"),
    ]
    assert {each["request_id"] for each in found} == {"job-7"}
    assert found[1]["detail"]["params"] == {"note": "hi"}


@pytest.mark.parametrize("revision", [OLD, NEW])
async def test_each_mcp_call_has_its_own_request_id(served, revision):
    async with connect(served, revision) as agent:
        id = (await agent.call("execute_python_code", code="1")).session_id
        await agent.call("execute_python_code", code="2", session_id=id)
    first, second = (each["request_id"] for each in await entries(served, session=id, kind="code"))
    assert first and second and first != second


async def test_code_is_on_record_before_it_ends(served, session):
    execution = await running(session)
    (entry,) = await entries(served, session=session.id, outcome="started")
    assert "time.sleep" in entry["detail"]["code"]
    await execution.cancel()
    await execution
    (ended,) = await entries(served, session=session.id, kind="code")
    assert (ended["number"], ended["outcome"]) == (entry["number"], "interrupted")


async def test_a_cell_that_a_restart_interrupts_gets_its_outcome(needs_docker, tmp_path):
    async with make_server("docker", state_dir=tmp_path, keep_sessions=True) as server:
        first = await server.create_session()
        id = (await running(first)).id
    async with make_server("docker", state_dir=tmp_path) as server:
        session = await server.get_session(first.id)
        await session.interrupt()
        await (await session.get_execution(id))
        assert [each.outcome for each in await stored_entries(server, kind="code")] == [
            "interrupted"
        ]


async def test_no_token_reaches_the_log(served, session):
    jwt = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl"
    tokens = [served.token, await token_for(served, "ada"), jwt]
    for token in tokens:
        await session.execute(f"raise ValueError('{token}')")
        await session.execute("#" * (64 * 1024 - 30) + token)
        await session.call_tool("weigh", {"grams": {token: [token]}})
        await session.run_command(["echo", token], stdin=token, env={"KEY": token})
        await session.write_file(token, b"")
        body = {"params": {"item": token, "password": "hunter2"}, "session_id": session.id}
        await served.http.post("/v1/functions/order", json=body, headers={"X-Request-ID": token})
        await served.http.post(f"/v1/functions/{token}", json={"session_id": session.id})
    text = json.dumps(await entries(served, session=session.id))
    assert "[redacted]" in text
    assert [each for each in (*tokens, "hunter2") if each[:25] in text] == []


async def test_a_huge_cell_or_argument_is_cut_and_identified_by_its_hash(served, session):
    code = "#" * 900_000
    await session.execute(code)
    await session.call_tool("weigh", {"grams": [[1.5, "abc"]] * 10_000})
    tool, cell, _ = await entries(served, session=session.id)
    digest = hashlib.sha256(code.encode()).hexdigest()
    assert cell["detail"]["cut"] == {"bytes": 900_000, "sha256": digest}
    assert "cut" in tool["detail"]
    assert max(len(json.dumps(each)) for each in (tool, cell)) < 66 * 1024


async def test_each_connection_is_on_record(needs_bubblewrap, monkeypatch):
    async def resolve(name, port):
        return ["127.0.0.1"]

    monkeypatch.setattr("fumehood_skills.network.guard._system_resolver", resolve)
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as site:
        threading.Thread(target=site.handle_request, daemon=True).start()
        allowed, address = (f"{host}:{site.server_port}" for host in ("site.test", "127.0.0.1"))
        async with make_server("bubblewrap", allow_hosts=[allowed, address]) as server:
            session = await server.create_session(user_id="ada")
            for host in (allowed, "other.test:80"):
                await session.execute(f"import urllib.request as r; r.urlopen('http://{host}')")
            found = await stored_entries(server, kind="connection", user="ada")
    assert [(each.name, each.outcome) for each in found] == [
        ("other.test:80", "refused"),
        (allowed, "allowed"),
    ]


async def test_the_log_is_paged_and_is_for_admins(served, session):
    for number in range(3):
        await session.execute(str(number))
    newest = await entries(served, session=session.id, limit=2)
    rest = await entries(served, session=session.id, kind="code", before=newest[-1]["number"])
    assert [each["detail"]["code"] for each in newest + rest] == ["2", "1", "0"]
    assert await entries(served, since=time.time() + 60) == []
    for query in ("limit=0", "kind=gossip", "since=nan", f"before={10**30}"):
        assert (await served.http.get(f"/v1/audit?{query}")).status_code == 422
    headers = {"Authorization": f"Bearer {await token_for(served, 'bob')}"}
    for route in ("/v1/audit", "/metrics"):
        problem(await served.http.get(route, headers=headers), 403, "admin-required")


async def test_entries_expire_by_number_and_by_age(needs_bubblewrap, tmp_path):
    async with make_server("bubblewrap", state_dir=tmp_path) as server:
        await (await server.create_session()).close()
    for settings, left in (({}, 2), ({"audit_entries": 1}, 1), ({"audit_days": 1e-9}, 0)):
        async with make_server("bubblewrap", state_dir=tmp_path, **settings) as server:
            assert len(await stored_entries(server)) == left
