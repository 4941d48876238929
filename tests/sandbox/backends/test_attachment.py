import asyncio
import struct

from hypothesis import given
from hypothesis import strategies as st

from fumehood_sandbox.backends.docker.attachment import Attachment


class Pieces:
    """A reader that gives one piece for each read, and then raises `ending` or closes."""

    def __init__(self, pieces, ending=None):
        self._pieces, self._ending = iter(filter(None, pieces)), ending

    async def read(self, size):
        piece = next(self._pieces, b"")
        if not piece and self._ending:
            raise self._ending
        return piece


def multiplexed(parts):
    return b"".join(struct.pack("!BxxxI", stream, len(data)) + data for stream, data in parts)


def sort(reader):
    async def drain():
        link, stdout = Attachment(reader, None), b""
        while data := await link.read():
            stdout += data
        return stdout, link.stderr_tail()

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(drain())


@given(st.lists(st.tuples(st.sampled_from([1, 2]), st.binary()), max_size=8), st.data())
def test_the_streams_are_sorted_however_the_bytes_are_split(parts, data):
    stream = multiplexed(parts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    pieces = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    stdout, stderr = (b"".join(part for to, part in parts if to == n) for n in (1, 2))
    assert sort(Pieces(pieces)) == (stdout, stderr.decode(errors="replace"))


def test_only_the_end_of_stderr_is_kept():
    stdout, stderr = sort(Pieces([multiplexed([(2, b"x" * 100_000), (2, b"the cause")])]))
    assert (stdout, len(stderr), stderr[-9:]) == (b"", 2000, "the cause")


def test_a_connection_that_breaks_in_mid_part_reads_as_closed():
    pieces = [multiplexed([(1, b"abcdef")])[:-3]]
    assert sort(Pieces(pieces, ConnectionResetError())) == (b"abc", "")
