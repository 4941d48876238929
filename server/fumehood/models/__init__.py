"""What crosses the wire, shared by the server and the clients."""

from .catalogue import FunctionInfo, Plan, SkillDocument, SkillInfo, ToolInfo
from .protocols import ExecutionLike, SessionLike
from .sessions import ExecutionFailure, ExecutionInfo, SessionInfo
from .tools import StateTransition, ToolDefinition

__all__ = [
    "ExecutionFailure",
    "ExecutionInfo",
    "ExecutionLike",
    "FunctionInfo",
    "Plan",
    "SessionInfo",
    "SessionLike",
    "SkillDocument",
    "SkillInfo",
    "StateTransition",
    "ToolDefinition",
    "ToolInfo",
]
