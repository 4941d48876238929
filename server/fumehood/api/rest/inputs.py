"""How routes get their inputs: the caller, strict JSON, a file's path and the idempotency key."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.datastructures import MutableHeaders

from ...access.caller import Caller
from ...errors import PathError
from ..problems import Refusal
from .openapi import PROBLEMS


class _FileConvertor(PathConvertor):
    # Starlette's own stops at a line break, and would take "a\n" for the file "a".
    regex = r"[\s\S]*"


register_url_convertor("fumehood_file", _FileConvertor())


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _file_path(request: Request, path: str) -> str:
    try:
        unquote_to_bytes(request.scope.get("raw_path") or b"").decode()
    except UnicodeDecodeError:
        raise PathError("The path is not UTF-8. Percent-encode the name's UTF-8 bytes.") from None
    return path


User = Annotated[Caller, Depends(_caller)]
FilePath = Annotated[str, Depends(_file_path)]
Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="A request that is repeated with the same key runs once.",
    ),
]


class _JsonRequest(Request):
    parsed: Any = None

    async def json(self) -> Any:
        return self.parsed


class _JsonRoute(APIRoute):
    """Refuses the NaN, lone surrogates and deep nesting that the standard parser lets in.

    It also keeps back the answer of a route that has not told its caller what it needs.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def parse_and_handle(request: Request) -> Response:
            if request.method != "POST":
                return await handle(request)
            # Bodies are always JSON, and `curl -d` calls them a form.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            strict = _JsonRequest(request.scope, request.receive)
            try:
                strict.parsed = from_json(await strict.body() or b"null", allow_inf_nan=False)
            except ValueError as error:
                raise Refusal(
                    400,
                    "invalid-json",
                    f"The body is not valid JSON: {error}. Send a JSON object in UTF-8, with no "
                    "NaN, no half of a surrogate pair, and at most 200 levels.",
                ) from None
            return await handle(strict)

        async def handle_if_checked(request: Request) -> Response:
            response = await parse_and_handle(request)
            if (caller := request.scope.get("state", {}).get("caller")) and not caller.was_checked:
                raise RuntimeError(f"The route {self.path} names no Action. See access/actions.py.")
            return response

        return handle_if_checked


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=_JsonRoute, responses=PROBLEMS)
