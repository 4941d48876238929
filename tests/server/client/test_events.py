"""The clients read any valid server-sent events, not only those that our server writes."""

import json

import pytest

from fumehood import AsyncClient, ExecutionResult, Output, ServerUnreachableError

from .scripted import answering, in_pieces, whole

TEXT = " é\u2028\u2029\x85\x0b\x1c: data"
OUTPUT = json.dumps({"stream": "stdout", "text": TEXT}, ensure_ascii=False)


@pytest.fixture(scope="module")
async def recorded(served):
    """Real answers that describe a session and an execution, and the execution's result."""
    client = AsyncClient(served.url, served.token)
    async with client, await client.create_session() as session:
        execution = await session.start("6 * 7")
        result = await execution
        infos = await session.info(), await execution.poll()
    return [whole(info.model_dump_json().encode()) for info in infos], result


@pytest.fixture
def read(connect, recorded):
    async def read(pieces, content_type="text/event-stream"):
        async with answering(*recorded[0], in_pieces(pieces, content_type)) as url:
            session = await connect(url, "token").get_session("s")
            return [event async for event in (await session.get_execution("e")).stream()]

    return read


@pytest.mark.parametrize("size", [1, 7, 10**6])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_any_line_end_comment_and_field_is_read_however_it_is_cut(
    read, recorded, line_end, size
):
    result = recorded[1]
    lines = [
        *("\ufeffevent:output", f"data:{OUTPUT}", ""),
        *(": ping", "", "retry: 1000", "id: 7", "", ""),
        *("event: progress", "data: from a later release", ""),
        *("event: output", ""),
        *(f"data: {line}" for line in result.model_dump_json(indent=1).split("\n")),
        *(": between two fields", "event: result", "", ""),
    ]
    data = line_end.join(lines).encode()
    pieces = [data[start : start + size] for start in range(0, len(data), size)]
    assert await read(pieces) == [Output(stream="stdout", text=TEXT), result]


async def test_a_huge_event_is_read_whole(read, recorded):
    result = ExecutionResult(**dict(recorded[1]) | {"stdout": "é" * 8_000_000})
    assert await read([f"event: result\ndata: {result.model_dump_json()}\n\n".encode()]) == [result]


@pytest.mark.parametrize(
    ("body", "content_type", "said"),
    [
        (f"event: output\ndata: {OUTPUT}\n\n", "text/event-stream", "ended before the result"),
        ('event: result\ndata: {"status"', "text/event-stream", "ended before the result"),
        ("event: result\ndata: <p>\n\n", "text/event-stream", "not a fumehood"),
        ("event: error\ndata: []\n\n", "text/event-stream", "not a fumehood"),
        ("<p>Sign in</p>", "text/html", "not a fumehood"),
    ],
)
async def test_a_stream_that_is_not_ours_or_not_whole_is_a_clear_error(
    read, body, content_type, said
):
    with pytest.raises(ServerUnreachableError, match=said):
        await read([body.encode()], content_type)
