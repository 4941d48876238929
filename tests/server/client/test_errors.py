import itertools
import socket

import pytest

import fumehood
from fumehood import Limits

from .scripted import answering, whole


@pytest.mark.parametrize("name", ["nope", "", ".", "..", "a/b", "../tools", "a?b#c", "\ud800"])
async def test_any_unknown_name_raises_the_embedded_error(client, session, name):
    with pytest.raises(fumehood.SessionNotFoundError):
        await client.get_session(name)
    with pytest.raises(fumehood.ToolNotFoundError):
        await session.call_tool(name)
    with pytest.raises(fumehood.ExecutionNotFoundError):
        await session.get_execution(name)
    with pytest.raises(fumehood.SkillNotFoundError):
        await client.get_skill(name)


async def test_bad_arguments_raise_the_embedded_errors(client, session):
    with pytest.raises(fumehood.LimitError, match="512MiB"):
        await client.create_session(Limits(memory="1TiB"))
    with pytest.raises(fumehood.InvalidRequestError, match="python or bash"):
        await session.execute("1", "ruby")
    with pytest.raises(fumehood.InvalidRequestError, match="set"):
        await session.call_tool("weigh", {"grams": {1}})
    with pytest.raises(fumehood.InvalidRequestError, match="argv"):
        await session.run_command("ls -l")
    for data in (5, [1, 2]):
        with pytest.raises(fumehood.InvalidRequestError, match="int"):
            await session.write_file("a", data)
    with pytest.raises(fumehood.PathNotFoundError):
        await session.read_file("a")


async def test_errors_keep_their_details(client):
    with pytest.raises(fumehood.GoalNotFoundError) as unknown:
        await client.plan("disolve")
    assert "dissolve" in unknown.value.near
    with pytest.raises(fumehood.SkillValidationError) as invalid:
        await client.call_function("order", {"item": 1})
    assert invalid.value.faults[0].path == "item"
    with pytest.raises(fumehood.SkillPermissionDeniedError) as denied:
        await client.call_function("open_safe")
    assert denied.value.missing == ("safe.open",)
    with pytest.raises(fumehood.SkillError, match="no salt") as failed:
        await client.call_function("order", {"item": "salt"})
    assert (failed.value.code, failed.value.status) == ("out-of-stock", 409)


async def test_an_upload_that_fails_leaves_the_old_file(client):
    def unreadable():
        yield b"new"
        raise OSError("bad sector")

    session = await client.create_session(Limits(disk="1MiB"))
    await session.write_file("a", "old")
    with pytest.raises(OSError, match="bad sector"):
        await session.write_file("a", unreadable())
    with pytest.raises(fumehood.DiskFullError):
        await session.write_file("a", itertools.repeat(bytes(2**16)))
    with pytest.raises(fumehood.TooLargeError):
        await session.read_file("a", max_bytes=2)
    assert await session.read_file("a") == b"old"
    await session.close()


async def test_a_download_that_breaks_raises_from_its_chunks(connect, session):
    info = (await session.info()).model_dump_json().encode()
    cut_short = b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nab"
    async with answering(whole(info), cut_short) as url:
        remote = await connect(url, "token").get_session(session.id)
        async with remote.open_file("a") as download:
            with pytest.raises(fumehood.ServerUnreachableError, match="broke"):
                [chunk async for chunk in download.chunks]


async def test_the_token_comes_from_the_environment(connect, served, monkeypatch):
    monkeypatch.delenv("FUMEHOOD_TOKEN", raising=False)
    with pytest.raises(fumehood.AuthenticationError, match="FUMEHOOD_TOKEN"):
        await connect(served.url).list_tools()
    monkeypatch.setenv("FUMEHOOD_TOKEN", served.token)
    assert await connect(f"{served.url}/").list_tools()


async def test_nobody_answering_says_how_to_start_a_server(connect):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(fumehood.ServerUnreachableError, match="fumehood serve"):
            await connect(f"http://127.0.0.1:{deaf.getsockname()[1]}", "token").list_tools()


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n<p>", "not a fumehood"),
        (b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 2\r\n\r\n[]", "502"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n[]", "broke"),
    ],
)
async def test_an_answer_that_is_not_ours_or_not_whole_is_a_clear_error(connect, answer, said):
    async with answering(answer) as url:
        client = connect(url, "token")
        with pytest.raises(fumehood.ServerUnreachableError, match=said):
            await client.list_tools()


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:8000",
        "",
        "http://",
        "http://localhost:port",
        "ftp://127.0.0.1",
        "http://127.0.0.1/mcp",
    ],
)
def test_a_url_that_cannot_be_a_servers_is_refused_at_once(url):
    with pytest.raises(fumehood.ConfigError, match="http://127"):
        fumehood.Client(url)
