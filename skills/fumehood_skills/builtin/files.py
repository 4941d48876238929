"""The skills `file_read` and `file_write`, for files in the caller's session."""

from typing import TypedDict

from ..errors import SkillError
from .encoding import Encoding
from .session_skill import SessionSkill

MAX_FILE_BYTES = 8 * 2**20


class FileContent(TypedDict):
    path: str
    content: str
    encoding: str
    size: int


class FileWritten(TypedDict):
    path: str
    size: int


class FileReadSkill(SessionSkill):
    """Reads a file in the caller's session."""

    name = "file_read"
    permission = "files.read"

    async def execute(self, path: str, encoding: str = "utf-8") -> FileContent:
        """Read a file of up to 8 MiB from the session's workspace.

        Args:
            path: The file, relative to the workspace.
            encoding: A text encoding, or "base64" for a binary file.
        """
        codec = Encoding(encoding)
        session = await self._session()
        data = await session.read_file(path, max_bytes=MAX_FILE_BYTES)
        content = codec.to_text(data, path)
        return {"path": path, "content": content, "encoding": encoding, "size": len(data)}


class FileWriteSkill(SessionSkill):
    """Writes a file in the caller's session."""

    name = "file_write"
    permission = "files.write"

    async def execute(self, path: str, content: str, encoding: str = "utf-8") -> FileWritten:
        """Create or replace a file of up to 8 MiB in the session's workspace.

        Args:
            path: The file, relative to the workspace.
            content: What the file is to hold.
            encoding: The text encoding to save it in, or "base64" if content is base64.
        """
        data = Encoding(encoding).to_bytes(content)
        if len(data) > MAX_FILE_BYTES:
            raise SkillError(
                f"The content is {len(data):,} bytes, and file_write takes up to 8 MiB. "
                "Write it as several files, or upload it through the files API.",
                code="too-large",
                status=413,
            )
        session = await self._session()
        await session.write_file(path, data)
        return {"path": path, "size": len(data)}
