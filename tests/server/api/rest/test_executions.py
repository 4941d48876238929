import asyncio
import base64
import json

from ..serving import EVENTS, GATED, problem, serving, until_status


def events(text):
    blocks = [block.splitlines() for block in text.strip().split("\n\n") if block[0] != ":"]
    return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in blocks]


async def test_a_session_runs_cells_and_keeps_files_on_each_backend(backend_name):
    async with serving(backend=backend_name) as served:
        http = served.http
        created = await http.post("/v1/sessions", json={"limits": {"memory": "256MiB"}})
        info = created.json()
        assert created.status_code == 201
        assert (info["backend"], info["limits"]["memory"]) == (backend_name, "256MiB")
        session = f"/v1/sessions/{info['id']}"
        await http.put(f"{session}/files/in.txt", content=b"abc")
        code = "open('out.txt', 'w').write(open('in.txt').read().upper())"
        assert (await http.post(f"{session}/execute", json={"code": code})).json()["value"] == "3"
        assert (await http.get(f"{session}/files/out.txt")).content == b"ABC"
        assert (await http.delete(session)).status_code == 204
        problem(await http.get(session), 404, "session-not-found")


async def test_json_is_read_whatever_its_content_type_says(http, session):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = await http.post(f"{session}/execute", content='{"code": "1 / 0"}', headers=form)
    assert (response.status_code, response.json()["status"]) == (200, "error")


async def test_output_and_keep_alives_arrive_while_the_cell_runs(http, session, monkeypatch):
    monkeypatch.setattr("fumehood.api.rest.streams.KEEP_ALIVE_SECONDS", 0.02)
    text = ""
    async with http.stream(
        "POST", f"{session}/execute", json={"code": GATED}, headers=EVENTS
    ) as response:
        assert response.headers["x-accel-buffering"] == "no"
        async for piece in response.aiter_text():
            text += piece
            if "waiting" in text and ": keep-alive" in text:
                await http.put(f"{session}/files/go")
    *outputs, (name, result) = events(text)
    assert "".join(data["text"] for _, data in outputs) == "waiting\n"
    assert (name, result["value"]) == ("result", "'through'")


async def test_a_stream_ends_with_an_error_when_its_session_is_closed(http, session):
    async with http.stream(
        "POST", f"{session}/execute", json={"code": GATED}, headers=EVENTS
    ) as response:
        await http.delete(session)
        name, data = events((await response.aread()).decode())[-1]
    assert (name, data["code"]) == ("error", "session-not-found")


async def test_a_cell_runs_on_when_its_stream_is_dropped(http, session):
    async with http.stream(
        "POST", f"{session}/execute", json={"code": GATED}, headers=EVENTS
    ) as response:
        execution = response.headers["location"]
    await http.put(f"{session}/files/go")
    assert events((await http.get(execution, headers=EVENTS)).text)[-1][1]["value"] == "'through'"


async def test_a_cell_runs_on_when_its_client_hangs_up(served, http, session):
    body = json.dumps({"code": GATED}).encode()
    async with served.raw("POST", f"{session}/execute", Content_Length=len(body)) as (_, writer):
        writer.write(body)
        await until_status(http, session, "busy")
    await http.put(f"{session}/files/go")
    await until_status(http, session, "idle")
    assert (await http.get(f"{session}/executions")).json()[0]["result"]["status"] == "ok"


async def test_an_execution_is_started_polled_and_cancelled(http, session):
    started = await http.post(f"{session}/executions", json={"code": GATED})
    execution = started.headers["location"]
    assert started.status_code == 202
    assert (await http.get(f"{execution}?wait_seconds=0.01")).json()["result"] is None
    assert (await http.post(f"{execution}/cancel")).status_code == 204
    ended = (await http.get(f"{execution}?wait_seconds=30")).json()
    assert (ended["status"], ended["result"]["status"]) == ("finished", "interrupted")


async def test_a_command_carries_exact_bytes_in_standard_base64(http, session):
    stdin = base64.b64encode(bytes(range(256)) * 3).decode()
    done = await http.post(f"{session}/commands", json={"argv": ["cat"], "stdin": stdin})
    assert (done.json()["returncode"], done.json()["stdout"]) == (0, stdin)


async def test_requests_with_one_key_run_once_even_at_the_same_time(http, session):
    for route, body in [
        (f"{session}/execute", {"code": "import os; os.urandom(8)"}),
        (f"{session}/tools/weigh", {"arguments": {"grams": 1}}),
        (f"{session}/commands", {"argv": ["head", "-c8", "/dev/urandom"]}),
        ("/v1/functions/next_ticket", {}),
        ("/v1/sessions", {}),
    ]:
        key = {"Idempotency-Key": route}
        answers = await asyncio.gather(*(http.post(route, json=body, headers=key) for _ in "abc"))
        answers.append(await http.post(route, json=body, headers=key))
        assert answers[0].is_success
        assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert len((await http.get(f"{session}/executions")).json()) == 2


async def test_a_key_is_not_reused_for_another_request(http, session):
    key = {"Idempotency-Key": "reused"}
    for route, first, second in [
        (f"{session}/executions", {"code": "1"}, {"code": "2"}),
        (f"{session}/commands", {"argv": ["true"]}, {"argv": ["false"]}),
    ]:
        assert (await http.post(route, json=first, headers=key)).is_success
        assert "new key" in problem(
            await http.post(route, json=second, headers=key), 409, "conflict"
        )


async def test_keys_and_their_answers_are_kept_within_bounds(http, monkeypatch):
    async def ticket(key):
        return await http.post("/v1/functions/next_ticket", headers={"Idempotency-Key": key})

    monkeypatch.setattr("fumehood.api.rest.idempotency.MAX_KEPT_BYTES", 1)
    monkeypatch.setattr("fumehood.api.rest.idempotency.MAX_KEYS", 2)
    assert (await ticket("first")).is_success
    assert "has run" in problem(await ticket("first"), 409, "conflict")
    for number in range(10):
        await ticket(f"later-{number}")
    assert (await ticket("first")).is_success
