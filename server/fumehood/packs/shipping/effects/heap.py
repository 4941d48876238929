"""The stand-ins for a pack's objects, and the record of what each statement does to them."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import TypeAlias


class TooComplexError(Exception):
    """Following a statement took more steps than it was given. Assume the worst of it."""


class Kind(IntEnum):
    """What a stand-in stands for."""

    CONSTANT = auto()  # Cannot change and holds nothing: a number, a string, a path.
    TUPLE = auto()  # Cannot change, but what it holds may.
    CONTAINER = auto()  # A list, dict or set, whose methods are known.
    ITERATOR = auto()  # Changes when it is read.
    OPAQUE = auto()  # Made by a library. It also stands for every part of itself.
    FUNCTION = auto()
    CLASS = auto()
    INSTANCE = auto()  # Of one of the pack's classes.
    MODULE = auto()  # One of the pack's modules.
    LOCALS = auto()  # The variables of a call or a comprehension.
    VARIABLE = auto()  # Holds each object that it may be bound to.
    LIBRARY = auto()  # A library, or a dotted name in one.
    FUMEHOOD = auto()  # Anything of fumehood's, which changes nothing that it is given.


@dataclass(eq=False)
class Object:
    """A stand-in for all the objects that one expression makes during one top-level statement.

    Attributes:
        name: A library's dotted name, or a tag such as "property".
        items: What indexing or iterating it may give.
        fields: A variable for each of its attributes.
        bases: The class of an instance, or the bases of a class.
        links: What else it depends on, such as a function's closure or a view's dict.
        run: Follows a call of a function, or the next step of an iterator.
    """

    kind: Kind
    name: str = ""
    items: set["Object"] = field(default_factory=set, repr=False)
    fields: dict[str, "Object"] = field(default_factory=dict, repr=False)
    bases: set["Object"] = field(default_factory=set, repr=False)
    links: set["Object"] = field(default_factory=set, repr=False)
    run: "Callable[[Arguments], Values] | None" = None

    def variable(self, name: str) -> "Object":
        """Return the variable for an attribute, which is made on first use."""
        if name not in self.fields:
            self.fields[name] = Object(Kind.VARIABLE, name)
        return self.fields[name]


Values: TypeAlias = set[Object]
"""Every object that an expression may evaluate to."""

MUTABLE = (Kind.CONTAINER, Kind.ITERATOR, Kind.OPAQUE, Kind.INSTANCE)

CONSTANT = Object(Kind.CONSTANT)
FUMEHOOD = Object(Kind.FUMEHOOD)


@dataclass(frozen=True)
class Arguments:
    """The arguments of a call.

    Attributes:
        unpacked: Values that may go to any parameter, as after `*` or `**`.
        callee: The last name in the expression that is called, such as "pop".
        is_statement: Whether the result is thrown away, so that the call is there for its effect.
    """

    positional: tuple[Values, ...] = ()
    keywords: dict[str, Values] = field(default_factory=dict)
    unpacked: Values = field(default_factory=set)
    callee: str = ""
    is_statement: bool = False

    @property
    def values(self) -> Values:
        return union([*self.positional, *self.keywords.values(), self.unpacked])

    def at(self, position: int) -> Values:
        return union([*self.positional[position : position + 1], self.unpacked])

    def after(self, receiver: Values) -> "Arguments":
        """Return the arguments with `receiver` in front, as a bound method passes them."""
        return replace(self, positional=(receiver, *self.positional))


@dataclass(eq=False)
class Effects:
    """What one top-level statement does as it runs.

    Attributes:
        steps_left: How much more work may go into following it.
        order: Its place among all the statements of the import.
        writes: Each object that it may change. The value is `True` where the pack's own code makes
            the change, and `False` where a library might.
    """

    steps_left: int = 0
    order: int = 0
    reads: Values = field(default_factory=set)
    writes: dict[Object, bool] = field(default_factory=dict)


class Heap:
    """Makes and connects stand-ins, on behalf of the statement that is being followed.

    Attributes:
        site: The expression that is being followed. It makes the same stand-in each time.
        in_callback: Whether a library, which might not make the call at all, led to this code.
    """

    def __init__(self) -> None:
        self.effects = Effects()
        self.site: Hashable = None
        self.in_callback = False
        self._objects: dict[Hashable, Object] = {}
        self._visited: set[Hashable] = set()
        self._growth = 0

    def record(self, effects: Effects, follow: Callable[[], object]) -> None:
        """Follow a statement until it makes no new connection, which covers loops and recursion."""
        outer = self.effects, self._visited, self.in_callback
        self.effects, self.in_callback = effects, False
        try:
            before = None
            while before != self._growth:
                before, self._visited = self._growth, set()
                follow()
        finally:
            self.effects, self._visited, self.in_callback = outer

    def spend(self, steps: int) -> None:
        """Count work against the statement, and raise `TooComplexError` when it has had enough."""
        self.effects.steps_left -= steps
        if self.effects.steps_left < 0:
            raise TooComplexError

    def reach(self, values: Values, not_into: Collection[Kind]) -> Values:
        """Return `reachable`, at the statement's expense."""
        found = set()
        for each in reachable(values, not_into=not_into):
            self.spend(1 + len(each.items) // 10)
            found.add(each)
        return found

    def first_visit(self, *key: Hashable) -> bool:
        """Say whether `key` is new in this pass over the statement."""
        is_new = key not in self._visited
        self._visited.add(key)
        return is_new

    def new(self, kind: Kind, items: Iterable[Object] = (), key: Hashable = None) -> Object:
        """Return the stand-in that the current expression makes, or the one for `key`."""
        made = self._named((self.effects, kind, key or self.site), kind)
        self.add(made.items, items)
        return made

    def library(self, name: str) -> Object:
        # The cut keeps a loop such as `node = node.parent` from making names without end.
        parts = name.split(".")
        name = ".".join([*parts[:-1][:3], parts[-1]])
        return self._named(name, Kind.LIBRARY, name)

    def add(self, held: Values, values: Iterable[Object]) -> None:
        size = len(held)
        held.update(values)
        self._growth += len(held) - size

    def read(self, variable: Object) -> Values:
        self.effects.reads |= {variable, *variable.items}
        return set(variable.items)

    def write(self, target: Object, *, certain: bool = True) -> None:
        if certain and not self.in_callback:
            self.effects.writes[target] = True
        else:
            self.effects.writes.setdefault(target, False)

    def _named(self, key: Hashable, kind: Kind, name: str = "") -> Object:
        if key not in self._objects:
            self._objects[key] = Object(kind, name)
        return self._objects[key]


def union(parts: Iterable[Iterable[Object]]) -> Values:
    return set().union(*parts)


def of_kind(values: Iterable[Object], *kinds: Kind) -> Values:
    return {each for each in values if each.kind in kinds}


def reachable(values: Iterable[Object], *, not_into: Collection[Kind] = ()) -> Iterator[Object]:
    """Yield the values and all that they hold, at any depth. Modules are not entered."""
    found = set(values)
    pending = list(found)
    while pending:
        yield (each := pending.pop())
        if each.kind is not Kind.MODULE and each.kind not in not_into:
            more = {*each.items, *each.fields.values(), *each.bases, *each.links} - found
            found |= more
            pending += more


def lineage(owner: Object) -> Values:
    """Return an object, its class and that class's ancestors."""
    found = {owner}
    while more := union(each.bases for each in found) - found:
        found |= more
    return found
