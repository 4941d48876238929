"""Rich outputs: what `display`, a cell's last expression and open figures send back."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ..common.frames import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PLAIN_TYPES = (bool, int, float, str, bytes, list, tuple, dict, set)
_MAX_TEXT = 32 * 1024

_publishers: list[Callable[[Message], None]] = []
_shown_figures: list[object] = []


def publish_with(publish: Callable[[Message], None]) -> None:
    _publishers[:] = [publish]


def display(*objects: Any, raw: bool = False, **options: object) -> None:
    """Show each object as an output of the cell, as a picture or table where it has such a form."""
    from .mime_bundles import encode_bundle

    for each in objects:
        _publish(each, encode_bundle(each) if raw else _bundle_to_show(each), repr(each))


def show_value(value: object) -> str:
    """Show the value's rich forms, if it has any, and return its text."""
    text = repr(value)
    if bundle := _bundle_to_show(value):
        _publish(value, bundle, text)
    return text


def has_figures() -> bool:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return bool(pyplot and hasattr(pyplot, "get_fignums") and pyplot.get_fignums())


def show_figures(*args: object, **kwargs: object) -> None:
    """Show each open matplotlib figure that this cell has not shown yet, and close them all."""
    pyplot = sys.modules["matplotlib.pyplot"]
    try:
        for figure in map(pyplot.figure, pyplot.get_fignums()):
            if figure not in _shown_figures and (figure.axes or figure.texts or figure.images):
                display(figure)
    finally:
        close_figures()


def close_figures() -> None:
    sys.modules["matplotlib.pyplot"].close("all")


def end_cell() -> None:
    _shown_figures.clear()


def _bundle_to_show(value: object) -> Message:
    if type(value) in _PLAIN_TYPES:
        return {}
    from .mime_bundles import is_a, mime_bundle

    if is_a(value, "matplotlib.figure", "Figure"):
        if value in _shown_figures:
            return {}
        _shown_figures.append(value)
    return mime_bundle(value)


def _publish(value: object, bundle: Message, text: str) -> None:
    if not bundle and any(value is figure for figure in _shown_figures):
        return
    if len(text) > _MAX_TEXT:
        text = f"{text[:_MAX_TEXT]}[... {len(text) - _MAX_TEXT:,} characters cut ...]"
    _publishers[0]({"text/plain": text, **bundle})
