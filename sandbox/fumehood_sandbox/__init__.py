"""Isolation: sandboxes, their limits, and the channel to each.

Everything here raises `Fault`, whose `code` tells the kind.
"""

from .backends import Backend, BackendSettings, Environment, Progress, choose_backend
from .connections import Connection
from .guest.common import paths
from .guest.common.frames import VERSION, Fault
from .launch import Pack
from .limits import Limits, Size, format_size, parse_size
from .results import (
    CommandResult,
    ExecutionError,
    ExecutionResult,
    FileInfo,
    Output,
    ToolCall,
    Usage,
)
from .sandbox import Cell, Sandbox
from .transfers import Download

__all__ = [
    "VERSION",
    "Backend",
    "BackendSettings",
    "Cell",
    "CommandResult",
    "Connection",
    "Download",
    "Environment",
    "ExecutionError",
    "ExecutionResult",
    "Fault",
    "FileInfo",
    "Limits",
    "Output",
    "Pack",
    "Progress",
    "Sandbox",
    "Size",
    "ToolCall",
    "Usage",
    "choose_backend",
    "format_size",
    "parse_size",
    "paths",
]
