"""What calls into built-ins and libraries do to stand-ins, by the tables in `known_calls`."""

from . import known_calls
from .heap import CONSTANT, FUMEHOOD, Arguments, Kind, Object, Values, of_kind, union
from .known_calls import Behaviour
from .operations import Operations


class LibraryCalls(Operations):
    """Completes `Operations` with the calls whose source is not the pack's.

    Attributes:
        in_decorator: Whether a decorator is being built, which runs no function that it holds.
    """

    in_decorator = False

    def call_foreign(self, callee: Object, arguments: Arguments) -> Values:
        if arguments.callee in known_calls.FILLS_IN_A_TEMPLATE:
            self.fill_in_template(arguments.values)
        match callee.kind:
            case Kind.LIBRARY:
                return self._call_library(callee, arguments)
            case Kind.FUMEHOOD:
                self.iterate(of_kind(arguments.values, Kind.ITERATOR))
                # `@skill` leaves a function that can still be called.
                return {FUMEHOOD} | of_kind(arguments.at(0), Kind.FUNCTION)
            case Kind.CONSTANT:
                return self._compute(arguments, iterates=arguments.callee == "join")
            case Kind.OPAQUE if callee.name == "logger" and arguments.callee in known_calls.LOGS:
                return self._compute(arguments, iterates=False)
            case Kind.OPAQUE:
                self.heap.write(callee, certain=arguments.is_statement)
                return {self._call_unknown({callee} | arguments.values)}
        return set()

    def call_container_method(self, owner: Object, name: str, arguments: Arguments) -> Values:
        given = arguments.values
        if owner.kind is Kind.CONTAINER and name in known_calls.ONLY_ON_STRINGS:
            # Loaded data stands for its own strings too, as in `settings["name"].strip()`.
            return self.call_foreign(CONSTANT, arguments)
        if name in known_calls.READS_AN_ITEM:
            return self.item({owner}, given) | arguments.at(1)
        items = self.iterate({owner})
        if name in known_calls.READS_ALL_ITEMS:
            result = self.heap.new(Kind.CONTAINER, items | self.iterate(given))
            if name == "items":
                self.heap.add(result.items, {self.heap.new(Kind.TUPLE, items)})
            if name in ("items", "keys", "values"):
                self.heap.add(result.links, {owner})
            result.name = owner.name if name == "copy" else ""
            return {result}
        if name in known_calls.CHANGES_AN_ITEM:
            self.change({owner}, given)
            return items | given
        self._call_back(arguments, items)
        is_special = name.startswith("__") or owner.kind is Kind.ITERATOR or not name
        self.change({owner}, self._entries(arguments) | (given if is_special else set()))
        return items | {self.heap.new(Kind.TUPLE, items)}

    def decorate(self, decorators: Values, targets: Values) -> Values:
        """Apply decorators. A library's is trusted to wrap its target, and not to call it."""
        results: Values = set()
        for each in decorators:
            if each.kind not in (Kind.CONSTANT, Kind.LIBRARY, Kind.OPAQUE, Kind.FUMEHOOD):
                results |= self.call({each}, Arguments((targets,)))
                continue
            results |= targets
            if each.kind is Kind.OPAQUE:
                self.change({each}, targets)
            if each.kind is Kind.OPAQUE or (
                each.kind is Kind.LIBRARY
                and known_calls.behaviour_of(each.name) not in (Behaviour.MARKS, Behaviour.INSPECTS)
            ):
                results.add(self.heap.new(Kind.OPAQUE, targets | {each}))
        return results

    def _call_library(self, callee: Object, arguments: Arguments) -> Values:
        if (results := self._reflect(callee.name, arguments)) is not None:
            return results
        behaviour = known_calls.behaviour_of(callee.name)
        match behaviour:
            case Behaviour.INSPECTS | Behaviour.COMPUTES:
                return self._compute(arguments, iterates=behaviour is Behaviour.COMPUTES)
            case Behaviour.COPIES:
                return {self._copy(callee.name.rpartition(".")[2], arguments)}
            case Behaviour.PICKS:
                return self._pick(callee.name, arguments)
            case Behaviour.ITERATES:
                return {self._iterator(callee.name, arguments)}
            case Behaviour.BUILDS:
                self._compute(arguments, iterates=True)
                return {self._new_data()}
            case Behaviour.WRAPS:
                return {self.heap.new(Kind.OPAQUE, arguments.values)}
            case Behaviour.MARKS:
                # `@wraps(f)` and `@dataclass(frozen=True)` give a decorator that only marks.
                target = set() if callee.name == "functools.wraps" else arguments.values
                return of_kind(target, Kind.FUNCTION, Kind.CLASS) or {
                    self.heap.library("staticmethod")
                }
            case Behaviour.DUMPS:
                self.hand_to_library(arguments.values - arguments.at(0))
                return {CONSTANT}
        return {self._call_unlisted(callee, arguments)}

    def _reflect(self, name: str, arguments: Arguments) -> Values | None:
        """Follow the built-ins that reach into an object by a name, or return `None`."""
        owners = arguments.at(0)
        match name:
            case "getattr":
                return self.any_attribute(owners) | arguments.at(2)
            case "setattr" | "delattr" | "object.__setattr__":
                self.change(owners, arguments.at(2))
                return {CONSTANT}
            case "vars":
                return self.attribute(owners, "__dict__")
            case "type" if len(arguments.positional) == 1:
                return union(each.bases for each in of_kind(owners, Kind.INSTANCE)) | {CONSTANT}
            case "copy.deepcopy":
                return {self.heap.new(Kind.OPAQUE)}
        return None

    def _call_unlisted(self, callee: Object, arguments: Arguments) -> Object:
        function = callee.name.rpartition(".")[2]
        if arguments.is_statement or known_calls.sets_library_state(callee.name):
            self.change({callee}, set())
        if function in known_calls.CHANGES_FIRST_ARGUMENT:
            self.change(arguments.at(0), set())
        result = self._call_unknown(arguments.values)
        library = known_calls.library_of(callee.name)
        if function == "getLogger":
            result.name = "logger"
        elif library and function.startswith("get") and not arguments.values:
            # It may be the library's own settings, as from `decimal.getcontext()`.
            self.heap.add(result.links, {self.heap.library(library)})
        return result

    def _call_unknown(self, values: Values) -> Object:
        return self.hand_to_library(values, calls_back=not self.in_decorator)

    def _compute(self, arguments: Arguments, *, iterates: bool) -> Values:
        self.inspect(arguments.values)
        self._call_back(arguments, self.iterate(arguments.values) if iterates else set())
        self.change(arguments.keywords.get("file", set()), set())
        if arguments.callee in known_calls.RETURNS_NEW_DATA:
            return {self.heap.new(Kind.CONTAINER, {CONSTANT})}
        if arguments.callee in known_calls.RETURNS_AN_ITERATOR:
            return {self.heap.new(Kind.OPAQUE)}
        return {CONSTANT}

    def _pick(self, name: str, arguments: Arguments) -> Values:
        items = self.iterate(arguments.at(0))
        if name == "next":
            return items | arguments.at(1)
        items |= arguments.values if len(arguments.positional) > 1 else set()
        self._call_back(arguments, items)
        return items | arguments.keywords.get("default", set()) | self.operate(items)

    def _copy(self, name: str, arguments: Arguments) -> Object:
        is_mapping = name.lower().endswith("dict")
        items = self._entries(arguments) if is_mapping else self.iterate(arguments.at(0))
        self._call_back(arguments, items)
        self.inspect(items)
        copy = self.heap.new(
            Kind.TUPLE if name in ("tuple", "frozenset") else Kind.CONTAINER, items
        )
        if name == "defaultdict":
            copy.name = name
            self.heap.add(copy.links, arguments.at(0))
        return copy

    def _iterator(self, name: str, arguments: Arguments) -> Object:
        iterator = self.heap.new(Kind.ITERATOR)
        self.heap.add(iterator.links, arguments.values)
        site = self.heap.site

        def step(_: Arguments) -> Values:
            items = self.iterate(arguments.values)
            if name.startswith("itertools."):  # `repeat` yields its argument; `chain` may flatten.
                items |= arguments.values if name.endswith("repeat") else self.iterate(items)
            if name not in ("filter", "iter", "reversed"):
                items |= {self.heap.new(Kind.TUPLE, items, key=site)}
            return items | self._call_back(arguments, items)

        iterator.run = step
        return iterator

    def _new_data(self) -> Object:
        data = self.heap.new(Kind.CONTAINER)
        self.heap.add(data.items, {data})
        return data

    def _entries(self, arguments: Arguments) -> Values:
        """Return what `dict(...)`, `update(...)` or `extend(...)` takes from its arguments."""
        items = self.iterate(union(arguments.positional) | arguments.unpacked)
        pairs = of_kind(items, Kind.TUPLE, Kind.CONTAINER)
        return union([items, self.iterate(pairs), *arguments.keywords.values(), arguments.unpacked])

    def _call_back(self, arguments: Arguments, items: Values) -> Values:
        """Call the function that `map`, or a `key=`, is given."""
        functions = union(arguments.keywords.get(name, ()) for name in ("key", "object_hook"))
        if arguments.callee in known_calls.TAKES_A_FUNCTION:
            functions |= arguments.values
        return self.call(functions, Arguments(unpacked=items))
