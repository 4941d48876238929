"""What a tool answers, and its form on the wire."""

from collections.abc import Sequence
from dataclasses import dataclass

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from .call import Call
from .pictures import Picture


@dataclass(frozen=True)
class Reply:
    text: str
    pictures: Sequence[Picture] = ()
    failed: bool = False

    def result(self, call: Call) -> CallToolResult:
        """Name the session first, where no output can pass for that line or push it out of view.

        There is no structured content: some clients would show the model that alone.
        """
        lines = [f"session_id: {call.session_id}"] if call.session_id else []
        if call.started_session and not call.connection.lasting:
            lines.append("This session is new. Pass its session_id to keep working in it.")
        text = "\n".join([*lines, self.text]).encode(errors="replace").decode()
        content: list[ContentBlock] = [TextContent(text=text)]
        content += [ImageContent(data=p.base64, mime_type=p.mime_type) for p in self.pictures]
        return CallToolResult(content=content, is_error=self.failed)
