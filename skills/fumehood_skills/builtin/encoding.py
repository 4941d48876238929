"""Carries a file's bytes as JSON text, and back."""

import base64
import codecs

from ..errors import ParameterFault, SkillError, SkillValidationError

# Python counts these as text codecs, but no file is saved in them, and punycode takes quadratic
# time on the host.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "unicode-escape"}


class Encoding:
    """A text codec or base64, by the name that a caller gave."""

    def __init__(self, name: str) -> None:
        try:
            self._codec = codecs.lookup(name).name
            if self._codec != "base64":
                "".encode(name)  # Raises for codecs that are not text, such as zlib.
            usable = self._codec not in _NOT_FOR_FILES
        except (LookupError, ValueError):
            usable = False
        if not usable:
            raise _invalid(
                "encoding",
                f"{name[:100]!r} is not a text encoding. Use one such as utf-8, utf-16 or latin-1, "
                "or base64 for binary data.",
            )

    def to_text(self, data: bytes, path: str) -> str:
        """Decode a file's bytes, or raise a `SkillError` that names `path`."""
        if self._codec == "base64":
            return base64.b64encode(data).decode("ascii")
        try:
            text = data.decode(self._codec)
            text.encode()  # UTF-7 can decode to lone surrogates, which no reply could carry.
        except UnicodeError as error:
            raise SkillError(
                f"{path} is not {self._codec} text ({error}). Read it again with the encoding "
                'that it was saved in, or with encoding="base64" for its bytes.',
                code="file-not-text",
            ) from error
        return text

    def to_bytes(self, content: str) -> bytes:
        """Encode a file's content, or raise `SkillValidationError`."""
        if self._codec == "base64":
            try:
                return base64.b64decode("".join(content.split()), validate=True)
            except ValueError as error:
                raise _invalid(
                    "content",
                    f"The content is not base64 ({error}). Send standard base64 with its padding, "
                    'or pass encoding="utf-8" for text.',
                ) from error
        try:
            return content.encode(self._codec)
        except UnicodeError as error:
            raise _invalid(
                "content",
                f"The content cannot be saved as {self._codec} ({error}). Replace that character, "
                'choose an encoding that has it, or send the bytes with encoding="base64".',
            ) from error


def _invalid(parameter: str, message: str) -> SkillValidationError:
    return SkillValidationError(message, faults=[ParameterFault(parameter, message)])
