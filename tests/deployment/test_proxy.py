"""Clients that reach the server over TLS, through nginx with the shipped configuration."""

import asyncio
import hashlib
import json
import random
import ssl
from urllib.parse import quote

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from fumehood import AsyncClient

from ..server.api.mcp.conftest import NEW, OLD
from ..server.api.serving import EVENTS, GATED, problem, serving
from .nginx import proxying

MIB = 1 << 20


@pytest.fixture(scope="module")
async def served(needs_bubblewrap):
    async with serving(public_hosts=["lab.example"]) as started:
        yield started


@pytest.fixture(scope="module")
async def url(served, authority, tmp_path_factory):
    certificate = authority.issue_cert("127.0.0.1")
    async with proxying(served.url, tmp_path_factory.mktemp("nginx"), certificate) as url:
        yield url


@pytest.fixture(scope="module")
def options(served, authority):
    trust = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    headers = {"Authorization": f"Bearer {served.token}"}
    return {"verify": trust, "headers": headers, "timeout": 30, "trust_env": False}


@pytest.fixture
async def http(url, options):
    async with httpx.AsyncClient(base_url=url, **options) as client:
        yield client


@pytest.fixture
async def session(http):
    path = f"/v1/sessions/{(await http.post('/v1/sessions')).json()['id']}"
    yield path
    await http.delete(path)


async def test_the_python_client_trusts_the_authority_in_ssl_cert_file(
    url, served, authority, monkeypatch
):
    with authority.cert_pem.tempfile() as file:
        monkeypatch.setenv("SSL_CERT_FILE", file)
        async with (
            AsyncClient(url, token=served.token) as client,
            await client.create_session() as session,
        ):
            assert (await session.execute("6 * 7")).value == "42"


async def test_the_guards_see_the_clients_own_token_host_and_origin(http):
    async def ask(**headers):
        return await http.get("/v1/sessions", headers=headers)

    assert (await ask(Host="lab.example:8443", Origin="https://lab.example:8443")).is_success
    problem(await ask(Authorization="Bearer wrong"), 401, "unauthenticated")
    problem(await ask(Host="other.example"), 421, "host-not-allowed")
    problem(await ask(Origin="https://other.example"), 403, "origin-not-allowed")


async def test_events_arrive_while_the_cell_runs(http, session):
    cell = http.stream("POST", f"{session}/execute", json={"code": GATED}, headers=EVENTS)
    async with asyncio.timeout(30), cell as response:
        lines = response.aiter_lines()
        events = (json.loads(line[5:]) async for line in lines if line.startswith("data:"))
        assert "waiting" in (await anext(events))["text"]
        await http.put(f"{session}/files/go")
        assert [event async for event in events][-1]["value"] == "'through'"


@pytest.mark.parametrize("declared", [True, False], ids=["with a length", "chunked"])
async def test_a_large_file_goes_up_and_comes_back_whole(http, session, declared):
    block, sent, received = random.Random(0).randbytes(MIB), hashlib.sha256(), hashlib.sha256()

    async def blocks():
        for _ in range(100):
            sent.update(block)
            yield block

    headers = {"Content-Length": str(100 * MIB)} if declared else {}
    answer = await http.put(f"{session}/files/big", content=blocks(), headers=headers)
    assert answer.status_code == 204, answer.text
    async with http.stream("GET", f"{session}/files/big") as download:
        async for chunk in download.aiter_bytes():
            received.update(chunk)
    assert received.digest() == sent.digest()


async def test_an_upload_is_refused_before_its_body_is_sent(http, session, options):
    url = http.base_url
    reader, writer = await asyncio.open_connection(url.host, url.port, ssl=options["verify"])
    head = f"PUT {session}/files/big HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MIB << 10}"
    writer.write(f"{head}\r\n\r\n".encode())
    try:
        assert b" 401 " in await asyncio.wait_for(reader.readline(), 30)
    finally:
        writer.transport.abort()


@pytest.mark.parametrize("name", ["a b/c%2Fd?.txt", "données/µ#1.csv"])
async def test_a_files_name_passes_unchanged(http, session, name):
    await http.put(f"{session}/files/{quote(name, safe='')}", content=b"x")
    assert name in [each["path"] for each in (await http.get(f"{session}/files")).json()]


@pytest.mark.parametrize("revision", [OLD, NEW])
async def test_mcp_progress_arrives_while_the_cell_runs(url, options, http, session, revision):
    async def let_through(progress, total, message):
        if "waiting" in (message or ""):
            await http.put(f"{session}/files/go")

    arguments = {"code": GATED, "session_id": session.rpartition("/")[2]}
    async with (
        asyncio.timeout(30),
        httpx2.AsyncClient(**options) as web,
        Client(streamable_http_client(f"{url}/mcp", http_client=web), mode=revision) as client,
    ):
        result = await client.call_tool(
            "execute_python_code", arguments, progress_callback=let_through
        )
    assert "'through'" in result.content[0].text
