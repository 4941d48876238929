"""What Python's attribute access, indexing, iteration and calls do to stand-ins."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable

from .heap import (
    CONSTANT,
    MUTABLE,
    Arguments,
    Heap,
    Kind,
    Object,
    Values,
    lineage,
    of_kind,
    union,
)
from .known_calls import library_of

SUBCLASSES = "<subclasses>"
"""The variable of a class that defining a subclass changes."""
_METACLASS = "<metaclass>"

_CODE = (Kind.FUNCTION, Kind.CLASS)
_ALL_BUT_CONTAINERS = set(Kind) - {Kind.TUPLE, Kind.CONTAINER}
_INITIALIZERS = ("__init__", "__post_init__", "model_post_init")
_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_OPERATORS = [
    f"__{name}__"
    for name in (
        *(side + name for name in _ARITHMETIC.split() for side in ("", "r")),
        *("abs", "bool", "contains", "eq", "float", "format", "fspath", "ge", "gt", "hash"),
        *("index", "int", "invert", "le", "len", "lt", "ne", "neg", "pos", "repr", "round", "str"),
    )
]
_IN_PLACE_OPERATORS = [f"__i{name}__" for name in _ARITHMETIC.split()]
# Base classes that give an instance no method with which to change itself.
_INERT_BASES = ("abc.", "enum.", "object", "typing.")


class Operations(ABC):
    """Each method takes every value that an operand may have, and returns every possible result."""

    def __init__(self, heap: Heap) -> None:
        self.heap = heap

    @abstractmethod
    def call_foreign(self, callee: Object, arguments: Arguments) -> Values:
        """Follow a call whose source is not the pack's, and return what it may return."""

    @abstractmethod
    def call_container_method(self, owner: Object, name: str, arguments: Arguments) -> Values:
        """Follow a call to a method of a list, dict, set or tuple, and return what it may."""

    def call(self, callees: Values, arguments: Arguments) -> Values:
        results: Values = set()
        for callee in callees:
            self.heap.spend(10)
            if callee.kind is Kind.FUNCTION and callee.run:
                results |= callee.run(arguments)
            elif callee.kind is Kind.CLASS:
                results |= self._instantiate(callee, arguments)
            elif callee.kind is Kind.INSTANCE:
                results |= self.call_special({callee}, ["__call__"], arguments.values)
            else:
                results |= self.call_foreign(callee, arguments)
        return results

    def call_special(self, owners: Values, names: list[str], given: Values) -> Values:
        """Call the special methods that the pack's classes define, on instances among `owners`."""
        results: Values = set()
        for owner in of_kind(owners, Kind.INSTANCE):
            self.heap.spend(10)
            classes = of_kind(lineage(owner), Kind.CLASS)
            methods = union(c.fields[n].items for c in classes for n in names if n in c.fields)
            results |= self.call(methods, Arguments(({owner},), unpacked=given))
        return results

    def attribute(self, owners: Values, name: str) -> Values:
        return union(self._attribute(owner, name) for owner in owners)

    def any_attribute(self, owners: Values) -> Values:
        """Read an attribute whose name is computed."""
        return union(
            self._attribute(owner, name)
            for owner in owners
            for name in {"", *(name for each in lineage(owner) for name in each.fields)}
        )

    def set_attribute(self, owners: Values, name: str, values: Values) -> None:
        for owner in owners:
            if owner.kind not in (Kind.MODULE, Kind.INSTANCE, *_CODE):
                self.change({owner}, values)
                continue
            self.heap.write(owner.variable(name))
            self.heap.add(owner.variable(name).items, values)
            if owner.kind is Kind.INSTANCE:
                declared = _class_attribute(owner, name)
                setters = {each for each in declared if each.name == "setter"}
                self.call(setters, Arguments(({owner}, values)))
                self.call_special(declared, ["__set__", "__delete__"], {owner, *values})
        self.call_special(owners, ["__setattr__", "__delattr__"], values)

    def item(self, owners: Values, keys: Values) -> Values:
        """Index the owners."""
        found = self.call_special(owners, ["__getitem__", "__missing__"], keys)
        for owner in owners:
            if owner.name == "defaultdict":
                self.heap.write(owner)
                found |= self.call(set(owner.links), Arguments())
                self.heap.add(owner.items, found)
            found |= {CONSTANT} if owner.name == "os.environ" else self._contents(owner)
        return found

    def iterate(self, owners: Values) -> Values:
        """Return the items that a loop over the owners would see."""
        for owner in owners:
            if not self.heap.first_visit("iterate", owner):
                continue
            if owner.kind is Kind.ITERATOR:
                self.heap.write(owner)
                self.heap.add(owner.items, owner.run(Arguments()) if owner.run else ())
            elif owner.kind is Kind.OPAQUE:
                self.hand_to_library({owner})
            elif owner.kind is Kind.INSTANCE:
                inner = self.call_special({owner}, ["__iter__", "__aiter__"], set())
                found = self.call_special({owner}, ["__next__", "__anext__", "__getitem__"], set())
                self.heap.add(owner.items, found | self.iterate(inner))
        return union(map(self._contents, owners))

    def inspect(self, operands: Values) -> Values:
        """Compare, test or format the operands, and return what their own operators return."""
        # Comparing or printing a container does the same to its items.
        nested = self.heap.reach(operands, _ALL_BUT_CONTAINERS)
        return self.call_special(nested, _OPERATORS, operands)

    def operate(self, operands: Values) -> Values:
        """Apply an operator such as `+`, and return the result."""
        results = {CONSTANT} | self.inspect(operands)
        if CONSTANT in operands:  # It may be a string before `%`.
            self.fill_in_template(operands)
        for each in of_kind(operands, Kind.TUPLE, Kind.CONTAINER):
            results.add(self.heap.new(each.kind, set(each.items)))
        if opaque := of_kind(operands, Kind.OPAQUE):
            results.add(self.heap.new(Kind.OPAQUE, opaque))
        return results

    def fill_in_template(self, values: Values) -> None:
        """Format a string, whose fields may index the values: that adds to a `defaultdict`."""
        reached = self.heap.reach(values, _ALL_BUT_CONTAINERS)
        indexed = {each for each in reached if each.name == "defaultdict"}
        self.item(indexed | of_kind(reached, Kind.INSTANCE), {CONSTANT})

    def operate_in_place(self, targets: Values, operands: Values) -> Values:
        """Apply an operator such as `+=`, and return what the target is then bound to."""
        mutable = of_kind(targets, *MUTABLE)
        self.change(mutable, self.iterate(operands) if mutable else set())
        results = self.call_special(targets, _IN_PLACE_OPERATORS, operands)
        return targets | results | self.operate(targets | operands)

    def change(self, targets: Values, stored: Values) -> None:
        """Record that the targets are changed, and may hold `stored` afterwards."""
        for target in targets:
            if target.kind is Kind.LIBRARY:
                if library := library_of(target.name):
                    self.heap.write(self.heap.library(library), certain=False)
            elif target.kind not in (Kind.CONSTANT, Kind.TUPLE, Kind.FUMEHOOD):
                self.heap.write(target)
                self.heap.add(target.items, stored)
            if target.kind is Kind.OPAQUE:
                self._suspect(self.heap.reach({target}, _CODE), target)

    def hand_to_library(self, values: Values, *, calls_back: bool = True) -> Object:
        """Give values to code that cannot be read, and return what it makes of them."""
        result = self.heap.new(Kind.OPAQUE, values)
        reached = self.heap.reach(values, _CODE)
        self._suspect(reached, result)
        outer, self.heap.in_callback = self.heap.in_callback, True
        for each in of_kind(reached, Kind.ITERATOR, Kind.INSTANCE, *_CODE) if calls_back else ():
            if not self.heap.first_visit("call back", each, result):
                continue
            if each.kind is Kind.ITERATOR:
                self.heap.add(result.items, self.iterate({each}))
                continue
            callees = {each} if each.kind in _CODE else self.attribute({each}, "__call__")
            if each.kind is Kind.INSTANCE and each in values:
                callees |= self.any_attribute({each})
            returned = self.call(of_kind(callees, *_CODE), Arguments(unpacked={result}))
            self.heap.add(result.items, returned)
            # A wrapper such as a cache may keep the result, and hand it out again.
            for wrapper in of_kind(values, Kind.OPAQUE):
                self.heap.add(wrapper.items, returned)
        self.heap.in_callback = outer
        return result

    def complete_class(self, kind: Object, keywords: Values) -> None:
        """Run the hooks that Python calls once the body of a class has run."""
        members = union(variable.items for variable in kind.fields.values())
        self.call_special(members, ["__set_name__"], {kind})
        self.heap.add(kind.variable(_METACLASS).items, of_kind(keywords, Kind.CLASS))
        metaclasses = _class_attribute(kind, _METACLASS)
        hooks = union(_class_attribute(base, "__init_subclass__") for base in kind.bases)
        hooks |= union(_class_attribute(m, n) for m in metaclasses for n in ("__new__", "__init__"))
        self.call(hooks, Arguments(({kind},), unpacked=keywords))
        for base in of_kind(lineage(kind), Kind.CLASS) - {kind}:
            self.heap.write(base.variable(SUBCLASSES))
        if any(base.name.startswith("enum.") for base in of_kind(lineage(kind), Kind.LIBRARY)):
            self.call({kind}, Arguments(unpacked=members))  # Its members are made now.

    def inherited_from_library(self, owner: Object) -> Values:
        """Stand for the attributes that a class or an instance gets from a library's class."""
        bases = of_kind(lineage(owner), Kind.LIBRARY, Kind.OPAQUE)
        if all(base.name.startswith(_INERT_BASES) for base in bases):
            return set()
        return {self.heap.new(Kind.OPAQUE, {owner}, key=("inherited", owner))}

    def _suspect(self, reached: Values, source: Object) -> None:
        for each in of_kind(reached, *MUTABLE):
            self.heap.write(each, certain=False)
            self.heap.add(each.items, {source})
            for library in each.links if each.kind is Kind.OPAQUE else ():
                self.heap.write(library, certain=False)

    def _contents(self, owner: Object) -> Values:
        if owner.kind is Kind.MODULE:
            return union(map(self.heap.read, owner.fields.values())) | owner.items
        if owner.kind is Kind.CLASS:  # The members of an enum, or a generic class itself.
            return union(each.items for each in owner.fields.values()) | {owner}
        if owner.kind in (Kind.TUPLE, Kind.CONTAINER, Kind.ITERATOR, Kind.INSTANCE):
            return owner.items | {CONSTANT}
        return {owner}

    def _attribute(self, owner: Object, name: str) -> Values:
        self.heap.spend(5)
        match owner.kind:
            case Kind.LIBRARY:
                return {self.heap.library(f"{owner.name}.{name}")}
            case Kind.MODULE if name in owner.fields:
                return self.heap.read(owner.fields[name]) | owner.items
            case Kind.MODULE | Kind.INSTANCE | Kind.CLASS if name == "__dict__":
                return {self.heap.new(Kind.OPAQUE, {owner})} if owner.bases else {owner}
            case Kind.TUPLE | Kind.CONTAINER | Kind.ITERATOR | Kind.MODULE:
                method = self._bound(
                    owner, name, lambda given: self.call_container_method(owner, name, given)
                )
                return {method, *(owner.items if owner.kind is Kind.MODULE else ())}
            case Kind.INSTANCE if name == "__class__":
                return set(owner.bases)
            case Kind.FUNCTION if name in ("__closure__", "__defaults__", "__kwdefaults__"):
                return {self.heap.new(Kind.OPAQUE, owner.links)}
            case Kind.FUNCTION:
                return self.heap.read(owner.variable(name)) | owner.items | {CONSTANT}
            case Kind.CLASS | Kind.INSTANCE:
                return self._member(owner, name)
        return {owner}

    def _member(self, owner: Object, name: str) -> Values:
        declared = _class_attribute(owner, name)
        found = self.call_special(declared, ["__get__"], {owner})
        found |= union(self._through_class(owner, name, each) for each in declared)
        if owner.kind is Kind.INSTANCE and name in owner.fields:
            found |= self.heap.read(owner.fields[name])
        if not found:
            found = self.call_special({owner}, ["__getattr__"], set())
            found |= self.inherited_from_library(owner)
        # A generated constructor, or `setattr`, stores values under names that are not known here.
        return found if of_kind(declared, Kind.FUNCTION) else found | owner.items | {CONSTANT}

    def _through_class(self, owner: Object, name: str, member: Object) -> Values:
        """Bind a method, or run a property, as reading it through `owner` does."""
        on_instance = owner.kind is Kind.INSTANCE
        if member.kind is not Kind.FUNCTION or member.name in ("staticmethod", "bound"):
            return {member}
        if member.name == "classmethod":
            receiver = set(owner.bases) if on_instance else {owner}
        elif not on_instance:
            return {member}
        elif member.name == "setter":
            return set()
        else:
            receiver = {owner}
        if not member.name.endswith("property"):
            return {
                self._bound(owner, member, lambda given: self.call({member}, given.after(receiver)))
            }
        value = self.call({member}, Arguments((receiver,)))
        if member.name == "cached_property":
            self.set_attribute({owner}, name, value)
        return value

    def _bound(self, owner: Object, key: Hashable, run: Callable[[Arguments], Values]) -> Object:
        method = self.heap.new(Kind.FUNCTION, key=(owner, key))
        method.name, method.links, method.run = "bound", {owner}, run
        return method

    def _instantiate(self, kind: Object, arguments: Arguments) -> Values:
        instance = self.heap.new(Kind.INSTANCE, key=(kind, self.heap.site))
        instance.bases = {kind}
        if not _class_attribute(kind, "__init__"):
            self.heap.add(instance.items, arguments.values)
            if self.inherited_from_library(kind):  # A subclass of dict takes the argument's items.
                containers = of_kind(arguments.values, Kind.TUPLE, Kind.CONTAINER, Kind.ITERATOR)
                self.heap.add(instance.items, self.iterate(containers))
            self.heap.add(instance.items, self.call(_field_factories(kind), Arguments()))
        makers = union(_class_attribute(m, "__call__") for m in _class_attribute(kind, _METACLASS))
        made = self.call(makers | _class_attribute(kind, "__new__"), arguments.after({kind}))
        for name in _INITIALIZERS:
            self.call(_class_attribute(kind, name), arguments.after({instance}))
        return {instance} | of_kind(made, Kind.INSTANCE, Kind.OPAQUE)


def _field_factories(kind: Object) -> Values:
    """Find the functions in declarations such as `field(default_factory=...)`."""
    classes = of_kind(lineage(kind), Kind.CLASS)
    members = union(variable.items for each in classes for variable in each.fields.values())
    return of_kind(union(each.items for each in of_kind(members, Kind.OPAQUE)), *_CODE) - members


def _class_attribute(owner: Object, name: str) -> Values:
    """Look a name up in the class and all its ancestors, since `super()` may reach any of them."""
    classes = of_kind(lineage(owner), Kind.CLASS)
    return union(each.fields[name].items for each in classes if name in each.fields)
