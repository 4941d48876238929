import contextlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fumehood_sandbox.guest.common.frames import (
    MAX_FRAME,
    PADDING_SIZE,
    Decoder,
    FrameError,
    encode,
)

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
frames = st.tuples(st.fixed_dictionaries({"op": st.text(), "value": values}), st.binary())
NEXT = ({"op": "next"}, b"\0\xf5\n")


def decode(pieces, **options):
    decoder, found = Decoder(**options), []
    for piece in pieces:
        decoder.feed(piece)
        found += iter(decoder.next, None)
    return found


def raw(header, end=b"\n"):
    return struct.pack("!BII", 0xF5, len(header), 0) + header + end


def test_a_frame_is_laid_out_as_the_protocol_says():
    assert encode({"op": "x"}, b"ab") == b'\xf5\0\0\0\x0a\0\0\0\x02{"op":"x"}ab\n'


@given(st.lists(frames, max_size=4), st.booleans(), st.data())
def test_frames_come_back_however_the_stream_is_split(sent, padded, data):
    stream = b"".join(encode(*frame) for frame in sent)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    pieces = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert decode(pieces, padded=padded) == sent


def test_padding_voids_a_frame_cut_at_any_byte():
    frame, padding = encode({"op": "cut"}, b"\n\0\xf5" * 2), bytes(PADDING_SIZE)
    for cut in range(len(frame)):
        assert decode([frame[:cut], padding, encode(*NEXT)], padded=True) == [NEXT]


@pytest.mark.parametrize("cut", [*range(1, 11), -1])
def test_padding_voids_even_the_largest_frame(cut):
    frame = encode({"op": "x"}, b"x" * (MAX_FRAME - 10))
    assert decode([frame[:cut], bytes(PADDING_SIZE), encode(*NEXT)], padded=True) == [NEXT]


@given(frames, st.integers(0, 100))
def test_padding_after_a_whole_frame_loses_nothing(frame, size):
    assert decode([encode(*frame), bytes(size), encode(*NEXT)], padded=True) == [frame, NEXT]


@given(st.binary() | st.binary().map(raw), st.booleans())
def test_garbage_raises_nothing_but_a_frame_error(garbage, padded):
    with contextlib.suppress(FrameError):
        assert all(type(message["op"]) is str for message, _ in decode([garbage], padded=padded))


@given(frames, st.data())
def test_a_damaged_frame_raises_nothing_but_a_frame_error(frame, data):
    stream = bytearray(encode(*frame))
    stream[data.draw(st.integers(0, len(stream) - 1))] ^= data.draw(st.integers(1, 255))
    with contextlib.suppress(FrameError):
        assert len(decode([stream])) <= 1


@pytest.mark.parametrize(
    ("stream", "reason"),
    [
        (b"hello", "do not start a frame"),
        (b"\0", "do not start a frame"),
        (struct.pack("!BII", 0xF5, 1, MAX_FRAME), "past the cap"),
        (raw(b'{"op":"x"}', end=b"\0"), "does not end"),
        (raw(b"{"), "not JSON"),
        (raw(b'"\xff"'), "not JSON"),
        (raw(b"[" * 200_000), "not JSON"),
        (raw(b"[]"), "names no op"),
        (raw(b'{"op":1}'), "names no op"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_frame_is_refused_with_the_reason(stream, reason):
    with pytest.raises(FrameError, match=reason):
        decode([stream])


def test_a_message_past_the_cap_is_not_encoded():
    with pytest.raises(FrameError, match="past the cap"):
        encode({"op": "x"}, bytes(MAX_FRAME - 9))


def test_text_that_is_not_unicode_is_replaced():
    assert decode([encode({"op": "a\udcffb"})]) == [({"op": "a?b"}, b"")]
