"""Checks a sandbox's pictures. One that a model's API refuses would end the conversation."""

import base64
import struct
import zlib
from dataclasses import dataclass

MAX_PIXELS = 2000
MAX_BASE64 = 800_000
"""For all the pictures of a result. The Python client fails on an event of over 1 MiB."""

_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG = b"\xff\xd8\xff"
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)


class UnfitPictureError(ValueError):
    """The picture cannot be shown. The message says why, and what to do."""


@dataclass(frozen=True)
class Picture:
    mime_type: str
    base64: str
    width: int
    height: int

    @property
    def tokens(self) -> int:
        """About what a model pays to see it. Providers scale large pictures down."""
        return min(max(self.width * self.height // 750, 200), 1600)


def looks_like_picture(encoded: str) -> bool:
    """Whether well-formed base64 begins as a PNG or JPEG does."""
    return base64.b64decode(encoded[:12]).startswith((_PNG, _JPEG))


def read_picture(encoded: object) -> Picture:
    """Take the type and size from the bytes themselves, whatever the sandbox called them."""
    try:
        data = base64.b64decode("".join(str(encoded).split()), validate=True)
        if data.startswith(_PNG):
            mime_type, (width, height) = "image/png", _png_size(data)
        else:
            mime_type, (width, height) = "image/jpeg", _jpeg_size(data)
        if not (width and height):
            raise ValueError("no pixels")
    except (ValueError, struct.error):
        raise UnfitPictureError("it is not a whole PNG or JPEG. Make it again as one.") from None
    if max(width, height) > MAX_PIXELS:
        raise UnfitPictureError(
            f"it is {width} x {height} pixels, and a side may have {MAX_PIXELS}. "
            "Scale it down in a cell, and show that."
        )
    picture = Picture(mime_type, base64.b64encode(data).decode(), width, height)
    if len(picture.base64) > MAX_BASE64:
        raise UnfitPictureError(
            f"it has {len(data):,} bytes, and a result carries {MAX_BASE64 * 3 // 4:,}. "
            "Save it smaller, or as a JPEG, and read that file."
        )
    return picture


def _png_size(data: bytes) -> tuple[int, int]:
    position, kinds = len(_PNG), list[bytes]()
    while kinds[-1:] != [b"IEND"]:
        length, kind = struct.unpack_from(">I4s", data, position)
        end = position + 8 + length
        if struct.unpack_from(">I", data, end) != (zlib.crc32(data[position + 4 : end]),):
            raise ValueError("a damaged chunk")
        kinds.append(kind)
        position = end + 4
        if position > MAX_BASE64:  # It is refused for its size, so the rest need not be walked.
            break
    else:
        if kinds[0] != b"IHDR" or b"IDAT" not in kinds:
            raise ValueError("a missing chunk")
    width, height = struct.unpack_from(">II", data, len(_PNG) + 8)
    return width, height


def _jpeg_size(data: bytes) -> tuple[int, int]:
    if not data.startswith(_JPEG):
        raise ValueError("no signature")
    position = 2
    while position < MAX_BASE64:
        lead, marker, length = struct.unpack_from(">BBH", data, position)
        if lead != 0xFF:
            break
        if marker in _JPEG_FRAMES:
            scan = data.index(b"\xff\xda", position)
            data.index(b"\xff\xd9", scan)  # Raises for a file that was cut short.
            height, width = struct.unpack_from(">HH", data, position + 5)
            return width, height
        position += 1 if marker == 0xFF else 2 + length
    raise ValueError("no frame")
