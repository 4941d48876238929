"""Runs a request once for each `Idempotency-Key`, where no session stores the outcome."""

import asyncio
import copy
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

Work = Callable[[], Awaitable[BaseModel]]


@dataclass
class _Entry:
    fingerprint: bytes
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    requests: int = 0
    ran: bool = False
    unconfirmed: bool = False
    answer: Response | None = None


class Replays:
    """Each user's newest keys with their answers, in memory."""

    def __init__(self) -> None:
        self._by_user: defaultdict[str, dict[str, _Entry]] = defaultdict(dict)

    async def answer(
        self, user_id: str, key: str, asked: bytes, work: Work, status: int
    ) -> Response:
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
                    await _run(entry, work, status)
                if entry.answer is None:
                    raise ConflictError(
                        f"The request with the idempotency key {key!r} has run, and its answer is "
                        "no longer kept. To run it again, use a new key."
                    )
                answer = copy.copy(entry.answer)
                answer.raw_headers = list(answer.raw_headers)  # Middleware may add to them.
                return answer
        finally:
            entry.requests -= 1
            _drop_old_answers(entries)


async def once(request: Request, key: str | None, work: Work, status: int = 200) -> Response:
    """Answer with the outcome of `work`, or with that of the first request that had `key`."""
    if key is None:
        return _json(await work(), status)
    replays: Replays = request.app.state.replays
    # With the permissions, so that a weaker token of the same user cannot collect the answer.
    held = sorted(request.state.caller.identity.permissions)
    asked = f"{request.scope['path']!r}{held}".encode() + await request.body()
    return await replays.answer(request.state.caller.user_id, key, asked, work, status)


async def _run(entry: _Entry, work: Work, status: int) -> None:
    entry.ran = True
    try:
        entry.answer = _json(await work(), status)
    except FumehoodError as error:
        entry.answer = problem_response(error)
        entry.ran = error.status not in _ASKS_FOR_A_RETRY
        entry.unconfirmed = isinstance(error, ConfirmationNeeded)


def _json(model: BaseModel, status: int) -> Response:
    return Response(model.model_dump_json(), status, media_type="application/json")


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
            if len(entry.answer.body) > room:
                entry.answer = None
            else:
                room -= len(entry.answer.body)
