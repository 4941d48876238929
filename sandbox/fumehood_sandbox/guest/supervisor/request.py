"""One request from the host, which may be answered at once or later."""

from __future__ import annotations

from collections.abc import Callable

from ..common.frames import Fault, Message


class Request:
    def __init__(
        self, message: Message, payload: bytes, send: Callable[[Message, bytes], None]
    ) -> None:
        self.args = message
        self.payload = payload
        self._send = send

    def reply(self, payload: bytes = b"", **fields: object) -> None:
        self._send({"op": "reply", "id": self.args["id"], **fields}, payload)

    def refuse(self, fault: Fault) -> None:
        message = {"op": "fault", "id": self.args["id"], "code": fault.code, "message": str(fault)}
        self._send(message, b"")
