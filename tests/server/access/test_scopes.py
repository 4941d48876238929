"""What each of a user's OAuth tokens may do with that user's own session, on every route."""

import pytest

from ..api.serving import lab_server, listening_to
from .issuer import RESOURCE, running_issuer
from .team import bearer, mcp_connection, new_session, rpc
from .test_every_route import PUBLIC, all_routes, send

SESSION = "/v1/sessions/{id}"
FOR_ANYONE = {
    *(f"GET /v1/{name}" for name in ("me", "tools", "functions", "skills", "skills/{name}")),
    *(f"GET /v1/console/{name}" for name in ("server", "graph", "guides/{name}")),
    "GET /v1/skills/{name}/files/{path}",
    "GET /docs/oauth2-redirect",
}
WITH_ANY_PERMISSION = {
    *("GET /v1/sessions", "POST /v1/sessions", f"GET {SESSION}", f"GET {SESSION}/usage"),
    *("GET /v1/plan", "POST /v1/functions/{name}"),
}
READS = {f"GET {SESSION}/files", f"GET {SESSION}/files/{{path}}"}
WRITES = {f"PUT {SESSION}/files/{{path}}", f"DELETE {SESSION}/files/{{path}}", f"DELETE {SESSION}"}


@pytest.fixture(scope="module")
def issuer():
    with running_issuer() as issuer:
        yield issuer


@pytest.fixture(scope="module")
async def served(needs_bubblewrap, issuer):
    async with (
        lab_server(oauth_issuer=issuer.url, oauth_resource=RESOURCE) as server,
        listening_to(server) as served,
    ):
        yield served


@pytest.fixture
async def adas(served, issuer):
    ada = bearer(issuer.token(scope="code.execute"))
    session = await new_session(served, ada)
    done = await served.http.post(f"{session}/execute", json={"code": "1"}, headers=ada)
    execution = done.headers["location"].rpartition("/")[2]
    return {"id": session.rpartition("/")[2], "execution_id": execution, "path": "notes"}


@pytest.mark.parametrize(
    ("scope", "allowed"),
    [
        ("email", FOR_ANYONE),
        ("files.read", FOR_ANYONE | WITH_ANY_PERMISSION | READS),
        ("files.write", FOR_ANYONE | WITH_ANY_PERMISSION | WRITES),
    ],
)
async def test_a_token_is_refused_all_that_its_scopes_do_not_give(
    served, issuer, adas, scope, allowed
):
    token, let_through = bearer(issuer.token(scope=scope)), set()
    for method, route in sorted(all_routes(served), key=lambda each: each == ("DELETE", SESSION)):
        if not (PUBLIC.fullmatch(route) or route == "/mcp"):
            answer = await send(served, method, route, adas, token)
            if answer.status_code != 403:
                let_through.add(f"{method} {route}")
            elif answer.json()["code"] != "admin-required":
                assert "insufficient_scope" in answer.headers["www-authenticate"], route
    assert let_through == allowed


async def test_over_mcp_a_token_with_no_scope_of_ours_reaches_no_session(served, issuer, adas):
    token = bearer(issuer.token(scope="email"))
    token |= await mcp_connection(served, token)
    values = {"session_id": adas["id"], "content": "x", "goal": "weigh", **adas}
    tools = (await rpc(served, token, "tools/list")).json()["result"]["tools"]
    for tool in tools:
        schema = tool["inputSchema"]
        if "session_id" in schema["properties"]:
            names = {"session_id", *schema.get("required", ())}
            arguments = {name: values.get(name, "x") for name in names}
            answer = await rpc(served, token, "tools/call", name=tool["name"], arguments=arguments)
            assert "do not give the permission" in answer.text, tool["name"]
    assert await served.server.get_session(adas["id"])
