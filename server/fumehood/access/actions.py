"""What a caller can ask for, and what each of those needs."""

import enum
from dataclasses import dataclass
from typing import Literal

SandboxSkill = Literal["code_execute", "file_read", "file_write"]


class Action(enum.Enum):
    """The values complete the sentence "Only an admin may ..." where that applies."""

    BROWSE = "read the catalogue"
    START_SESSION = "start a session"
    SEE_SESSIONS = "list or describe sessions"
    CALL_FUNCTION = "call a function skill in a session"
    RUN_CODE = "run code"
    READ_HISTORY = "read a session's history"
    INTERRUPT = "interrupt a cell"
    READ_FILES = "read files"
    WRITE_FILES = "write files"
    CLOSE_SESSION = "close a session"
    SEE_ALL_SESSIONS = "list everyone's sessions"
    READ_AUDIT_LOG = "read the audit log"
    READ_METRICS = "read the metrics"


class Admin(enum.Enum):
    """What being an admin changes."""

    NOTHING = enum.auto()
    REACHES_ALL = enum.auto()
    """An admin may do it in anyone's session, with the usual permission."""
    SUFFICES = enum.auto()
    """An admin may do it in anyone's session, with no permission."""
    REQUIRED = enum.auto()


@dataclass(frozen=True)
class Rule:
    admin: Admin
    does: SandboxSkill | None = None
    """It is that skill's work, so the skill must be on, and the caller allowed to call it."""
    any_of: tuple[SandboxSkill, ...] = ()
    """The caller must be allowed to call one of these, if any is turned on."""
    for_strangers: bool = False
    """Whether a token with no permission at all may. An OAuth issuer also knows outsiders."""


RULES = {
    Action.BROWSE: Rule(Admin.NOTHING, for_strangers=True),
    Action.START_SESSION: Rule(Admin.NOTHING),
    Action.SEE_SESSIONS: Rule(Admin.SUFFICES),
    Action.CALL_FUNCTION: Rule(Admin.NOTHING),
    Action.RUN_CODE: Rule(Admin.NOTHING, does="code_execute"),
    Action.READ_HISTORY: Rule(Admin.SUFFICES, any_of=("code_execute",)),
    Action.INTERRUPT: Rule(Admin.SUFFICES, any_of=("code_execute",)),
    Action.READ_FILES: Rule(Admin.REACHES_ALL, does="file_read"),
    Action.WRITE_FILES: Rule(Admin.NOTHING, does="file_write"),
    Action.CLOSE_SESSION: Rule(Admin.SUFFICES, any_of=("code_execute", "file_write")),
    Action.SEE_ALL_SESSIONS: Rule(Admin.REQUIRED),
    Action.READ_AUDIT_LOG: Rule(Admin.REQUIRED),
    Action.READ_METRICS: Rule(Admin.REQUIRED),
}
