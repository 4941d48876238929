"""Keeps a statement that is sent only for its side effect from taking a secret along.

`db = connect(SETTINGS, PASSWORD)` may change a tool's `SETTINGS`, but an agent can read all that is
sent. This is a safety net for such lines. It does not find every secret.
"""

import ast
import re
from functools import cached_property

from .effects import Change
from .effects.known_calls import LOGS
from .module import Module
from .names import dotted
from .statements import Statement

_SECRET_NAME = re.compile(
    r"(?i:passw|passphrase|secret|credential|(api|access|private).?key|(^|_)(pwd?|token|auth|dsn)$)"
    r"|(^|_)KEY$"
)
_URL_WITH_PASSWORD = re.compile(r"://[^/\s@]*:[^/\s@]+@")


def is_incidental(change: Change) -> bool:
    """Say whether a statement has another purpose than to change the object, or may not do so."""
    match change.statement.node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.For():
            has_other_purpose = False
        case ast.Expr(value=ast.Call(func=callee)):
            has_other_purpose = dotted(callee).rpartition(".")[2] in {"print", *LOGS}
        case node:
            has_other_purpose = isinstance(node, ast.Assert) or bool(change.statement.names.binds)
    return has_other_purpose or not change.is_certain


class HostSecrets:
    """Judges the statements of a module by the names in them, and by who else uses them."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def may_be_in(self, statement: Statement, sent: set[str]) -> bool:
        """Say whether a statement has a string, not among those `sent`, that may be a secret."""
        if not (new := statement.strings - sent):
            return False
        names = {
            getattr(node, part, None) for node in statement.nodes for part in ("id", "attr", "arg")
        }
        return (
            any(_SECRET_NAME.search(name) for name in names | new if isinstance(name, str))
            or any(map(_URL_WITH_PASSWORD.search, new))
            or statement in self._used_by_skills
        )

    @cached_property
    def _used_by_skills(self) -> set[Statement]:
        """The assignments that function skills read, which their authors expect on the host."""
        module = self._module
        found = {each for each in module.statements if _defines_skill(each.node)}
        pending = list(found)
        while pending:
            more = {b for name in pending.pop().names.reads for b in module.binders(name)} - found
            found |= more
            pending += more
        return {each for each in found if isinstance(each.node, ast.Assign | ast.AnnAssign)}


def _defines_skill(node: ast.stmt) -> bool:
    marks = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ())]
    names = (dotted(mark.func if isinstance(mark, ast.Call) else mark) for mark in marks)
    return any(name.rpartition(".")[2] in ("skill", "AbstractSkill") for name in names)
