"""A session's history as a Jupyter notebook (nbformat 4.5) that runs again from the top."""

import keyword
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from fumehood_sandbox import ExecutionResult

from ..storage import ExecutionRecord, SessionRecord

MEDIA_TYPE = "application/x-ipynb+json"

_OPENING_FENCE = re.compile(r"(`{3,}|~{3,})[\w+-]*")
_JSON_TYPE = re.compile(r"application/(.*\+)?json")
_CUT_SHORT = {
    "timeout": "ran out of time",
    "interrupted": "was interrupted",
    "out_of_memory": "ran out of memory",
    "crashed": "crashed",
}
_VARIABLES = {
    "kept": "Whatever it had changed until then stayed, and later cells may rely on that.",
    "rolled_back": "Its changes to variables were rolled back.",
    "lost": "The variables of the cells above were lost.",
}

Json = dict[str, Any]


def notebook(session: SessionRecord, history: Iterable[ExecutionRecord], pack: str) -> Json:
    title = (
        f"# Session {session.id}\n\nExported from the fumehood server `{pack}`, in whose sessions "
        "its tools and functions are defined. Files that were uploaded are not included. "
        "An agent wrote this code, so run it in a sandbox."
    )
    cells = [_markdown("title", title)]
    count = 0
    for record in history:
        result = record.outcome
        if not isinstance(result, ExecutionResult) or result.status in _CUT_SHORT:
            cells.append(_left_out(record))
            continue
        if result.variables == "lost":
            cells.append(_markdown(f"{record.id}-loss", f"*{_VARIABLES['lost']}*"))
        count += 1
        cells.append(_code(record, result, count))
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
        "fumehood": {"server": pack, "session_id": session.id},
    }
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}


def _markdown(id: str, text: str) -> Json:
    return {"cell_type": "markdown", "id": id, "metadata": {}, "source": text}


def _left_out(record: ExecutionRecord) -> Json:
    """Show as text a cell that would hang or kill the kernel that ran it again."""
    result = record.outcome
    if isinstance(result, ExecutionResult):
        why = f"{_CUT_SHORT[result.status]}. {_VARIABLES[result.variables]}"
    else:
        why = f"has no result (`{result.code}`)." if result else "has not finished."
    code = textwrap.indent(_source(record.request), "    ", lambda line: True)
    return _markdown(record.id, f"This cell is not run again, because it {why}\n\n{code}")


def _code(record: ExecutionRecord, result: ExecutionResult, count: int) -> Json:
    return {
        "cell_type": "code",
        "id": record.id,
        "execution_count": count,
        # The tag lets Jupyter's runners go on, as the session did.
        "metadata": {} if result.status == "ok" else {"tags": ["raises-exception"]},
        "source": _source(record.request),
        "outputs": list(_outputs(result, count)),
    }


def _source(request: Json) -> str:
    if "tool" in request:
        arguments = [
            f"{name}={value!r}"
            if name.isidentifier() and not keyword.iskeyword(name)
            else f"**{ {name: value}!r}"
            for name, value in request["arguments"].items()
        ]
        return f"{request['tool']}({', '.join(arguments)})"
    code = _unfenced(request["code"])
    return f"%%bash\n{code}" if request["language"] == "bash" else code


def _unfenced(code: str) -> str:
    """The sandbox's own pattern backtracks, which code must not be able to make the host do."""
    first, _, rest = code.removeprefix("\ufeff").strip().replace("\r\n", "\n").partition("\n")
    fence = _OPENING_FENCE.fullmatch(first.rstrip())
    if fence and rest.endswith(fence[1]):
        return textwrap.dedent(rest.removesuffix(fence[1]).rstrip())
    return code


def _outputs(result: ExecutionResult, count: int) -> Iterator[Json]:
    for name, text in (("stdout", result.stdout), ("stderr", result.stderr)):
        if text:
            yield {"output_type": "stream", "name": name, "text": text}
    for output in result.outputs:
        data = {
            type: content
            for type, content in output.items()
            if isinstance(content, str) or _JSON_TYPE.fullmatch(type)
        }
        yield {"output_type": "display_data", "data": data, "metadata": {}}
    if result.value is not None or result.data is not None:
        data = {"text/plain": repr(result.data) if result.value is None else result.value}
        yield {
            "output_type": "execute_result",
            "execution_count": count,
            "data": data,
            "metadata": {},
        }
    if error := result.error:
        yield {
            "output_type": "error",
            "ename": error.name,
            "evalue": error.message,
            "traceback": error.traceback.splitlines() or [f"{error.name}: {error.message}"],
        }
