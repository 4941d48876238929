import base64
import re
import struct

import pytest

from fumehood import ExecutionError, ExecutionResult
from fumehood.api.mcp.pictures import UnfitPictureError, read_picture
from fumehood.api.mcp.results import describe_result

from .conftest import png


def encoded(data):
    return base64.b64encode(data).decode()


def jpeg(width, height):
    frame = b"\xff\xc0" + struct.pack(">HBHHB", 11, 8, height, width, 1) + b"\x01\x11\x00"
    return b"\xff\xd8\xff\xe0\x00\x04ab" + frame + b"\xff\xda\x00\x02\x00\xff\xd9"


def described(status="ok", **fields):
    return describe_result(ExecutionResult(status=status, **fields), in_new_session=False)


async def test_a_result_has_output_files_and_states(connected):
    answer = await connected.run(
        "import sys\nprint('\\x1b[31mred\\x1b[0m')\n"
        "for n in range(99): print(f'\\r{n}%', end='', file=sys.stderr)\n"
        "open('a.txt', 'w').close()\nweigh(2)['mass']"
    )
    assert answer.text.partition("\n")[2] == (
        "status: ok\nstdout:\nred\nstderr:\n98%\nvalue:\n2\n"
        "changed files: a.txt\nstates: lab.weighed"
    )


@pytest.mark.parametrize(
    ("code", "facts"),
    [
        ("1 / 0", ["status: error", "ZeroDivisionError: division by zero\nnext:"]),
        ("1 +", ["SyntaxError: invalid syntax\nnext:"]),
        ("await report()", ["weigh -> dry -> report"]),
        ("open('/a', 'w')", ["Only /workspace and /tmp can be written."]),
        ("import os; os.abort()", ["status: crashed", "SIGABRT", "variables: rolled_back"]),
        ("b'a' * 2**30", ["status: out_of_memory", "256 MiB"]),
    ],
)
async def test_a_failure_says_what_happened_and_what_to_do(connected, code, facts):
    await connected.run("x = 1")
    answer = await connected.run(code)
    assert answer.failed
    assert all(fact in answer.text for fact in [*facts, "\nnext: "]), answer.text


async def test_cut_output_still_names_the_file_with_the_rest(connected):
    answer = await connected.run("for n in range(50_000): print(n)")
    assert len(answer.text) < 25_000
    assert answer.text.endswith("49999")
    path = re.search(r"bytes are in (\S+\.txt)", answer.text)[1]
    assert (await connected.run(f"len(open({path!r}).readlines())")).text.endswith("50000")


async def test_pictures_past_one_event_are_left_out_with_advice(agent):
    picture = png(padding=bytes(250_000))
    written = await agent.call(
        "write_lab_file", path="a.png", content=encoded(picture), encoding="base64"
    )
    code = (
        "from IPython.display import Image\nimport time\nprint(); time.sleep(0.2)\n"
        "for _ in range(5): display(Image('a.png'))"
    )

    async def progress(*notification):
        """With progress the result comes as an event, which the client caps."""

    answer = await agent.run(code, progress, session_id=written.session_id)
    assert [base64.b64decode(each.data) for each in answer.pictures] == [picture] * 2
    assert "output 3 is left out: the result is full. Show it in a call of its own" in answer.text


async def test_a_file_goes_in_and_comes_back(agent):
    id = (await agent.call("write_lab_file", path="in/é.csv", content="a,é\r\n")).session_id
    answer = await agent.call("read_lab_file", path="in/é.csv", session_id=id)
    assert answer.text == f"session_id: {id}\nin/é.csv (6 bytes):\na,é\r\n"


@pytest.mark.parametrize("encoding", [None, "base64"])
async def test_a_picture_is_known_by_its_bytes(connected, encoding):
    await connected.call("write_lab_file", path="plot", content=encoded(png()), encoding="base64")
    (picture,) = (await connected.call("read_lab_file", path="plot", encoding=encoding)).pictures
    assert (picture.mime_type, picture.data) == ("image/png", encoded(png()))


@pytest.mark.parametrize(
    ("data", "advice"), [(png(2001, 1), "Scale it down"), (b"\xff\x00", 'encoding="base64"')]
)
async def test_a_file_that_cannot_be_shown_gets_advice(connected, data, advice):
    await connected.call("write_lab_file", path="a.png", content=encoded(data), encoding="base64")
    answer = await connected.call("read_lab_file", path="a.png")
    assert answer.failed
    assert advice in answer.text
    raw = await connected.call("read_lab_file", path="a.png", encoding="base64")
    assert raw.text.endswith(encoded(data))


async def test_a_long_file_is_cut_with_advice(connected):
    assert not (await connected.call("write_lab_file", path="a", content="é\n" * 2**21)).failed
    answer = await connected.call("read_lab_file", path="a")
    assert len(answer.text.encode()) < 25_000
    assert "print the part that you need" in answer.text


@pytest.mark.parametrize("path", ["../etc/passwd", "missing"])
async def test_a_failed_read_names_its_session(connected, path):
    id = (await connected.run("1")).session_id
    answer = await connected.call("read_lab_file", path=path)
    assert (answer.failed, answer.session_id) == (True, id)


@pytest.mark.parametrize(
    "claimed",
    [
        "not base64!",
        {"a": 1},
        encoded(b"<svg/>"),
        encoded(png()[:-5]),
        encoded(png().replace(b"IDAT", b"IDAX")),
        encoded(png(0, 0)),
        encoded(png(1, 2001)),
        encoded(png(padding=bytes(700_000))),
        encoded(jpeg(2001, 1)),
        encoded(jpeg(1, 1)[:-2]),
    ],
    ids=lambda claimed: str(claimed)[:12],
)
def test_what_is_not_a_fit_picture_is_refused(claimed):
    with pytest.raises(UnfitPictureError):
        read_picture(claimed)
    reply = described(outputs=[{"image/png": claimed}])
    assert not reply.pictures
    assert "left out" in reply.text


def test_a_pictures_type_comes_from_its_bytes():
    (picture,) = described(outputs=[{"image/png": encoded(jpeg(2000, 3))}]).pictures
    assert (picture.mime_type, picture.width, picture.height) == ("image/jpeg", 2000, 3)


def test_other_rich_outputs_appear_once_by_their_text():
    outputs = [
        {"text/plain": "<Markdown>", "text/markdown": "# Title"},
        {"text/plain": "<SVG>", "image/svg+xml": "<svg/>"},
        {"text/plain": "a  b", "text/html": "<table/>"},
    ]
    text = described(outputs=outputs, value="a  b").text
    assert "# Title" in text
    assert "image/svg+xml cannot be shown" in text
    assert text.count("a  b") == 1
    assert "<table/>" not in text


def test_a_loss_of_variables_is_told_with_its_notice():
    text = described(variables="lost", notices=["The session was parked."]).text
    assert "notice: The session was parked.\nvariables: lost." in text


def test_a_result_is_bounded_whatever_it_holds():
    huge, names = "\U0001f9ea" * 200_000, [f"name-{n}" for n in range(10_000)]
    reply = described(
        "error",
        stdout=huge,
        stderr=huge,
        value=huge,
        error=ExecutionError(name=huge, message=huge, traceback=huge),
        outputs=[{"text/plain": "a" * 999}, {"image/png": encoded(png())}] * 500,
        changed_files=names,
        states=names,
        notices=[huge],
    )
    assert len(reply.text.encode()) < 25_000
    assert len(reply.pictures) <= 32
    assert "\nnext: " in reply.text
