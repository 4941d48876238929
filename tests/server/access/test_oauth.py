import asyncio
import base64
import hmac
import json

import jwt
import pytest
from pydantic import ValidationError

from fumehood import ServerConfig
from fumehood.access import issuer_keys

from ..api.serving import lab_server, listening_to, problem
from .issuer import RESOURCE, running_issuer
from .team import bearer, mcp_connection, new_session, rpc

SCOPES = {"lab:run": ["code.execute", "files.read", "files.write"], "lab:safe": ["safe.open"]}
METADATA = "/.well-known/oauth-protected-resource/mcp"


@pytest.fixture(scope="module")
def issuer():
    with running_issuer() as issuer:
        yield issuer


@pytest.fixture(scope="module")
async def server(needs_bubblewrap, issuer):
    settings = {"oauth_resource": RESOURCE, "oauth_scopes": SCOPES, "oauth_admin_scope": "boss"}
    async with lab_server(oauth_issuer=issuer.url, **settings) as server:
        yield server


@pytest.fixture
async def served(server, issuer):
    """With no key fetched yet."""
    issuer.fetches, issuer.away = 0, False
    async with listening_to(server) as served:
        yield served


async def me(served, token):
    return await served.http.get("/v1/me", headers=bearer(token))


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


async def test_a_client_with_no_token_is_led_to_the_issuer(served, issuer):
    nobody = {"Authorization": ""}
    assert (await rpc(served, nobody, "ping")).headers["www-authenticate"] == (
        'Bearer realm="fumehood", scope="lab:run", '
        f'resource_metadata="https://lab.example{METADATA}"'
    )
    found = (await served.http.get(METADATA, headers=nobody)).json()
    assert (found["resource"], found["authorization_servers"]) == (RESOURCE, [issuer.url])


async def test_scopes_give_permissions_and_the_admins_role(served, issuer):
    assert (await me(served, issuer.token(scope="lab:safe boss code.execute"))).json() == {
        "user_id": f"{issuer.url}#ada",
        "admin": True,
        "permissions": ["safe.open"],
    }
    headers = bearer(issuer.token(scope="lab:run lab:safe"))
    route = f"{await new_session(served, headers)}/execute"
    result = await served.http.post(route, json={"code": "open_safe()"}, headers=headers)
    assert result.json()["status"] == "ok"


async def test_a_token_with_no_scope_of_ours_cannot_take_up_a_sandbox(served, issuer):
    response = await served.http.post("/v1/sessions", headers=bearer(issuer.token(scope="email")))
    problem(response, 403, "skill-permission-denied")


async def test_a_subject_named_owner_is_not_the_owner(served, issuer):
    session = await new_session(served, {})
    response = await served.http.get(session, headers=bearer(issuer.token("owner")))
    problem(response, 404, "session-not-found")


async def test_a_missing_scope_is_asked_for_over_rest_and_mcp(served, issuer):
    ada = bearer(issuer.token())
    connected = ada | await mcp_connection(served, ada)
    for response in (
        await served.http.post("/v1/functions/open_safe", headers=ada),
        await rpc(served, connected, "tools/call", name="open_safe"),
    ):
        problem(response, 403, "skill-permission-denied")
        wanted = 'error="insufficient_scope", scope="lab:run lab:safe", resource_metadata='
        assert wanted in response.headers["www-authenticate"]
    assert (
        '"isError":false' in (await rpc(served, connected, "tools/call", name="next_ticket")).text
    )


async def test_a_token_with_a_wrong_claim_is_refused_with_the_cause(served, issuer):
    for claims, cause in [
        ({"exp": 1}, "expired"),
        ({"exp": None}, "lacks"),
        ({"nbf": 2**40}, "not valid yet"),
        ({"aud": "https://other.example"}, "another resource"),
        ({"iss": issuer.url[:-1]}, "another issuer"),
        ({"sub": ""}, "subject"),
        ({"sub": 7}, "malformed"),
    ]:
        response = await me(served, issuer.token(**claims))
        assert cause in problem(response, 401, "unauthenticated")
        assert 'error="invalid_token"' in response.headers["www-authenticate"]


async def test_a_token_that_the_issuer_did_not_sign_is_refused(served, issuer):
    head, claims, signature = issuer.token().split(".")
    tokens = ["a.b.c", f"{head}.{issuer.token('bob').split('.')[1]}.{signature}"]
    for algorithm in ("none", "HS256", "ES256", ["RS256"]):
        head = encoded(json.dumps({"alg": algorithm, "kid": issuer.key.kid}).encode())
        mac = hmac.digest(issuer.key.as_pem(private=False), f"{head}.{claims}".encode(), "sha256")
        tokens += [f"{head}.{claims}.", f"{head}.{claims}.{encoded(mac)}"]
    for token in tokens:
        problem(await me(served, token), 401, "unauthenticated")


async def test_a_new_key_is_taken_up_and_the_withdrawn_one_dropped(served, issuer, monkeypatch):
    monkeypatch.setattr(issuer_keys, "REFETCH_SECONDS", 0)
    old = issuer.token()
    assert (await me(served, old)).is_success
    issuer.rotate()
    assert (await me(served, issuer.token())).is_success
    problem(await me(served, old), 401, "unauthenticated")


async def test_unknown_keys_cause_one_fetch_however_many_ask(served, issuer):
    key = issuer.key.private_key
    tokens = [jwt.encode({}, key, "RS256", {"kid": str(number)}) for number in range(10)]
    answers = await asyncio.gather(*(me(served, token) for token in tokens))
    assert {each.status_code for each in answers} == {401} and issuer.fetches == 1


async def test_the_last_keys_serve_for_a_while_when_the_issuer_is_away(served, issuer, monkeypatch):
    token = issuer.token()
    assert (await me(served, token)).is_success
    issuer.away = True
    monkeypatch.setattr(issuer_keys, "REFETCH_SECONDS", 0)
    monkeypatch.setattr(issuer_keys, "FRESH_SECONDS", 0)
    assert (await me(served, token)).is_success and issuer.fetches == 2
    monkeypatch.setattr(issuer_keys, "USABLE_SECONDS", 0)
    problem(await me(served, token), 503, "issuer-unavailable")
    assert (await served.http.get("/v1/me")).is_success


def test_an_issuer_beyond_loopback_must_use_tls():
    with pytest.raises(ValidationError, match="https://"):
        ServerConfig(oauth_issuer="http://login.example")
