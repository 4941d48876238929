import base64

import pytest

from fumehood_sandbox import Fault

from ..serving import EVENTS, GATED, problem, serving


async def test_unknown_names_get_their_own_error_with_the_next_step(http, session):
    gone = await http.post("/v1/sessions/s-0/execute", json={"code": "1"}, headers=EVENTS)
    assert "start a new session" in problem(gone, 404, "session-not-found")
    assert "weigh?" in problem(await http.post(f"{session}/tools/wiegh"), 404, "tool-not-found")
    assert "weighing?" in problem(await http.get("/v1/skills/weighin"), 404, "skill-not-found")
    problem(await http.get("/v1/skills/weighing/files/..%2Fx"), 404, "skill-not-found")
    problem(await http.post("/v1/functions/nope"), 404, "skill-not-found")
    problem(await http.get("/v1/plan?goal=nope"), 404, "goal-not-found")
    problem(await http.get(f"{session}/executions/é%00"), 404, "execution-not-found")
    assert "/docs" in problem(await http.get("/v2"), 404, "route-not-found")
    assert "PATCH" in problem(await http.patch("/v1/tools"), 405, "method-not-allowed")


async def test_a_limit_above_the_servers_is_refused(http, session):
    response = await http.post("/v1/sessions", json={"limits": {"memory": "1TiB"}})
    assert "512MiB" in problem(response, 422, "limit-exceeded")
    response = await http.post(f"{session}/execute", json={"code": "1", "timeout_seconds": 1e6})
    assert "3600" in problem(response, 422, "limit-exceeded")


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"code=1",
        b"\xff\xfe",
        rb'{"code": "\ud800"}',
        rb'{"\udc00": 1}',
        b'{"code": "1", "timeout_seconds": NaN}',
        b"[" * 100_000,
        b'{"code": "1", "timeout_seconds": ' + b"9" * 5000 + b"}",
    ],
    ids=lambda body: repr(body[:20]),
)
async def test_a_body_that_is_not_strict_json_is_refused(http, body):
    response = await http.post("/v1/sessions/any/execute", content=body)
    assert "Send a JSON object" in problem(response, 400, "invalid-json")


async def test_a_wrong_field_is_named_and_the_session_loses_nothing(http, session):
    await http.post(f"{session}/execute", json={"code": "x = 7"})
    for route, body, named in [
        ("execute", b"", "body"),
        ("execute", b"[]", "body"),
        ("execute", b'{"code": 1}', "code"),
        ("execute", b'{"code": "1", "language": "ruby"}', "'python' or 'bash'"),
        ("execute", b'{"code": "1", "timeout": 5}', "timeout"),
        ("execute", b'{"code": "1", "timeout_seconds": 1e999}', "timeout_seconds"),
        ("execute", b'{"code": "1", "timeout_seconds": true}', "timeout_seconds"),
        ("execute", b'{"code": "1", "timeout_seconds": ' + b"9" * 400 + b"}", "timeout_seconds"),
        ("commands", b'{"argv": []}', "argv"),
        ("commands", rb'{"argv": ["a\u0000"]}', "NUL"),
        ("commands", b'{"argv": ["cat"], "stdin": "not base64"}', "base64"),
        ("commands", b'{"argv": ["cat"], "stdin": 5}', "base64"),
        ("tools/weigh", b'{"arguments": {"kilos": 1}}', "grams is missing"),
    ]:
        response = await http.post(f"{session}/{route}", content=body)
        assert named in problem(response, 422, "invalid-request")
    for query in ("executions?last=-1", "executions/e?wait_seconds=nan"):
        problem(await http.get(f"{session}/{query}"), 422, "invalid-request")
    assert (await http.post(f"{session}/execute", json={"code": "x"})).json()["value"] == "7"


@pytest.mark.parametrize("limits", [{"memory": "lots"}, {"pids": 10**30}, {"gpu": 1}, [], "big"])
async def test_limits_that_make_no_sense_are_refused(http, limits):
    response = await http.post("/v1/sessions", json={"limits": limits})
    assert "limits" in problem(response, 422, "invalid-request")


async def test_the_deepest_and_largest_values_that_parse_are_no_server_error(http, session):
    for value in (b"[" * 198 + b"]" * 198, b"1e999", b"9" * 4000):
        body = b'{"arguments": {"grams": %b}}' % value
        assert (await http.post(f"{session}/tools/weigh", content=body)).status_code == 200
        body = b'{"params": {"note": %b}}' % value
        response = await http.post("/v1/functions/next_ticket", content=body)
        problem(response, 422, "invalid-parameters")
    assert len((await http.get(f"{session}/executions")).json()) == 3


async def test_text_that_is_not_unicode_from_a_sandbox_is_no_server_error(http, session):
    code = r"open(b'\xff', 'w').close(); print('\ud800'); raise ValueError('\udfff')"
    result = await http.post(f"{session}/execute", json={"code": code})
    assert result.json()["error"]["name"] == "ValueError"
    assert (await http.get(f"{session}/files")).status_code == 200


async def test_code_and_stdin_past_their_stated_size_are_refused(http, session):
    response = await http.post(f"{session}/execute", json={"code": "#" * (2**20 + 1)})
    assert "1 MiB" in problem(response, 413, "too-large")
    stdin = base64.b64encode(bytes(5 * 2**20 + 1)).decode()
    response = await http.post(f"{session}/commands", json={"argv": ["cat"], "stdin": stdin})
    assert "5 MiB" in problem(response, 413, "too-large")


async def test_a_full_server_says_when_to_retry_and_the_retry_may_reuse_its_key(needs_bubblewrap):
    async with serving(max_sessions=1) as served:
        key = {"Idempotency-Key": "k"}
        busy = await served.server.create_session()
        await busy.start(GATED)
        response = await served.http.post("/v1/sessions", headers=key)
        problem(response, 429, "busy")
        assert int(response.headers["retry-after"]) > 0
        await busy.close()
        assert (await served.http.post("/v1/sessions", headers=key)).status_code == 201


async def test_a_missing_engine_is_named_with_its_fix(served, http, monkeypatch):
    async def start(*arguments):
        raise Fault("backend-unavailable", "No engine answers. Start it.")

    monkeypatch.setattr(served.server.backend, "start", start)
    assert "Start it" in problem(await http.post("/v1/sessions"), 503, "backend-unavailable")
