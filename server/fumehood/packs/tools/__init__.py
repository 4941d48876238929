"""A pack's tools: their registry, and the workflow of their states."""

from .registry import ToolRegistry
from .workflow import Workflow

__all__ = ["ToolRegistry", "Workflow"]
