"""Keeps an answer from a token that was revoked while its request was under way."""

from starlette.types import Message, Receive, Scope, Send

from ...models.identity import Identity, TokenRejected
from ..problems import is_event_stream, problem_response


def until_revoked(identity: Identity, scope: Scope, receive: Receive, send: Send) -> Send:
    """Wrap `send`: a waiting request is answered 401, and an event stream ends."""
    streaming = ended = False

    async def checked_send(message: Message) -> None:
        nonlocal streaming, ended
        if ended:
            return
        if message["type"] == "http.response.start":
            streaming = is_event_stream(message)
            if ended := await identity.is_revoked():
                refusal = TokenRejected("The token was revoked. Ask the operator for a new one.")
                await problem_response(refusal)(scope, receive, send)
                return
        elif streaming and (ended := await identity.is_revoked()):
            message = {"type": "http.response.body"}
        await send(message)

    return checked_send
