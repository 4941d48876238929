import pytest

from fumehood_skills.text_files import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_is_read_by_its_byte_order_mark(encoding, line_end):
    data = f"\ufeffµg{line_end}°C{line_end}".encode(encoding)
    assert decode_text(data, utf_32=True) == "µg\n°C\n"


def test_a_file_with_no_mark_must_be_utf_8():
    assert decode_text("µg".encode()) == "µg"
    assert decode_text("µg".encode("cp1252"), "replace") == "\ufffdg"
    with pytest.raises(UnicodeDecodeError):
        decode_text("µg".encode("cp1252"))
