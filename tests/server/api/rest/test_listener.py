import asyncio
import signal
import socket

import httpx
import pytest

from fumehood import ConfigError
from fumehood.api.listener import listening
from fumehood_sandbox import Capabilities

from ..serving import EVENTS, GATED, lab_server, listening_to, problem, serving, until_status

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")


async def test_a_token_is_made_once_and_kept(tmp_path, monkeypatch):
    monkeypatch.delenv("FUMEHOOD_TOKEN", raising=False)
    async with lab_server(state_dir=tmp_path) as server:
        async with listening(server) as first:
            assert first.token_is_new
        async with listening(server) as second:
            assert (second.token, second.token_is_new) == (first.token, False)
    assert first.token not in repr(first)


async def test_a_given_token_is_used():
    async with serving(token="given") as served:
        assert served.token == "given"
        assert (await served.http.get("/v1/tools")).status_code == 200


async def test_signals_and_stdout_are_left_alone(served, capfd):
    before = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
    async with listening_to(served.server) as again:
        await again.http.get("/healthz")
        assert (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)) == before
    assert capfd.readouterr().out == ""


async def test_connections_send_small_answers_at_once(served, monkeypatch):
    options = []
    set_option = socket.socket.setsockopt

    def watch(self, *option):
        options.append((self.getsockname()[1], *option))
        set_option(self, *option)

    monkeypatch.setattr(socket.socket, "setsockopt", watch)
    async with served.raw("GET", "/healthz") as (answer, _):
        await answer.readline()
    assert (httpx.URL(served.url).port, socket.IPPROTO_TCP, socket.TCP_NODELAY, 1) in options


async def test_a_cancel_during_the_stop_lets_the_stop_finish(served):
    before = asyncio.all_tasks()

    async def listen():
        async with listening(served.server):
            asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)

    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(listen())
    # A port closed under the web server would fail these, and leave the loop a dead descriptor.
    await asyncio.gather(*asyncio.all_tasks() - before)


async def test_a_header_without_end_is_refused(served):
    reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(served.url).port)
    writer.write(b"GET /healthz HTTP/1.1\r\nX-Long: " + b"x" * 20_000)
    assert (await reader.readline()).startswith(b"HTTP/1.1 400")
    writer.close()


async def test_a_port_in_use_says_how_to_choose_another(served):
    async with lab_server(port=httpx.URL(served.url).port) as server:
        with pytest.raises(ConfigError, match=r"in use.*--port"):
            async with listening(server):
                pass


async def test_weak_limits_keep_a_server_on_loopback(monkeypatch):
    async with lab_server(host="0.0.0.0") as server:
        monkeypatch.setattr(server.backend, "capabilities", Capabilities(frozenset({"memory"})))
        with pytest.raises(ConfigError, match=r"pids.*ALLOW_WEAK_LIMITS"):
            async with listening(server):
                pass


async def test_mcp_answers_at_its_route_without_a_redirect(http):
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    response = await http.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params},
        headers={"Accept": "application/json, text/event-stream"},
    )
    assert response.status_code == 200
    assert "serverInfo" in response.text


async def test_stopping_waits_for_no_stream_and_tells_those_who_wait(served, http, session):
    await http.post(f"{session}/execute", json={"code": "open('big', 'w').truncate(64 * 2**20)"})
    async with asyncio.timeout(30), listening(served.server) as listener:
        port = httpx.URL(listener.url).port
        waiting = asyncio.create_task(
            http.post(f"{listener.url}{session}/execute", json={"code": GATED})
        )
        await until_status(http, session, "busy")
        execution = (await http.get(f"{session}/executions")).json()[-1]["id"]
        route = f"{session}/executions/{execution}"
        requests = [
            http.build_request("GET", f"{listener.url}{route}", headers=EVENTS),
            http.build_request("GET", f"{listener.url}{session}/files/big"),
        ]
        stream, download = [await http.send(request, stream=True) for request in requests]
    problem(await waiting, 503, "server-stopped")
    assert b"event: result" not in await stream.aread()
    with pytest.raises(httpx.TransportError):
        await download.aread()
    with socket.create_server(("127.0.0.1", port)):
        pass
    assert (await http.get(route)).json()["status"] == "running"
