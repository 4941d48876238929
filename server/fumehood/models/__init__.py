"""What crosses the wire, shared by the server and the clients."""

from .catalogue import FunctionInfo, Plan, SkillDocument, SkillInfo, ToolInfo
from .sessions import ExecutionFailure, ExecutionInfo, SessionInfo
from .tools import StateTransition, ToolDefinition

__all__ = [
    "ExecutionFailure",
    "ExecutionInfo",
    "FunctionInfo",
    "Plan",
    "SessionInfo",
    "SkillDocument",
    "SkillInfo",
    "StateTransition",
    "ToolDefinition",
    "ToolInfo",
]
