"""Walks the app's own routing table and tool list, so that nothing added later is left out."""

import re
import time

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from fumehood.api.app import create_app
from fumehood.api.rest.inputs import new_router

from ..api.serving import problem
from .team import MCP, bearer, issue, mcp_connection, new_session, revoke, rpc

PUBLIC = re.compile(
    r"/|/healthz|/readyz|/openapi\.json|/docs(/assets/.*)?|/console/.*"
    r"|/\.well-known/oauth-protected-resource(/.*)?"
)
ADMINS_ONLY = {"/v1/audit", "/metrics"}
BODIES = {"execute": {"code": "1"}, "executions": {"code": "1"}, "commands": {"argv": ["true"]}}
SECRET = "the-secret-of-ada"


def all_routes(served):
    found = [
        (method, route.path_format if route.methods or route.path == "/mcp" else f"{route.path}/x")
        for route in iter_route_contexts(create_app(served.server).routes)
        for method in sorted(route.methods or ("GET", "POST", "DELETE"))
    ]
    assert {("POST", "/mcp"), ("PUT", "/v1/sessions/{id}/files/{path}")} <= set(found)
    return found


@pytest.fixture(scope="module")
def routes(served):
    return all_routes(served)


@pytest.fixture(scope="module")
async def adas(served):
    """The values of path parameters that name Ada's things."""
    ada = await issue(served, "ada")
    session = await new_session(served, ada)
    code = {"code": f"open('notes', 'w').write('{SECRET}')"}
    done = await served.http.post(f"{session}/execute", json=code, headers=ada)
    execution = done.headers["location"].rpartition("/")[2]
    yield {"id": session.rpartition("/")[2], "execution_id": execution, "path": "notes"}
    assert (await served.http.get(f"{session}/files/notes", headers=ada)).text == SECRET
    assert len((await served.http.get(f"{session}/executions", headers=ada)).json()) == 1


@pytest.fixture(params=["none", "unknown", "expired", "revoked"])
async def refused(request, served):
    if request.param == "expired":
        return await issue(served, "ada", admin=True, expires_at=time.time() - 1)
    if request.param == "revoked":
        await revoke(served, headers := await issue(served, "ada", admin=True))
        return headers
    return {"Authorization": ""} if request.param == "none" else bearer("fh_unknown")


async def send(served, method, route, values, headers) -> httpx.Response:
    name = "next_ticket" if "functions" in route else "weigh"
    path = re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], name), route)
    body = BODIES.get(route.rpartition("/")[2]) if method == "POST" else None
    if "functions" in route:
        body = {"session_id": values["id"]}
    query = {"session_id": values["id"], "goal": "weigh"}
    return await served.http.request(method, path, json=body, params=query, headers=headers)


@pytest.fixture(scope="module")
async def tool_calls(served, adas):
    listed = await rpc(served, await mcp_connection(served, {}), "tools/list")
    tools = listed.json()["result"]["tools"]
    assert len(tools) >= 8
    values = {"session_id": adas["id"], "content": "x", "goal": "weigh", **adas}
    calls = []
    for tool in tools:
        schema = tool["inputSchema"]
        names = {*schema.get("required", ()), *{"session_id", "content"} & {*schema["properties"]}}
        calls.append({"name": tool["name"], "arguments": {n: values.get(n, "x") for n in names}})
    return calls


async def test_every_route_that_is_not_public_refuses_a_bad_token(served, routes, adas, refused):
    for method, route in routes:
        response = await send(served, method, route, adas, refused)
        is_public = PUBLIC.fullmatch(route) and method in ("GET", "HEAD")
        assert (response.status_code != 401) == bool(is_public), (method, route)
        assert SECRET not in response.text


async def test_no_route_shows_a_session_to_another_user(served, routes, adas):
    bob = await issue(served, "bob")
    for method, route in routes:
        response = await send(served, method, route, adas, bob)
        assert SECRET not in response.text and response.status_code < 500, (method, route)
        if "{id}" in route or route in ("/v1/plan", "/v1/functions/{name}"):
            problem(response, 404, "session-not-found")
        elif route in ADMINS_ONLY:
            assert response.status_code == 403, route
        else:
            assert adas["id"] not in response.text, (method, route)


async def test_an_admin_reads_anothers_session_and_cannot_work_in_it(served, routes, adas):
    admin = await issue(served, "root", admin=True)
    for method, route in routes:
        closes = (method, route) == ("DELETE", "/v1/sessions/{id}")
        if closes or not ("{id}" in route or route == "/v1/functions/{name}"):
            continue
        response = await send(served, method, route, adas, admin)
        allowed = method == "GET" or route.endswith(("/interrupt", "/cancel"))
        assert response.is_success if allowed else response.status_code == 404, (method, route)


async def test_every_mcp_tool_refuses_a_bad_token(served, tool_calls, refused):
    connection = await mcp_connection(served, await issue(served, "ada"))
    for call in tool_calls:
        response = await rpc(served, refused | connection, "tools/call", **call)
        problem(response, 401, "unauthenticated")


@pytest.mark.parametrize("admin", [False, True])
async def test_no_mcp_tool_reaches_anothers_session(served, tool_calls, admin):
    bob = await issue(served, "bob", "safe.open", admin=admin)
    bob |= await mcp_connection(served, bob)
    for call in tool_calls:
        answer = (await rpc(served, bob, "tools/call", **call)).text
        assert SECRET not in answer
        if "session_id" in call["arguments"]:
            assert "There is no session" in answer, call


async def test_anothers_mcp_connection_does_not_exist(served):
    connection = await mcp_connection(served, await issue(served, "ada"))
    headers = MCP | await issue(served, "bob") | connection
    assert (await rpc(served, headers, "tools/list")).status_code == 404


async def test_a_route_that_names_no_action_answers_nothing(served):
    app, router = create_app(served.server), new_router("/v1", "added")
    router.get("/forgetful")(lambda: SECRET)
    app.include_router(router)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=served.url) as http:
        answer = await http.get("/v1/forgetful", headers=bearer(served.token))
    assert SECRET not in problem(answer, 500, "internal-error")
