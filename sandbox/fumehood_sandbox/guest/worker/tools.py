"""Exposes tools and function skills to cells as functions, and enforces their state transitions."""

from __future__ import annotations

import functools
from collections.abc import Callable

from ..common.frames import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CO_COROUTINE = 0x80


class StateError(Exception):
    """A tool was called too early. `missing` has the states, and `plan` the calls to make."""

    def __init__(
        self, message: str, missing: list[str] | None = None, plan: list[str] | None = None
    ) -> None:
        super().__init__(message)
        self.missing = missing or []
        self.plan = plan


class SkillError(Exception):
    """A function skill failed on the host. `code` tells the kind."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Toolbox:
    def __init__(self, tools: list[Message], skill_steps: list[Message]) -> None:
        self._tools = tools
        self._skills = skill_steps
        self._steps = tools + skill_steps
        self._host_kept = {state for step in skill_steps for state in step["produces"]}
        self._functions: dict[str, Callable[..., object]] = {}
        self._held: set[str] = set()
        self._calls: dict[str, int] = {}
        self._failures: dict[str, int] = {}

    def load(self, preload: list[str], namespace: dict[str, Any]) -> None:
        for name in preload:
            __import__(name)
        for tool in self._tools:
            module = __import__(tool["module"], fromlist=["__name__"])
            self._functions[tool["name"]] = self._guard(getattr(module, tool["function"]), tool)
        if self._skills:
            from .host_functions import host_function

            functions = [host_function(skill, self._call_host) for skill in self._skills]
            namespace.update({function.__name__: function for function in functions})
        namespace.update(self._functions)
        vars(namespace["__builtins__"]).update(StateError=StateError, SkillError=SkillError)

    def begin(self, host_states: list[str]) -> None:
        self._mirror(host_states)
        self._calls.clear()
        self._failures.clear()

    def call(self, name: str, arguments: Message) -> object:
        return self._functions[name](**arguments)

    def report(self) -> tuple[list[str], list[Message]]:
        """The states held, and this cell's calls by tool, in the order of first use."""
        calls = [
            {"name": name, "count": count, "failed": self._failures.get(name, 0)}
            for name, count in list(self._calls.items())
        ]
        return sorted(self._held), calls

    def _mirror(self, host_states: list[str]) -> None:
        self._held -= self._host_kept.difference(host_states)
        self._held.update(host_states)

    def _call_host(self, name: str, arguments: Message) -> object:
        from .host_functions import ask_host

        self._calls[name] = self._calls.get(name, 0) + 1
        answer = ask_host(name, arguments)
        if "states" in answer:
            self._mirror(answer["states"])
        if not (error := answer.get("error")):
            return answer["output"]
        self._failures[name] = self._failures.get(name, 0) + 1
        if error["code"] == "state-missing":
            raise StateError(error["message"], error.get("missing"))
        raise SkillError(error["message"], error["code"])

    def _guard(self, function: Callable[..., Any], tool: Message) -> Callable[..., object]:
        name, held, calls = tool["name"], self._held, self._calls
        requires, produces, invalidates = (
            frozenset(tool[key]) for key in ("requires", "produces", "invalidates")
        )
        invalidates_on_failure = tool.get("invalidates_on_failure", False)

        def admit() -> None:
            calls[name] = calls.get(name, 0) + 1
            if not requires <= held:
                from ..common.planner import too_early

                missing, plan, message = too_early(tool, self._steps, held)
                raise StateError(message, missing, plan)
            if invalidates_on_failure:
                held.difference_update(invalidates)

        def succeed(value: object) -> object:
            held.difference_update(invalidates)
            held.update(produces)
            return value

        def count_failure() -> None:
            self._failures[name] = self._failures.get(name, 0) + 1

        def guarded(*args: object, **kwargs: object) -> object:
            try:
                admit()
                return succeed(function(*args, **kwargs))
            except BaseException:
                count_failure()
                raise

        async def guarded_async(*args: object, **kwargs: object) -> object:
            try:
                admit()
                return succeed(await function(*args, **kwargs))
            except BaseException:
                count_failure()
                raise

        code = getattr(function, "__code__", None)
        wrapper: Any = guarded_async if code and code.co_flags & _CO_COROUTINE else guarded
        functools.update_wrapper(wrapper, function)
        # Pickle finds a function by name, so a process pool can be handed a tool.
        wrapper.__module__, wrapper.__name__, wrapper.__qualname__ = "__main__", name, name
        wrapper.__doc__ = wrapper.__doc__ or tool.get("description")
        wrapper.__fumehood_tool__ = True
        return wrapper  # type: ignore[no-any-return]
