"""Answers in plain JSON when there is nothing to stream.

The SDK does so itself on the stateless revision. On the older ones it always opens an event stream,
which its client closes early, and so pays for a new connection (and TLS handshake) with each call.
"""

import re

import pydantic_core
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Send

_ONE_EVENT = re.compile(rb"event: message\r\ndata: (.*)\r\n\r\n")


def unless_streaming(send: Send) -> Send:
    """Wrap a POST's `send`. A stream begins only with progress, a question or a keep-alive."""
    held: Message | None = None
    answered = False

    async def send_or_hold(message: Message) -> None:
        nonlocal held, answered
        if answered:
            return
        if message["type"] == "http.response.start":
            if MutableHeaders(scope=message).get("content-type") == "text/event-stream":
                held = message
                return
        elif held:
            start, held = held, None
            if answer := _answer_in(message.get("body", b"")):
                answered, message = True, {"type": "http.response.body", "body": answer}
                MutableHeaders(scope=start).update(
                    {"content-type": "application/json", "content-length": str(len(answer))}
                )
            await send(start)
        await send(message)

    return send_or_hold


def _answer_in(event: bytes) -> bytes | None:
    match = _ONE_EVENT.fullmatch(event)
    return match[1] if match and "method" not in pydantic_core.from_json(match[1]) else None
