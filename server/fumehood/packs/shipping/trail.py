"""Why a statement is sent to the sandbox, kept so that a refusal can explain itself."""

from dataclasses import dataclass, replace

from ...models import ToolDefinition
from .effects import Change
from .module import Module
from .statements import Statement


@dataclass(frozen=True)
class Trail:
    """The statements by which a tool came to need something.

    Attributes:
        steps: The tool's own statement first. Each needs the next.
        change: The last of them that is needed because it may change what an earlier one uses.
    """

    tool: ToolDefinition
    steps: tuple[tuple[Module, Statement], ...] = ()
    change: Change | None = None

    def to(self, module: Module, statement: Statement) -> "Trail":
        return replace(self, steps=(*self.steps, (module, statement)))

    def because_of(self, change: Change) -> "Trail":
        return replace(self, change=change)

    def __str__(self) -> str:
        # Names alone, since the source of a line may hold a secret.
        return "".join(
            f"\n  {module}:{statement.line}: {', '.join(sorted(statement.names.binds)) or '...'}"
            for module, statement in dict.fromkeys(self.steps)
        )
