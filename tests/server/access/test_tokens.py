import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from fumehood import ConfigError, InvalidRequestError
from fumehood.cli import app

from ..api.serving import EVENTS, GATED, problem, serving, until_status
from .team import bearer, issue, mcp_connection, new_session, revoke, rpc


def token(folder, *arguments):
    arguments = ["token", *arguments, "--state-dir", str(folder)]
    with ThreadPoolExecutor(1) as thread:  # The command runs an event loop of its own.
        done = thread.submit(CliRunner().invoke, app, arguments, catch_exceptions=False).result()
    return done.stdout.strip()


async def test_tokens_are_made_and_revoked_before_and_while_the_server_runs(
    needs_bubblewrap, tmp_path
):
    folder = tmp_path / "new"
    early = token(folder, "create", "--user", "ada", "--permission", "safe.open", "--expires", "1d")
    async with serving(state_dir=folder, token="our-own") as served:

        async def me(secret):
            return await served.http.get("/v1/me", headers=bearer(secret))

        late = token(folder, "create", "--user", "bob", "--admin")
        permissions = ["code.execute", "files.read", "files.write", "safe.open"]
        ada = {"user_id": "ada", "admin": False, "permissions": permissions}
        assert (await me(early)).json() == ada
        assert (await me(late)).json()["admin"] and (await me("our-own")).json()["admin"]
        token(folder, "revoke", json.loads(token(folder, "list", "--json").split("\n")[0])["id"])
        assert "revoked" in problem(await me(early), 401, "unauthenticated")
        assert "revoked" in token(folder, "list")
        assert not any(early.encode() in each.read_bytes() for each in folder.glob("fumehood.db*"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["create", "--user", "owner"],
        ["create", "--user", "https://login.example#ada"],
        ["create", "--user", "ada", "--expires", "soon"],
        ["create", "--user", "ada", "--expires", "2001-01-01"],
        ["create", "--user", "ada", "--expires", "999999999w"],
        ["create", "--user", "ada", "--permission", "a,b"],
        ["create", "--user", "ada", "--permission", "http.reqest"],
        ["create", "--user", "ada", "--permission", "HTTP.request"],
        ["create", "--user", "ada", "--permission", "safe.open", "chemistry"],
        ["revoke", "t-unknown"],
    ],
)
def test_a_wrong_argument_is_refused_and_makes_no_token(tmp_path, arguments):
    with pytest.raises(InvalidRequestError):
        token(tmp_path, *arguments)
    assert token(tmp_path, "list") == ""


def test_a_permission_of_a_built_in_skill_that_is_turned_off_is_taken(tmp_path):
    assert token(tmp_path, "create", "chemistry", "--user", "ada", "--permission", "http.request")


@pytest.mark.parametrize("kind", ["active", "revoked", "another server's", "in the file"])
def test_serve_refuses_to_make_a_users_token_its_own(tmp_path, kind):
    folder = tmp_path / "state"
    secret = token(tmp_path / "other" if "another" in kind else folder, "create", "--user", "ada")
    if kind == "revoked":
        token(folder, "revoke", json.loads(token(folder, "list", "--json"))["id"])
    if kind == "in the file":
        (folder / "token").write_text(secret)
    variables = {"FUMEHOOD_TOKEN": None if kind == "in the file" else f" {secret}\n"}
    with pytest.raises(ConfigError, match="holds a user's token") as refusal:
        arguments = ["serve", "--port", "0", "--state-dir", str(folder)]
        CliRunner().invoke(app, arguments, env=variables, catch_exceptions=False)
    assert secret not in refusal.value.message


async def test_an_embedded_server_refuses_an_issuers_token_as_its_own(needs_bubblewrap):
    oauth = {"oauth_issuer": "https://login.example", "oauth_resource": "https://lab.example/mcp"}
    with pytest.raises(ConfigError, match="holds a user's token"):
        async with serving(token="eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2ln", **oauth):
            pass


@pytest.mark.parametrize("strong_starts", [False, True])
async def test_a_cell_has_the_permissions_of_the_token_that_sent_it(served, strong_starts):
    strong, weak = await issue(served, "ada", "safe.open"), await issue(served, "ada")
    session = await new_session(served, strong if strong_starts else weak)
    for headers, status in [(strong, "ok"), (weak, "error"), (strong, "ok")]:
        cell = {"code": "open_safe()"}
        result = await served.http.post(f"{session}/execute", json=cell, headers=headers)
        assert result.json()["status"] == status


async def test_a_weaker_token_cannot_collect_a_stronger_ones_answer(served):
    key, route = {"Idempotency-Key": "once"}, "/v1/functions/open_safe"
    strong, weak = await issue(served, "ada", "safe.open"), await issue(served, "ada")
    assert (await served.http.post(route, headers=strong | key)).is_success
    problem(await served.http.post(route, headers=weak), 403, "skill-permission-denied")
    problem(await served.http.post(route, headers=weak | key), 409, "conflict")


async def test_each_call_on_an_mcp_connection_is_judged_by_its_own_token(served):
    strong, weak = await issue(served, "ada", "safe.open"), await issue(served, "ada")
    connection = await mcp_connection(served, strong)

    async def run(headers):
        call = {"name": "execute_python_code", "arguments": {"code": "open_safe()"}}
        return await rpc(served, headers | connection, "tools/call", **call)

    assert "status: ok" in (await run(strong)).text
    assert "safe.open" in (await run(weak)).text
    await revoke(served, strong)
    problem(await run(strong), 401, "unauthenticated")


async def test_a_revocation_reaches_the_work_that_is_under_way(served):
    ada, other, http = await issue(served, "ada"), await issue(served, "ada"), served.http
    session = await new_session(served, ada)
    cell = {"code": f"{GATED}\nnext_ticket()"}
    waiting = asyncio.create_task(http.post(f"{session}/execute", json=cell, headers=ada))
    await until_status(http, session, "busy")
    queued = await http.post(f"{session}/executions", json={"code": "1"}, headers=ada)
    async with http.stream("GET", queued.headers["location"], headers=ada | EVENTS) as events:
        await revoke(served, ada)
        await http.put(f"{session}/files/go", headers=other)
        assert await events.aread() == b""
    problem(await waiting, 401, "unauthenticated")
    first, second = (await http.get(f"{session}/executions")).json()
    assert "revoked" in first["result"]["error"]["message"]
    assert "revoked" in second["failure"]["message"]


async def test_only_an_admin_lists_and_closes_everyones_sessions(served):
    ada = await issue(served, "ada")
    session = await new_session(served, ada)
    problem(await served.http.get("/v1/sessions?all=true", headers=ada), 403, "admin-required")
    assert (await served.http.get("/v1/sessions")).json() == []
    assert session.rpartition("/")[2] in (await served.http.get("/v1/sessions?all=true")).text
    assert (await served.http.delete(session)).status_code == 204
