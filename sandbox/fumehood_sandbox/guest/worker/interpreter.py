"""Runs Python source in the session's namespace."""

from __future__ import annotations
import __future__

import _ast
import sys
from types import CodeType, CoroutineType, ModuleType

from . import cell_sources, class_sources
from .bash import BashShell
from .parsing import ends_in_semicolon, parse_python

TYPE_CHECKING = False
if TYPE_CHECKING:
    import asyncio
    from typing import Any

_CO_COROUTINE = 0x80


class Interpreter:
    def __init__(self) -> None:
        # A real `__main__` lets pickle and multiprocessing find what cells define.
        main = sys.modules["__main__"] = ModuleType("__main__")
        self.namespace: dict[str, Any] = main.__dict__
        self.namespace["__builtins__"] = sys.modules["builtins"]
        vars(sys.modules["builtins"])["__magic__"] = self._magic
        self.shell = BashShell()
        self._flags = _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self.count = 0
        self._loop: asyncio.AbstractEventLoop | None = None

    def run_cell(self, code: str) -> object:
        self.count += 1
        class_sources.begin_cell()
        # It remembers warnings by line number, and would hide one that an earlier cell had.
        self.namespace.pop("__warningregistry__", None)
        value = self.run(code, f"<cell {self.count}>")
        if value is not None:
            self.namespace["_"] = value
        return value

    def run(self, code: str, name: str, local: dict[str, Any] | None = None) -> object:
        """Run `code`, and return the value of its last expression."""
        tree, code = self.parse(code, name)
        cell_sources.remember(name, code)
        last = tree.body[-1] if tree.body else None
        expression = None
        if isinstance(last, _ast.Expr) and not ends_in_semicolon(code, last):
            tree.body.pop()
            expression = _ast.Expression(last.value)
        body = compile(tree, name, "exec", self._flags, dont_inherit=True)
        class_sources.remember(body)
        self._flags |= body.co_flags & __future__.annotations.compiler_flag
        tail = None
        if expression:
            tail = compile(expression, name, "eval", self._flags, dont_inherit=True)
        if not (body.co_flags | (tail.co_flags if tail else 0)) & _CO_COROUTINE:
            exec(body, self.namespace, local)
            return eval(tail, self.namespace, local) if tail else None
        return self.settle(self._run_in_loop(body, tail, local))

    def parse(self, code: str, name: str) -> tuple[_ast.Module, str]:
        """Return the tree, and the text that its line numbers refer to."""
        try:
            tree = parse_python(code, name)
        except SyntaxError:
            tree = None
        if tree is None or "IPython" in code:
            from .notebook_syntax import parse_notebook

            return parse_notebook(code, name)
        return tree, code

    def settle(self, value: object) -> object:
        """Await `value` if it is a coroutine, on a loop that lasts from cell to cell."""
        if not isinstance(value, CoroutineType):
            return value
        import asyncio
        import selectors

        if self._loop is None or self._loop.is_closed():
            # Unlike epoll, poll keeps no state in the kernel for a standby to share.
            self._loop = asyncio.SelectorEventLoop(selectors.PollSelector())
        asyncio.set_event_loop(self._loop)
        task = self._loop.create_task(value)
        try:
            return self._loop.run_until_complete(task)
        finally:
            if not task.done():
                task.cancel()
                self._loop.run_until_complete(asyncio.wait([task], timeout=0.3))
            if task.done() and not task.cancelled():
                task.exception()

    async def _run_in_loop(
        self, body: CodeType, tail: CodeType | None, local: dict[str, Any] | None
    ) -> object:
        value = None
        for code in filter(None, (body, tail)):
            value = eval(code, self.namespace, local)
            if code.co_flags & _CO_COROUTINE:
                value = await value
        return value

    def _magic(self, name: str, line: str, body: str | None = None) -> object:
        from .magics import Magics

        local = sys._getframe(1).f_locals  # noqa: SLF001
        return Magics(self.namespace, local, self.run, self.shell).call(name, line, body)
