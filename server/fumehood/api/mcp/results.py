"""A cell's result, written for a model."""

import json
from typing import Any

from fumehood_sandbox import ExecutionError, ExecutionResult

from .pictures import MAX_BASE64, Picture, UnfitPictureError, read_picture
from .reply import Reply
from .text import MAX_TEXT_BYTES, cut, listed, readable, share, size

_MAX_PICTURE_TOKENS = 6500
_MAX_LEFT_OUT_NOTES = 5
_SIGNS_OF_A_WRONG_SESSION = ("NameError", "StateError", "FileNotFoundError")
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")

_NEXT_BY_ERROR = {
    "StateError": "Make the missing calls first. They can go in the same cell.",
    "ModuleNotFoundError": "Packages cannot be installed here. Use one that is present.",
}
_NEXT_BY_STATUS = {
    "error": "Correct the code and run it again. What ran before the error still holds.",
    "timeout": "Run what is left in smaller steps, or with a larger timeout_seconds.",
    "interrupted": "Run the cell again if you still need it.",
    "out_of_memory": "The session goes on. Try again with less data in memory at once.",
    "crashed": "The session goes on. Avoid the call that crashed, or make it in a subprocess.",
}
_VARIABLES = {
    "rolled_back": "Variables and states are back to how they were before this cell. "
    "Files are not rolled back.",
    "lost": "Earlier variables and states are lost. Run the code that made them again.",
}


def describe_result(result: ExecutionResult, *, in_new_session: bool) -> Reply:
    pictures, displays, left_out, value = _sort_outputs(result)
    sections = {
        "stdout": result.stdout,
        "stderr": result.stderr,
        "displayed": "\n\n".join(displays),
        "value": value,
        "error": _error_text(result.error) if result.error else "",
    }
    sections = {name: readable(text).strip("\n") for name, text in sections.items()}
    sections = {name: text for name, text in sections.items() if text}
    notes = "\n".join([*left_out, *_notes(result, in_new_session)])
    advice = "print less, or write it to a file and print a part"
    texts = share([*sections.values()], MAX_TEXT_BYTES - size(notes), advice)
    parts = [
        f"status: {result.status}",
        *(f"{name}:\n{text}" for name, text in zip(sections, texts, strict=True)),
        notes,
    ]
    return Reply("\n".join(filter(None, parts)), pictures, failed=result.status != "ok")


def _sort_outputs(result: ExecutionResult) -> tuple[list[Picture], list[str], list[str], str]:
    """Return the pictures, the other outputs' text, notes on what was left out, and the value."""
    pictures: list[Picture] = []
    displays, left_out, value = [], [], result.value or ""
    for number, bundle in enumerate(result.outputs, 1):
        # The last expression comes twice: as the value, and as an output with richer forms.
        is_value = bool(value) and _same_text(str(bundle.get("text/plain")), value, result)
        if (encoded := bundle.get("image/png") or bundle.get("image/jpeg")) is None:
            if not is_value:
                displays.append(_text_form(bundle))
            elif _is_placeholder(value):
                value = _text_form(bundle)
            continue
        try:
            pictures.append(_fitting(read_picture(encoded), pictures))
        except UnfitPictureError as error:
            left_out.append(f"The picture in output {number} is left out: {error}")
        if is_value and _is_placeholder(value):
            value = ""
    if (more := len(left_out) - _MAX_LEFT_OUT_NOTES) > 0:
        left_out[_MAX_LEFT_OUT_NOTES:] = [f"So are {more} more pictures."]
    return pictures, displays, left_out, value


def _fitting(picture: Picture, earlier: list[Picture]) -> Picture:
    together = [*earlier, picture]
    if (
        sum(len(each.base64) for each in together) > MAX_BASE64
        or sum(each.tokens for each in together) > _MAX_PICTURE_TOKENS
    ):
        raise UnfitPictureError(
            "the result is full. Show it in a call of its own, or save it and read the file."
        )
    return picture


def _same_text(text: str, value: str, result: ExecutionResult) -> bool:
    """The sandbox cuts the two in different ways, so only their beginnings may match."""
    return text == value or (result.truncated and text[:1000] == value[:1000])


def _is_placeholder(text: str) -> bool:
    return text.startswith("<") and text.endswith(">") and "\n" not in text


def _text_form(bundle: dict[str, Any]) -> str:
    plain = str(bundle.get("text/plain", ""))
    if plain and not _is_placeholder(plain):
        return plain
    for mime_type in ("text/markdown", "text/latex", "application/json", "text/html"):
        if (form := bundle.get(mime_type)) is not None:
            return form if isinstance(form, str) else json.dumps(form, ensure_ascii=False)
    if others := [mime_type for mime_type in bundle if mime_type != "text/plain"]:
        return f"{plain} [{listed(others, 200)} cannot be shown. Make it a PNG or text.]".lstrip()
    return plain


def _error_text(error: ExecutionError) -> str:
    """The traceback, and whatever of the message it lacks, such as the limit that was met."""
    traceback = error.traceback.rstrip()
    if error.name not in traceback:
        return f"{traceback}\n{error.name}: {error.message}"
    if error.name in _SYNTAX_ERRORS:  # Their message only repeats the place.
        return traceback
    present = {line.strip() for line in traceback.replace(f"{error.name}: ", "\n").splitlines()}
    lacking = [line for line in error.message.splitlines() if line.strip() not in present]
    return "\n".join([traceback, *lacking])


def _notes(result: ExecutionResult, in_new_session: bool) -> list[str]:
    notes = []
    if result.changed_files:
        notes.append(f"changed files: {listed(result.changed_files, 1500)}")
    if result.states:
        notes.append(f"states: {listed(result.states, 1500)}")
    if result.notices:
        notes.append(cut(readable("\n".join(f"notice: {each}" for each in result.notices)), 2000))
    if result.variables != "kept":
        notes.append(f"variables: {result.variables}. {_VARIABLES[result.variables]}")
    if result.status != "ok":
        name = result.error.name if result.error else ""
        step = _NEXT_BY_ERROR.get(name, _NEXT_BY_STATUS[result.status])
        if in_new_session and name in _SIGNS_OF_A_WRONG_SESSION:
            step += (
                " This call started a new, empty session: to go on with earlier work, "
                "pass the earlier session_id."
            )
        notes.append(f"next: {step}")
    return notes
