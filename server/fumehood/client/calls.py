"""Each request of the REST API, described once for both clients."""

import base64
import functools
import json
import os
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from pydantic import TypeAdapter

from fumehood_sandbox import CommandResult, ExecutionResult, FileInfo, Limits, Usage
from fumehood_skills import SkillResult

from ..errors import InvalidRequestError
from ..models import (
    ExecutionInfo,
    FunctionInfo,
    Plan,
    SessionInfo,
    SkillDocument,
    SkillInfo,
    ToolInfo,
)
from ..models import arguments as checked

T = TypeVar("T")
PathLike = str | os.PathLike[str]
_EVENTS = {"Accept": "text/event-stream"}


@dataclass(frozen=True)
class Call(Generic[T]):
    """A request, and how to read the body of its answer."""

    method: str
    path: str
    parse: Callable[[bytes], T]
    content: Any = None
    query: Mapping[str, str | float] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    of_function: bool = False


def create_session(limits: Limits | None, key: str | None) -> Call[SessionInfo]:
    if not isinstance(limits, Limits | None):
        raise InvalidRequestError("limits must be a Limits, such as Limits(memory='512MiB').")
    # Only the fields that were set, so that the others take the server's values.
    body = {"limits": limits and limits.model_dump(exclude_unset=True)}
    return _post("/v1/sessions", _as(SessionInfo), body, key)


def list_sessions(*, of_everyone: bool = False) -> Call[list[SessionInfo]]:
    query = {"all": "true"} if of_everyone else {}
    return Call("GET", "/v1/sessions", _as(list[SessionInfo]), query=query)


def is_admin() -> Call[bool]:
    return Call("GET", "/v1/me", lambda body: json.loads(body)["admin"] is True)


def list_tools() -> Call[list[ToolInfo]]:
    return Call("GET", "/v1/tools", _as(list[ToolInfo]))


def list_skills() -> Call[list[SkillInfo]]:
    return Call("GET", "/v1/skills", _as(list[SkillInfo]))


def get_skill(name: str) -> Call[SkillDocument]:
    return Call("GET", f"/v1/skills/{_name(name)}", _as(SkillDocument))


def read_skill_file(name: str, path: PathLike) -> Call[bytes]:
    return Call("GET", f"/v1/skills/{_name(name)}/files/{_path(path)}", bytes)


def plan(goal: str, session_id: str | None) -> Call[Plan]:
    query = {"goal": goal} | ({} if session_id is None else {"session_id": session_id})
    return Call("GET", "/v1/plan", _as(Plan), query={k: _text(v) for k, v in query.items()})


def list_functions() -> Call[list[FunctionInfo]]:
    return Call("GET", "/v1/functions", _as(list[FunctionInfo]))


def call_function(
    name: str,
    params: Mapping[str, Any] | None,
    session_id: str | None,
    key: str | None,
    confirmation_id: str | None,
) -> Call[SkillResult]:
    body = {"params": params or {}, "session_id": session_id, "confirmation_id": confirmation_id}
    return _post(f"/v1/functions/{_name(name)}", _as(SkillResult), body, key, of_function=True)


class SessionCalls:
    def __init__(self, id: str) -> None:
        self._root = f"/v1/sessions/{_name(id)}"

    def info(self) -> Call[SessionInfo]:
        return Call("GET", self._root, _as(SessionInfo))

    def usage(self) -> Call[Usage | None]:
        return Call("GET", f"{self._root}/usage", TypeAdapter(Usage | None).validate_json)

    def export_notebook(self) -> Call[dict[str, Any]]:
        return Call("GET", f"{self._root}/notebook", json.loads)

    def close(self) -> Call[None]:
        return Call("DELETE", self._root, _nothing)

    def execute(
        self, code: str, language: str, seconds: float | None, key: str | None
    ) -> Call[ExecutionResult]:
        body = checked.cell(code, language) | {"timeout_seconds": seconds}
        return _post(f"{self._root}/execute", _as(ExecutionResult), body, key)

    def stream(self, code: str, language: str, seconds: float | None) -> Call[ExecutionResult]:
        call = self.execute(code, language, seconds, None)
        return replace(call, headers={**call.headers, **_EVENTS})

    def start(
        self, code: str, language: str, seconds: float | None, key: str | None
    ) -> Call[ExecutionInfo]:
        body = checked.cell(code, language) | {"timeout_seconds": seconds}
        return _post(f"{self._root}/executions", _as(ExecutionInfo), body, key)

    def call_tool(
        self, name: str, arguments: Mapping[str, Any] | None, seconds: float | None, key: str | None
    ) -> Call[ExecutionResult]:
        body = {"arguments": arguments, "timeout_seconds": seconds}
        return _post(f"{self._root}/tools/{_name(name)}", _as(ExecutionResult), body, key)

    def list_executions(self, last: int) -> Call[list[ExecutionInfo]]:
        query = {"last": max(last, 0)}
        return Call("GET", f"{self._root}/executions", _as(list[ExecutionInfo]), query=query)

    def poll(self, id: str, wait_seconds: float = 0) -> Call[ExecutionInfo]:
        query = {"wait_seconds": max(wait_seconds, 0)}
        return Call("GET", f"{self._root}/executions/{_name(id)}", _as(ExecutionInfo), query=query)

    def events(self, id: str) -> Call[None]:
        return Call("GET", f"{self._root}/executions/{_name(id)}", _nothing, headers=_EVENTS)

    def cancel(self, id: str) -> Call[None]:
        return Call("POST", f"{self._root}/executions/{_name(id)}/cancel", _nothing)

    def interrupt(self) -> Call[None]:
        return Call("POST", f"{self._root}/interrupt", _nothing)

    def run_command(
        self,
        argv: Sequence[str],
        stdin: bytes | str | None,
        cwd: str | None,
        env: Mapping[str, str] | None,
        seconds: float | None,
        key: str | None,
    ) -> Call[CommandResult]:
        checked.command(argv, cwd, env or {})
        if not isinstance(data := checked.content(stdin or b""), bytes):
            raise InvalidRequestError("stdin cannot be streamed. Pass bytes or text.")
        body = {
            "argv": list(argv),
            "stdin": base64.b64encode(data).decode(),
            "cwd": cwd,
            "env": env,
            "timeout_seconds": seconds,
        }
        return _post(f"{self._root}/commands", _as(CommandResult), body, key)

    def write_file(self, path: PathLike, content: object) -> Call[None]:
        return Call("PUT", f"{self._root}/files/{_path(path)}", _nothing, content)

    def read_file(self, path: PathLike) -> Call[bytes]:
        # A proxy that compressed the file would hide its size.
        headers = {"Accept-Encoding": "identity"}
        return Call("GET", f"{self._root}/files/{_path(path)}", bytes, headers=headers)

    def list_files(self, path: PathLike) -> Call[list[FileInfo]]:
        query = {"path": checked.path(path or ".")}
        return Call("GET", f"{self._root}/files", _as(list[FileInfo]), query=query)

    def delete_file(self, path: PathLike) -> Call[None]:
        return Call("DELETE", f"{self._root}/files/{_path(path)}", _nothing)


def _post(
    path: str,
    parse: Callable[[bytes], T],
    body: dict[str, Any],
    key: str | None,
    *,
    of_function: bool = False,
) -> Call[T]:
    headers = {"Content-Type": "application/json"}
    if key := checked.key(key):
        headers["Idempotency-Key"] = quote(key, safe=string.punctuation)
    return Call("POST", path, parse, _json(body), headers=headers, of_function=of_function)


def _json(body: dict[str, Any]) -> bytes:
    def mapping(value: object) -> dict[Any, Any]:
        if not isinstance(value, Mapping):
            raise TypeError(f"a {type(value).__name__} has no JSON form")
        return dict(value)

    try:
        text = json.dumps(body, ensure_ascii=False, default=mapping)
        if "NaN" in text or "Infinity" in text:  # They become null, as in an embedded session.
            text = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
        return text.encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequestError(
            f"The arguments are not JSON ({error}). Pass plain data, with valid text."
        ) from None


def _text(given: object) -> str:
    return str(given).encode(errors="replace").decode()


def _name(name: str) -> str:
    """Encode a name so that, however wrong it is, it stays one step of the route."""
    return _step(_text(name).replace("/", "%2F") or " ")


def _path(path: PathLike) -> str:
    return _step(checked.path(path))


def _step(text: str) -> str:
    # With no slash and no bare dots left, nothing on the way can resolve `..` into another route.
    encoded = quote(text, safe="")
    return encoded if text.strip(".") else encoded.replace(".", "%2E")


def _as(kind: type[T]) -> Callable[[bytes], T]:
    parse: Callable[[bytes], T] = _adapter(kind).validate_json  # type: ignore[arg-type]
    return parse


_adapter = functools.cache(TypeAdapter)


def _nothing(body: bytes) -> None:
    return None
