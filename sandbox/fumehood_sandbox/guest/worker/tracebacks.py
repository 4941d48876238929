"""Formats an exception's traceback, without the runtime's own frames."""

from __future__ import annotations

import re
import sys
import traceback

from .. import RUNTIME_PACKAGE
from ..common.frames import Message

_OURS = f"<{RUNTIME_PACKAGE}"
_OUR_MODULE = re.compile(rf"\b{RUNTIME_PACKAGE}\.\w+\.\w+\.")
"""What comes before the name of a class of the runtime's, such as `StateError`."""


def describe(error: BaseException) -> Message:
    report = traceback.TracebackException.from_exception(error)
    _drop_our_frames(report, set())
    text = _OUR_MODULE.sub("", "".join(report.format()))
    if sys.version_info < (3, 12) and (near := _near_name(error)):  # Later ones say it themselves.
        text = f"{text.rstrip()}. Did you mean: {near!r}?\n"
    return {"name": type(error).__name__, "message": _message(error), "traceback": text}


def _near_name(error: BaseException) -> str | None:
    if not isinstance(error, NameError | AttributeError) or not isinstance(error.name, str):
        return None
    from difflib import get_close_matches

    try:
        if isinstance(error, AttributeError):
            known = dir(error.obj)
        else:
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            known = [*frame.f_locals, *frame.f_globals, *frame.f_builtins]
        others = [name for name in known[:5000] if name != error.name]
        return next(iter(get_close_matches(error.name[:100], others, 1, 0.8)), None)
    except Exception:  # An object's own `__dir__` can do anything.
        return None


def _message(error: BaseException) -> str:
    try:
        if isinstance(error, SystemExit):
            return f"The code called exit({error.code!r}). The session goes on."
        return str(error)
    except Exception:
        return "(the exception's own __str__ failed)"


def _drop_our_frames(report: traceback.TracebackException, seen: set[int]) -> None:
    seen.add(id(report))
    frames = list(report.stack)
    ours = [frame.filename.startswith(_OURS) or frame.filename == "<string>" for frame in frames]
    if ours and ours[0]:
        # What the runtime called on the way to the agent's code (asyncio, subprocess) goes too.
        cells = (i for i, frame in enumerate(frames) if not ours[i] and _is_agents(frame.filename))
        first = next(cells, len(frames))
        frames = frames[first:]
    report.stack[:] = [frame for frame in frames if not frame.filename.startswith(_OURS)]
    for inner in (report.__cause__, report.__context__, *(getattr(report, "exceptions", ()) or ())):
        if inner is not None and id(inner) not in seen:
            _drop_our_frames(inner, seen)


def _is_agents(filename: str) -> bool:
    return not filename.startswith(("<frozen", traceback.__file__.rpartition("/")[0] + "/"))
