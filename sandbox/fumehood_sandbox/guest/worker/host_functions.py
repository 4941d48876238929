"""Stubs through which a cell calls function skills, which run on the host."""

from __future__ import annotations

import inspect
import keyword
import socket
from collections.abc import Callable
from typing import Any

from ..common.frames import CHUNK, Decoder, FrameError, Message, encode
from ..common.paths import SUPERVISOR_SOCKET
from .json_data import to_jsonable

_Parameter = inspect.Parameter


def host_function(
    described: Message, call: Callable[[str, Message], object]
) -> Callable[..., object]:
    signature = _signature(described["parameters"])

    def function(*args: object, **kwargs: object) -> object:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{name}{signature}: {error}") from None
        more = given.pop("_more", {})
        return call(described["name"], {**given, **more})

    name = described["name"].replace("-", "_")
    made: Any = function
    made.__module__, made.__name__, made.__qualname__ = "__main__", name, name
    made.__doc__, made.__signature__ = described["description"], signature
    made.__fumehood_tool__ = True
    return function


def ask_host(name: str, arguments: Message) -> Message:
    """Each call has its own connection, so threads and child processes can call at once."""
    try:
        frame = encode({"op": "call", "name": name, "arguments": to_jsonable(arguments)})
    except FrameError:
        raise ValueError("The arguments are over 1 MiB. Send less at once.") from None
    decoder = Decoder()
    with socket.socket(socket.AF_UNIX) as connection:
        connection.setblocking(True)
        connection.connect(SUPERVISOR_SOCKET)
        connection.sendall(frame)
        while (answer := decoder.next()) is None:
            if not (data := connection.recv(CHUNK // 4)):
                raise ConnectionError("Too many calls are waiting. Use fewer threads.")
            decoder.feed(data)
    return answer[0]


def _signature(schema: Message) -> inspect.Signature:
    properties, required = schema.get("properties", {}), schema.get("required", ())
    names = [name for name in properties if name.isidentifier() and not keyword.iskeyword(name)]
    parameters: list[inspect.Parameter] = []
    kind: Any = _Parameter.POSITIONAL_OR_KEYWORD
    for name in names:
        if name not in required:
            default = (
                properties[name].get("default") if isinstance(properties[name], dict) else None
            )
            parameters.append(_Parameter(name, kind, default=default))
            continue
        if any(each.default is not _Parameter.empty for each in parameters):
            kind = _Parameter.KEYWORD_ONLY
        parameters.append(_Parameter(name, kind))
    if len(names) < len(properties) or schema.get("additionalProperties") is not False:
        parameters.append(_Parameter("_more", _Parameter.VAR_KEYWORD))
    return inspect.Signature(parameters)
