"""Turns every failure into RFC 9457 problem details."""

import asyncio
import logging
from http.client import responses
from typing import Annotated

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fumehood_skills import FumehoodError

from ..errors import BusyError, InvalidRequestError, ServerStoppedError

MEDIA_TYPE = "application/problem+json"
_FAULTS_IN_DETAIL = 10
# `tuple[str, str]` would be described with prefixItems, which some OpenAPI tools misread.
_Pair = Annotated[tuple[str, ...], Field(min_length=2, max_length=2)]

logger = logging.getLogger("fumehood.http")


class Problem(BaseModel):
    """RFC 9457 problem details."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="A stable name for the kind of error.")
    detail: str = Field(description="The cause and the next step.")
    near: list[str] | None = Field(None, description="The names closest to an unknown one.")
    missing: list[str] | None = Field(None, description="The permissions that the caller lacks.")
    faults: list[_Pair] | None = Field(
        None, description="The path of each wrong parameter of a function, and what is wrong."
    )
    confirmation_id: str | None = Field(None, description="Send it with the same call to confirm.")


class Refusal(FumehoodError):
    """An error that only HTTP has."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class ConfirmationNeeded(Refusal):
    """The first step of a call that needs confirmation. Nothing has run."""

    def __init__(self, message: str, confirmation_id: str) -> None:
        super().__init__(428, "confirmation-required", message)
        self.confirmation_id = confirmation_id


def problem_json(error: FumehoodError) -> str:
    names = ("near", "missing", "faults", "confirmation_id")
    extras = {name: getattr(error, name, None) or None for name in names}
    problem = Problem.model_validate(
        {
            "title": responses.get(error.status, "Error"),
            "status": error.status,
            "code": error.code,
            "detail": error.message.encode(errors="backslashreplace").decode(),
            **extras,
        }
    )
    return problem.model_dump_json(exclude_none=True)


def problem_response(error: FumehoodError) -> Response:
    response = Response(problem_json(error), error.status, media_type=MEDIA_TYPE)
    if challenge := getattr(error, "challenge", None):
        response.headers["WWW-Authenticate"] = challenge
    elif error.status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="fumehood"'
    elif error.status == 408:
        response.headers["Connection"] = "close"
    elif error.status == 429:
        response.headers["Retry-After"] = str(getattr(error, "retry_after", BusyError.retry_after))
    return response


async def on_routing_error(request: Request, error: HTTPException) -> Response:
    path = repr(request.scope["path"][:200])
    code, cause = {
        404: ("route-not-found", f"There is no route {path}."),
        405: ("method-not-allowed", f"The route {path} does not take {request.method[:20]}."),
    }.get(error.status_code, ("bad-request", f"{error.detail}."))
    response = problem_response(Refusal(error.status_code, code, f"{cause} See /docs for the API."))
    response.headers.update(error.headers or {})
    return response


async def on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    faults = []
    for fault in error.errors()[:_FAULTS_IN_DETAIL]:
        place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        faults.append(f"{place:.100}: {cause:.300}")
    advice = "Correct the request and send it again; /docs describes it."
    return problem_response(InvalidRequestError(f"{'; '.join(faults)}. {advice}"))


def is_event_stream(start: Message) -> bool:
    kind = Headers(raw=list(start.get("headers", []))).get("content-type", "")
    return kind.startswith("text/event-stream")


class Problems:
    """Answers for a request that raised, or that a stopping listener cancelled."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start: Message | None = None
        complete = False

        async def watched_send(message: Message) -> None:
            nonlocal start, complete
            await send(message)
            if message["type"] == "http.response.start":
                start = message
            else:
                complete = not message.get("more_body")

        error: FumehoodError
        try:
            return await self._app(scope, receive, watched_send)
        except ClientDisconnect:
            return None
        except FumehoodError as raised:
            error = raised
        except asyncio.CancelledError:
            # The task ends here either way, and uvicorn would log a cancellation as a crash.
            error = ServerStoppedError(
                "The server is stopping. Once it is back, see the session's executions for what "
                "ran, and send the rest again."
            )
        except Exception:
            logger.exception("%s %r failed", scope["method"], scope["path"])
            error = FumehoodError("The server failed unexpectedly. Its log has the cause.")
        if start is None:
            await problem_response(error)(scope, receive, send)
        elif not complete and is_event_stream(start) and error.status != 408:
            await send({"type": "http.response.body"})  # It ends without its result.
        elif not complete:
            logger.warning("The answer to %r was cut short. %s", scope["path"], error)
        return None
