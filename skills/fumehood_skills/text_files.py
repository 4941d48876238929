"""Turns the bytes of a text file into text, as editors on any system save it."""

import codecs
import re


def detect_encoding(data: bytes, *, utf_32: bool = False) -> str:
    """Name the codec that the byte order mark stands for. With no mark, that is UTF-8."""
    # UTF-32 comes first, because its little-endian mark starts with UTF-16's.
    if utf_32 and data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def decode_text(data: bytes, errors: str = "strict", *, utf_32: bool = False) -> str:
    """Decode by the byte order mark, and end every line with a line feed.

    Raises:
        UnicodeDecodeError: The bytes are not in that encoding, and `errors` is "strict".
    """
    return re.sub(r"\r\n?", "\n", data.decode(detect_encoding(data, utf_32=utf_32), errors))
