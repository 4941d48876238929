"""Draws `Workflow.steps`: which calls need, produce and invalidate which states."""

from .mermaid_text import mermaid
from .svg_picture import svg

__all__ = ["mermaid", "svg"]
