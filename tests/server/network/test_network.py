"""Every host here is a server that the test starts on loopback, under a made-up name."""

import asyncio
import functools
import http.server
import ssl
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fumehood import ServerConfig
from fumehood.network import tls
from fumehood.storage import LossCause

from ..conftest import make_server, running, value

GET = "from urllib.request import urlopen\nurlopen({!r}).read()"
TUNNEL = """
import socket, ssl
def tunnel(target):
    s = socket.create_connection(("127.0.0.1", 3128))
    s.sendall(f"CONNECT {target} HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n".encode())
    assert b" 200 " in s.recv(999)
    return s
"""


class Site(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{self.headers['Host']} {len(body)}".encode())

    def do_GET(self):
        if self.path != "/endless":
            return super().do_GET()
        self.send_response(200)
        self.end_headers()
        try:
            for _ in range(20_000):
                self.wfile.write(bytes(1 << 16))
        except OSError:
            return None

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "hello").write_text("hi")
    script = """
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert \
            -subj /CN=site.test -addext subjectAltName=DNS:site.test
        git init -q repo && cd repo && echo text > file && git add file
        git -c user.name=t -c user.email=t@example.org commit -qm One && git update-server-info
    """
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def ports(folder):
    handler = functools.partial(Site, directory=folder)
    plain, secure = (http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) for _ in range(2))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    secure.socket = context.wrap_socket(secure.socket, True, do_handshake_on_connect=False)
    for each in (plain, secure):
        each.handle_error = lambda *_: None
        threading.Thread(target=each.serve_forever, daemon=True).start()
    yield plain.server_port, secure.server_port
    for each in (plain, secure):
        each.shutdown()
        each.server_close()


@pytest.fixture(scope="module", autouse=True)
def looked_up():
    names = []

    async def resolve(name, port):
        names.append(name)
        return ["127.0.0.1"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fumehood_skills.network.guard._system_resolver", resolve)
        yield names


def allowing(ports):
    return [f"{host}:{port}" for host in ("site.test", "*.sub.test", "127.0.0.1") for port in ports]


@pytest.fixture(scope="module")
async def server(backend_name, ports):
    settings = {"requirements": ["requests", "httpx"], "system_packages": ["curl", "git"]}
    async with make_server(backend_name, allow_hosts=allowing(ports), **settings) as started:
        yield started


async def test_the_usual_clients_work_unchanged(session, ports, folder):
    await session.write_file("cert", (folder / "cert").read_bytes())
    for url in (f"http://site.test:{ports[0]}", f"https://site.test:{ports[1]}"):
        code = f"""
            import httpx, requests, ssl
            print(requests.get("{url}/hello", verify="cert").text)
            print(httpx.get("{url}/hello", verify=ssl.create_default_context(cafile="cert")).text)
            !curl -sS --cacert cert {url}/hello; echo
            !GIT_SSL_CAINFO=$PWD/cert git clone -q {url}/repo/.git copy; cat copy/file; rm -rf copy
        """
        result = await session.execute(code)
        assert (result.stdout, result.notices) == ("hi\nhi\nhi\ntext\n", []), result


async def test_pip_installs_a_compiled_wheel_into_that_session_alone(
    server, session, ports, folder
):
    download = [sys.executable, "-m", "pip", "download", "-q", "--only-binary=:all:", "--no-deps"]
    version = (await value(session, "import sys; '%d.%d' % sys.version_info[:2]")).strip("'")
    download += ["--python-version", version, "-d", folder / "simple/markupsafe", "markupsafe"]
    subprocess.run(download, check=True)
    await session.write_file("cert", (folder / "cert").read_bytes())
    index = f"--cert cert -i https://site.test:{ports[1]}/simple"
    code = f"%pip install {index} markupsafe\nimport markupsafe._speedups as c; c.__file__[-3:]"
    result = await session.execute(code)
    assert (result.value, result.changed_files) == ("'.so'", []), result
    shell = await session.execute(f"pip install {index} markupsafe requests", "bash")
    assert (shell.status, shell.stdout.count("already satisfied: markupsafe")) == ("ok", 1), shell
    await session._lifecycle.park(LossCause.IDLE)
    assert await value(session, "import markupsafe; str(markupsafe.escape('<'))") == "'&lt;'"
    async with await server.create_session() as other:
        assert (await other.execute("import markupsafe")).error.name == "ModuleNotFoundError"


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("host", ["other.test:{0}", "sub.test:{0}", "site.test:1"])
async def test_a_refusal_names_the_host_and_the_operator(session, ports, looked_up, scheme, host):
    looked_up.clear()
    result = await session.execute(GET.format(f"{scheme}://{host.format(*ports)}/hello"))
    for text in (result.error.message, result.notices[0]):
        assert f"'{host.partition(':')[0]}'" in text
        assert "The operator decides" in text
    assert looked_up == []


async def test_a_wildcard_allows_the_names_below_it(session, ports):
    assert await value(session, GET.format(f"http://a.sub.test:{ports[0]}/hello")) == "b'hi'"


async def test_an_allowed_name_that_leads_to_an_unlisted_loopback_is_refused(backend_name, ports):
    async with make_server(backend_name, allow_hosts=[f"site.test:{ports[0]}"]) as server:
        session = await server.create_session()
        result = await session.execute(GET.format(f"http://site.test:{ports[0]}/hello"))
    assert "non-public address" in result.error.message


async def test_there_is_still_no_way_but_the_proxy(session, ports):
    direct = f"import socket; socket.create_connection(('127.0.0.1', {ports[0]}))"
    assert (await session.execute(direct)).error.name == "ConnectionRefusedError"


@pytest.mark.parametrize("name", ["other.test", None])
async def test_tls_for_another_name_than_the_host_is_refused(session, ports, name):
    wrap = (
        "ssl._create_unverified_context().wrap_socket(tunnel('site.test:{}'), server_hostname={!r})"
    )
    assert (await session.execute(TUNNEL + wrap.format(ports[1], "SITE.test"))).status == "ok"
    result = await session.execute(wrap.format(ports[1], name))
    assert result.status == "error"
    assert f"TLS asked for another name, {name!r}" in result.notices[0]


async def test_plain_http_cannot_name_another_site_and_carries_its_body(session, ports):
    url = f"http://site.test:{ports[0]}/"
    post = (
        f"import requests; requests.post({url!r}, bytes(3_000_000), headers={{'Host': 'x'}}).text"
    )
    assert await value(session, post) == f"'site.test:{ports[0]} 3000000'"


@pytest.mark.parametrize("request_", [b"\0\xff junk\r\n\r\n", b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"])
async def test_what_is_no_proxy_request_gets_a_400(session, request_):
    code = f"import socket; s = socket.create_connection(('127.0.0.1', 3128)); s.send({request_!r})"
    assert await value(session, f"{code}\ns.recv(12)") == "b'HTTP/1.1 400'"


async def test_a_download_that_is_not_read_holds_nothing_else_up(session, ports):
    url = f"http://site.test:{ports[0]}"
    await value(session, f"from urllib.request import urlopen\nstalled = urlopen('{url}/endless')")
    execution = await running(session, f"f = urlopen('{url}/endless')\nwhile f.read(1 << 20): pass")
    await session.write_file("beside", b"it")
    assert await session.read_file("beside") == b"it"
    await execution.cancel()
    assert await value(session, GET.format(f"{url}/hello")) == "b'hi'"


async def test_bytes_and_connections_are_capped(needs_bubblewrap, ports):
    url = f"http://site.test:{ports[0]}"
    caps = {"network_bytes": "2MiB", "network_connections": 3}
    async with make_server("bubblewrap", allow_hosts=allowing(ports), **caps) as server:
        session = await server.create_session()
        cut = await session.execute(
            f"from urllib.request import urlopen\nlen(urlopen('{url}/endless').read())"
        )
        assert int(cut.value) <= 2 << 20
        assert "used up its 2MiB" in cut.notices[0]
        session = await server.create_session()
        results = [await session.execute(GET.format(f"{url}/hello")) for _ in range(4)]
        assert [each.status for each in results] == ["ok"] * 3 + ["error"]
        assert "used up its 3 connections" in " ".join(results[2].notices + results[3].notices)


def test_a_malformed_entry_is_refused_with_the_settings():
    with pytest.raises(ValueError, match="https://example"):
        ServerConfig(allow_hosts=["https://example.org/"])


def hello(name):
    outgoing = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), outgoing, False, name).do_handshake()
    return outgoing.read()


HELLO = hello("site.test")


@given(st.integers(1, len(HELLO) - 1))
def test_a_hello_is_read_only_when_whole_however_its_records_are_split(cut):
    with pytest.raises(tls.IncompleteHelloError):
        tls.server_name(HELLO[:cut])
    parts = filter(None, (HELLO[5 : 5 + max(cut, 8)], HELLO[5 + max(cut, 8) :]))
    records = b"".join(HELLO[:3] + len(part).to_bytes(2) + part for part in parts)
    assert tls.server_name(records) == "site.test"


@given(st.binary(max_size=600))
def test_noise_is_never_taken_for_a_hello(noise):
    with pytest.raises((ValueError, tls.IncompleteHelloError)):
        tls.server_name(b"\x16\x03\x01" + noise)


async def test_requests_that_a_site_never_answers_do_not_outlive_their_session(
    needs_bubblewrap, monkeypatch
):
    monkeypatch.setattr("fumehood.network.gateway.MAX_AT_ONCE", 1)
    monkeypatch.setattr("fumehood.network.relay.QUIET_SECONDS", 8)
    asked, hung_up = asyncio.Event(), asyncio.Event()

    async def silent(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        asked.set()
        await reader.read()
        hung_up.set()
        writer.close()

    async with await asyncio.start_server(silent, "127.0.0.1", 0) as site:
        port = site.sockets[0].getsockname()[1]
        async with make_server("bubblewrap", allow_hosts=allowing([port])) as server:
            async with await server.create_session() as session:
                await session.start(GET.format(f"http://site.test:{port}/"))
                await asyncio.wait_for(asked.wait(), 10)
            await asyncio.wait_for(hung_up.wait(), 4)
            hung_up.clear()
            given_up = GET.format(f"http://site.test:{port}/").replace(
                "').read", "', None, 0.2).read"
            )
            assert (await (await server.create_session()).execute(given_up)).status == "error"
            await asyncio.wait_for(hung_up.wait(), 4)
