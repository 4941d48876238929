"""The tools that read and write a session's files. Their docstrings are what a model reads."""

from typing import Any

from fumehood_skills import SkillError
from fumehood_skills.builtin.encoding import Encoding

from ...access.actions import Action
from .call import Call
from .pictures import UnfitPictureError, looks_like_picture, read_picture
from .reply import Reply
from .text import MAX_TEXT_BYTES, cut


async def read(
    call: Call, path: str, session_id: str | None = None, encoding: str = "utf-8"
) -> Reply:
    """Read a file in the session's workspace. A PNG or JPEG comes back as a picture.

    Args:
        encoding: A text encoding, or "base64" for a small binary file.
    """
    session = await call.existing_session(session_id, Action.READ_FILES)

    async def read_as(encoding: str) -> Any:
        params = {"path": path, "encoding": encoding}
        return (await call.caller.call_function("file_read", params, session.id)).output

    try:
        file = await read_as(encoding)
    except SkillError as error:
        if error.code != "file-not-text":
            raise
        file = await read_as("base64")
        if not looks_like_picture(file["content"]):
            raise
    heading = f"{path} ({file['size']:,} bytes)"
    if file["encoding"].lower() == "base64" and looks_like_picture(file["content"]):
        try:
            return Reply(heading, [read_picture(file["content"])])
        except UnfitPictureError as error:
            if encoding.lower() != "base64":
                return Reply(f"{heading} cannot be shown: {error}", failed=True)
    advice = f"print the part that you need with execute_{call.name}_code"
    return Reply(f"{heading}:\n{cut(file['content'], MAX_TEXT_BYTES, advice)}")


async def write(
    call: Call, path: str, content: str, session_id: str | None = None, encoding: str = "utf-8"
) -> Reply:
    """Create or replace a file of up to 8 MiB in the session's workspace, making its folders.

    Args:
        encoding: The text encoding to save it in, or "base64" if content is base64.
    """
    Encoding(encoding)  # Refuses an unknown one before a sandbox is started for nothing.
    session = await call.session(session_id, Action.WRITE_FILES)
    params = {"path": path, "content": content, "encoding": encoding}
    written = (await call.caller.call_function("file_write", params, session.id)).output
    return Reply(f"Wrote {written['size']:,} bytes to {path}.")
