"""Runs a request once for each `Idempotency-Key`, where no session stores the outcome."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from fumehood_skills import FumehoodError

from ...errors import BusyError, ConflictError
from ..problems import ConfirmationNeeded, problem_response

MAX_KEYS = 1000
MAX_KEPT_BYTES = 32 * 1024 * 1024
_ASKS_FOR_A_RETRY = (429, 503)


@dataclass(frozen=True)
class Answer:
    """What a request answered, which can be sent any number of times."""

    size: int
    response: Callable[[], Response]

    @classmethod
    def of(cls, model: BaseModel, status: int = 200) -> "Answer":
        body = model.model_dump_json().encode()
        return cls(len(body), lambda: Response(body, status, media_type="application/json"))


Work = Callable[[], Awaitable[Answer]]


@dataclass
class _Entry:
    fingerprint: bytes
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    requests: int = 0
    ran: bool = False
    unconfirmed: bool = False
    answer: Answer | None = None


class Replays:
    """Each user's newest keys with their answers, in memory."""

    def __init__(self) -> None:
        self._by_user: defaultdict[str, dict[str, _Entry]] = defaultdict(dict)

    async def answer(self, user_id: str, key: str, asked: bytes, work: Work) -> Response:
        entries = self._by_user[user_id]
        fingerprint = hashlib.sha256(asked).digest()
        if (earlier := entries.get(key)) and earlier.unconfirmed and not earlier.requests:
            del entries[key]  # Nothing ran, and the confirmed request has another body.
        if key not in entries:
            _make_room(entries)
        entry = entries.setdefault(key, _Entry(fingerprint))
        if entry.fingerprint != fingerprint:
            raise ConflictError(
                f"The idempotency key {key!r} was used for another request. Use a new key."
            )
        entry.requests += 1
        try:
            async with entry.turn:
                if not entry.ran:
                    await _run(entry, work)
                if entry.answer is None:
                    raise ConflictError(
                        f"The request with the idempotency key {key!r} has run, and its answer is "
                        "no longer kept. To run it again, use a new key."
                    )
                return entry.answer.response()
        finally:
            entry.requests -= 1
            _drop_old_answers(entries)


async def once(request: Request, key: str | None, work: Work) -> Response:
    """Answer with the outcome of `work`, or with that of the first request that had `key`."""
    if key is None:
        return (await work()).response()
    replays: Replays = request.app.state.replays
    # With the permissions, so that a weaker token of the same user cannot collect the answer.
    held = sorted(request.state.caller.identity.permissions)
    asked = f"{request.scope['path']!r}{held}".encode() + await request.body()
    return await replays.answer(request.state.caller.user_id, key, asked, work)


async def _run(entry: _Entry, work: Work) -> None:
    entry.ran = True
    try:
        entry.answer = await work()
    except FumehoodError as error:
        refusal = problem_response(error)
        body, status, headers = refusal.body, refusal.status_code, refusal.headers
        entry.answer = Answer(len(body), lambda: Response(body, status, headers))
        entry.ran = error.status not in _ASKS_FOR_A_RETRY
        entry.unconfirmed = isinstance(error, ConfirmationNeeded)


def _make_room(entries: dict[str, _Entry]) -> None:
    if len(entries) >= MAX_KEYS:
        oldest = next((key for key, entry in entries.items() if not entry.requests), None)
        if oldest is None:
            raise BusyError(f"You have {MAX_KEYS} requests under way. Let some finish.")
        del entries[oldest]


def _drop_old_answers(entries: dict[str, _Entry]) -> None:
    room = MAX_KEPT_BYTES
    for entry in reversed(entries.values()):
        if entry.answer and not entry.requests:
            if entry.answer.size > room:
                entry.answer = None
            else:
                room -= entry.answer.size
