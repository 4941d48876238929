import re

import httpx
import pytest

from fumehood_sandbox import Fault

from ..serving import listening_to, problem


@pytest.fixture
async def stranger(served):
    async with httpx.AsyncClient(base_url=served.url, trust_env=False) as http:
        yield http


async def routes(http):
    paths = (await http.get("/openapi.json")).json()["paths"]
    return [(method, path) for path in paths for method in paths[path] if path.startswith("/v1")]


async def test_every_route_wants_the_token_even_one_that_does_not_exist(stranger):
    known = await routes(stranger)
    assert len(known) > 20
    for method, path in [*known, ("post", "/mcp"), ("get", "/new"), ("post", "/healthz")]:
        response = await stranger.request(method, path)
        assert "Authorization: Bearer" in problem(response, 401, "unauthenticated")
        assert response.headers["www-authenticate"].startswith("Bearer")


@pytest.mark.parametrize("given", [b"Bearer wrong", b"Bearer", b"Basic abc", b"Bearer \xff\xfe"])
async def test_a_wrong_token_is_refused(stranger, given):
    response = await stranger.get("/v1/tools", headers={b"Authorization": given})
    problem(response, 401, "unauthenticated")


@pytest.mark.parametrize(
    ("permission", "method", "route", "body"),
    [
        ("code.execute", "POST", "execute", {"code": "1"}),
        ("code.execute", "POST", "executions", {"code": "1"}),
        ("code.execute", "POST", "commands", {"argv": ["ls"]}),
        ("code.execute", "POST", "tools/weigh", None),
        ("files.read", "GET", "files", None),
        ("files.read", "GET", "files/a", None),
        ("files.write", "PUT", "files/a", None),
        ("files.write", "DELETE", "files/a", None),
    ],
)
async def test_a_route_needs_its_skills_permission(served, http, permission, method, route, body):
    served.server.permissions.revoke("owner", {permission})
    try:
        response = await http.request(method, f"/v1/sessions/any/{route}", json=body)
    finally:
        served.server.permissions.grant("owner", {permission})
    assert permission in problem(response, 403, "skill-permission-denied")


async def test_the_openapi_page_is_open_and_loads_nothing_from_elsewhere(stranger):
    page = await stranger.get("/docs")
    assert "://" not in page.text
    links = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert len(links) == 3
    for link in links:
        assert (await stranger.get(link)).status_code == 200
    assert (await stranger.get("/docs/assets/..%2Fcore.py")).status_code == 404


@pytest.mark.parametrize("host", ["localhost:1", "[::1]:8000", "127.0.0.1", "LAB.example:443"])
async def test_loopback_and_public_names_are_answered(http, host):
    assert (await http.get("/healthz", headers={"Host": host})).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.example", "127.0.0.1.example", ""])
async def test_any_other_name_is_refused_even_with_the_token(http, host):
    response = await http.get("/v1/tools", headers={"Host": host})
    assert "public_hosts" in problem(response, 421, "host-not-allowed")


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1"])
async def test_a_page_from_another_origin_is_refused(http, origin):
    response = await http.post("/mcp", headers={"Origin": origin})
    assert "allowed_origins" in problem(response, 403, "origin-not-allowed")


async def test_the_same_origin_and_an_allowed_one_may_call(served, http, stranger):
    assert (await http.get("/v1/tools", headers={"Origin": served.url})).status_code == 200
    origin = {"Origin": "https://app.example"}
    asked = origin | {
        "Access-Control-Request-Method": "PUT",
        "Access-Control-Request-Headers": "authorization",
    }
    assert (await stranger.options("/v1/tools", headers=asked)).is_success
    refused = await stranger.get("/v1/tools", headers=origin)
    assert refused.status_code == 401
    assert refused.headers["access-control-allow-origin"] == "https://app.example"


@pytest.mark.parametrize(("path", "mebibytes"), [("/v1/sessions", 8), ("/mcp", 16)])
async def test_a_body_past_the_cap_is_refused_before_it_is_sent(served, path, mebibytes):
    async with served.raw("POST", path, Content_Length=mebibytes * 2**20 + 1) as (answer, _):
        assert b" 413 " in await answer.readline()


async def test_a_body_of_unstated_size_is_refused_once_it_passes_the_cap(http):
    async def blanks():
        for _ in range(9):
            yield b" " * 2**20

    assert "8 MiB" in problem(await http.post("/v1/sessions", content=blanks()), 413, "too-large")


async def test_readiness_follows_the_backend_and_tells_strangers_no_details(served, monkeypatch):
    assert (await served.http.get("/readyz")).json() == {"status": "ready"}
    checks = []

    async def engine_is_gone():
        checks.append(1)
        raise Fault("backend-unavailable", "Nothing answers at /private/socket.")

    monkeypatch.setattr(served.server.backend, "check", engine_is_gone)
    monkeypatch.setattr("fumehood.api.rest.routes.health.FRESH_SECONDS", 600)
    async with listening_to(served.server) as again:
        for _ in range(3):
            detail = problem(await again.http.get("/readyz"), 503, "backend-unavailable")
        assert (await again.http.get("/healthz")).status_code == 200
    assert "private" not in detail
    assert len(checks) == 1
