"""Where a name is found: Python's scoping rules, over stand-ins."""

from dataclasses import dataclass, field

from ..module import Module
from .heap import Kind, Object


@dataclass(eq=False)
class Scope:
    """A module, a class body, a function's body or a comprehension.

    Attributes:
        namespace: The stand-in whose fields are the scope's variables.
        outer_names: The variables that `global` and `nonlocal` have named.
    """

    module: Module
    namespace: Object
    parent: "Scope | None" = None
    is_comprehension: bool = False
    outer_names: dict[str, Object] = field(default_factory=dict)

    @property
    def globals(self) -> Object:
        return self.parent.globals if self.parent else self.namespace

    @property
    def enclosing(self) -> list["Scope"]:
        """This scope and those around it that its code can see, innermost first."""
        outer = self.parent.enclosing if self.parent else []
        return [self, *(each for each in outer if each.namespace.kind is not Kind.CLASS)]

    def child(self, namespace: Object, *, is_comprehension: bool = False) -> "Scope":
        return Scope(self.module, namespace, self, is_comprehension)

    def target(self, name: str) -> Object:
        """Return the variable that an assignment to `name` binds."""
        return self.outer_names.get(name) or self.namespace.variable(name)

    def sources(self, name: str) -> list[Object]:
        """Return the variables that reading `name` may read."""
        found = []
        for scope in self.enclosing:
            if name in scope.outer_names or name in scope.namespace.fields or not scope.parent:
                found.append(scope.target(name))
                # A class body reads the global of that name until it has bound its own.
                if scope.namespace.kind is not Kind.CLASS:
                    break
        return found
