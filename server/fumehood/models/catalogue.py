"""Tools, skills and functions as they are reported."""

from typing import Any, Self

from pydantic import BaseModel

from fumehood_skills import Skill, SkillDefinition

from .tools import ToolDefinition


class Plan(BaseModel):
    """The calls that reach `goal`, in order, for a session that holds the states in `held`."""

    goal: str
    steps: list[str]
    held: list[str]


class ToolInfo(BaseModel):
    """A function that cells can call."""

    name: str
    description: str
    signature: str
    parameters_schema: dict[str, Any] | None
    returns_schema: dict[str, Any] | None
    requires: list[str]
    produces: list[str]
    invalidates: list[str]

    @classmethod
    def of(cls, tool: ToolDefinition) -> Self:
        """Describe a tool."""
        return cls.model_validate(vars(tool) | tool.state_transition.step(tool.name))


class SkillInfo(BaseModel):
    """A guide to a workflow."""

    name: str
    description: str
    domain: str | None
    states: list[str]
    files: list[str]

    @classmethod
    def of(cls, skill: Skill) -> Self:
        """Describe a guide."""
        return cls.model_validate(skill, from_attributes=True)


class SkillDocument(SkillInfo):
    """A guide with its text."""

    content: str


class FunctionInfo(BaseModel):
    """A function skill."""

    name: str
    description: str
    parameters_schema: dict[str, Any]
    returns_schema: dict[str, Any] | None
    category: str
    permissions: list[str]
    requires_confirmation: bool
    requires: list[str]
    produces: list[str]
    invalidates: list[str]
    examples: list[Any]

    @classmethod
    def of(cls, definition: SkillDefinition) -> Self:
        """Describe a function skill."""
        return cls.model_validate(definition, from_attributes=True)
