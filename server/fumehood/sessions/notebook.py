"""A session's history as a Jupyter notebook (nbformat 4.5) that runs again from the top."""

import keyword
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from fumehood_sandbox import ExecutionResult

from ..models import ExecutionInfo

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


class NotebookWriter:
    """Makes one notebook's cells, a page of the history at a time."""

    def __init__(self, session_id: str, server_name: str) -> None:
        self._session_id = session_id
        self._server_name = server_name
        self._count = 0

    def empty_notebook(self) -> Json:
        title = (
            f"# Session {self._session_id}\n\nExported from the fumehood server "
            f"`{self._server_name}`, in whose sessions its tools and functions are defined. Files "
            "that were uploaded are not included. An agent wrote this code, so run it in a sandbox."
        )
        metadata = {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
            "fumehood": {"server": self._server_name, "session_id": self._session_id},
        }
        cells = [_markdown("title", title)]
        return {"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}

    def cells(self, executions: Iterable[ExecutionInfo]) -> list[Json]:
        cells = []
        for execution in executions:
            result = execution.result
            if result is None or result.status in _CUT_SHORT:
                cells.append(_left_out(execution))
                continue
            if result.variables == "lost":
                cells.append(_markdown(f"{execution.id}-loss", f"*{_VARIABLES['lost']}*"))
            self._count += 1
            cells.append(_code(execution, result, self._count))
        return cells


def _markdown(id: str, text: str) -> Json:
    return {"cell_type": "markdown", "id": id, "metadata": {}, "source": text}


def _left_out(execution: ExecutionInfo) -> Json:
    """Show as text a cell that would hang or kill the kernel that ran it again."""
    if result := execution.result:
        why = f"{_CUT_SHORT[result.status]}. {_VARIABLES[result.variables]}"
    else:
        why = (
            f"has no result (`{execution.failure.code}`)."
            if execution.failure
            else "has not finished."
        )
    code = textwrap.indent(_source(execution.request), "    ", lambda line: True)
    return _markdown(execution.id, f"This cell is not run again, because it {why}\n\n{code}")


def _code(execution: ExecutionInfo, result: ExecutionResult, count: int) -> Json:
    return {
        "cell_type": "code",
        "id": execution.id,
        "execution_count": count,
        # The tag lets Jupyter's runners go on, as the session did.
        "metadata": {} if result.status == "ok" else {"tags": ["raises-exception"]},
        "source": _source(execution.request),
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
