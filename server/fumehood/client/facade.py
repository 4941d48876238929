"""Gives a class blocking versions of another's async methods, one line for each.

    class RemoteSession(Facade[AsyncRemoteSession]):
        execute = blocking(AsyncRemoteSession.execute)
        start = blocking(AsyncRemoteSession.start, RemoteExecution)

Each is a plain function with the original's signature and docstring, for `help()` and for mypy.
"""

import contextlib
import functools
import inspect
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from types import GenericAlias
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, get_args, overload

A = TypeVar("A")
P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")


def run_inline(start: Callable[[], Awaitable[T]]) -> T:
    """Run, in this thread and with no event loop, a coroutine that blocks instead of suspending.

    It is then an ordinary call: threads, forks, Ctrl-C and exit treat it like any other.
    """
    # A loop that runs in this thread, as Jupyter's does, must not adopt the async generators that
    # are started here. It would close them when it stops, while the caller is still reading.
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=None)
    try:
        steps = start().__await__()
        try:
            steps.send(None)
        except StopIteration as finished:
            result: T = finished.value
            return result
        steps.close()
        raise RuntimeError("A blocking call awaited something that needs an event loop.")
    finally:
        sys.set_asyncgen_hooks(*hooks)


class Facade(Generic[A]):
    """Stands in front of a `target` whose methods are async. Override `_run` to use a loop."""

    def __init__(self, target: A) -> None:
        self._target = target

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, member in vars(cls).items():
            if inspect.isfunction(member):  # Those made below still have the original's names.
                member.__module__ = cls.__module__
                member.__qualname__ = f"{cls.__qualname__}.{name}"

    def _run(self, start: Callable[[], Awaitable[T]]) -> T:
        """Call `start`, and block until what it returns has its outcome."""
        return run_inline(start)


@overload
def blocking(
    method: Callable[Concatenate[A, P], Awaitable[T]],
) -> Callable[Concatenate[Facade[A], P], T]: ...
@overload
def blocking(
    method: Callable[Concatenate[A, P], Awaitable[T]], convert: Callable[[T], U]
) -> Callable[Concatenate[Facade[A], P], U]: ...
def blocking(
    method: Callable[Concatenate[A, P], Awaitable[Any]], convert: Callable[[Any], Any] | None = None
) -> Callable[Concatenate[Facade[A], P], Any]:
    """Make a coroutine method block. `convert` puts an async result behind a facade of its own."""

    def call(self: Facade[A], /, *args: P.args, **kwargs: P.kwargs) -> Any:
        result = self._run(lambda: method(self._target, *args, **kwargs))
        return convert(result) if convert else result

    _present_as(call, method, _result_type(convert or method))
    return call


def blocking_iterator(
    method: Callable[Concatenate[A, P], AsyncIterator[T]],
) -> Callable[Concatenate[Facade[A], P], Iterator[T]]:
    """Make an async generator method a generator, which is just as lazy."""

    def call(self: Facade[A], /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        yield from iterate(method(self._target, *args, **kwargs), self._run)

    _present_as(call, method, GenericAlias(Iterator, get_args(_result_type(method))))
    return call


def blocking_context(
    method: Callable[Concatenate[A, P], AbstractAsyncContextManager[T]], convert: Callable[[T], U]
) -> Callable[Concatenate[Facade[A], P], AbstractContextManager[U]]:
    """Make a method for `async with` one for `with`, which gives its value through `convert`."""

    @contextlib.contextmanager
    def call(self: Facade[A], /, *args: P.args, **kwargs: P.kwargs) -> Iterator[U]:
        manager = method(self._target, *args, **kwargs)
        with contextlib.ExitStack() as stack:
            value = self._run(manager.__aenter__)
            stack.push(lambda *exception: self._run(lambda: manager.__aexit__(*exception)))
            yield convert(value)

    _present_as(call, method, GenericAlias(AbstractContextManager, _result_type(convert)))
    return call


def iterate(
    items: AsyncIterator[T], run: Callable[[Callable[[], Awaitable[Any]]], Any] = run_inline
) -> Iterator[T]:
    """Read an async iterator item by item. Closing the result closes it too."""
    end = object()

    async def step() -> object:
        return await anext(items, end)

    try:
        while (item := run(step)) is not end:
            yield item
    finally:
        if isinstance(items, AsyncGenerator):
            run(items.aclose)


def _result_type(function: Callable[..., Any]) -> Any:
    return function if inspect.isclass(function) else function.__annotations__["return"]


def _present_as(call: Any, method: Callable[..., Any], returns: Any) -> None:
    functools.update_wrapper(call, method)
    call.__annotations__ = {**method.__annotations__, "return": returns}
    call.__signature__ = inspect.signature(method).replace(return_annotation=returns)
