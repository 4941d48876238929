"""Writes definitions in the forms that model providers take."""

import copy
import json
from typing import Any, Literal, TypeAlias

from ..errors import ConfigError
from .skill_definition import SkillDefinition

Format: TypeAlias = Literal["openai", "anthropic"]

_NOT_STRICT = {"allOf", "oneOf", "not", "if", "patternProperties", "prefixItems", "uniqueItems"}


class _NoStrictForm(Exception):
    """The schema leaves something open, or uses a keyword that strict mode lacks."""


def function_schema(definition: SkillDefinition, format: Format, strict: bool) -> dict[str, Any]:
    """Describe one skill. One with no strict form keeps its schema, under `"strict": false`."""
    if format not in ("openai", "anthropic"):
        raise ConfigError(f"{format!r} is not a schema format. Use 'openai' or 'anthropic'.")
    if strict and format != "openai":
        raise ConfigError("strict=True writes OpenAI's strict mode. Leave it out for Anthropic.")
    head = {"name": definition.name, "description": definition.description}
    schema = copy.deepcopy(definition.parameters_schema)
    if format == "anthropic":
        return {**head, "input_schema": schema}
    function: dict[str, Any] = {**head, "parameters": schema}
    if strict:
        try:
            function |= {"parameters": _strict(schema), "strict": True}
        except _NoStrictForm:
            function["strict"] = False
    return {"type": "function", "function": function}


def _strict(schema: Any) -> dict[str, Any]:
    """Only ever narrow the schema, so that whatever the model sends passes the executor."""
    if not isinstance(schema, dict) or schema.keys() & _NOT_STRICT:
        raise _NoStrictForm
    if not schema.keys() & {"type", "anyOf", "$ref", "enum", "const"}:
        raise _NoStrictForm
    node = dict(schema)
    if "default" in node:
        note = f"Default: {json.dumps(node.pop('default'))}."
        node["description"] = f"{node.get('description', '')} {note}".lstrip()
    if "$ref" in node:
        node = {key: node[key] for key in ("$ref", "$defs") if key in node}
    kinds = node.get("type", ())
    if "object" in kinds:
        if "properties" not in node or node.get("additionalProperties", False) is not False:
            raise _NoStrictForm
        node |= {"required": list(node["properties"]), "additionalProperties": False}
    if "array" in kinds:
        node["items"] = _strict(node.get("items"))
    if "anyOf" in node:
        node["anyOf"] = [_strict(each) for each in node["anyOf"]]
    for key in ("properties", "$defs", "definitions"):
        if key in node:
            node[key] = {name: _strict(each) for name, each in node[key].items()}
    return node
