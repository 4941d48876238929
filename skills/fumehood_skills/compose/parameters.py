"""Fits the data that a composition holds to the parameters that a step takes."""

from collections.abc import Sequence
from typing import Any

from ..errors import SkillValidationError

Params = dict[str, Any]
Schema = dict[str, Any]


def open_schema() -> Schema:
    """Return a schema that accepts any parameters."""
    return {"type": "object", "properties": {}, "additionalProperties": True}


def select(values: Params, schema: Schema) -> Params:
    """Leave out the keys that the schema has no place for."""
    if not _is_closed(schema):
        return values
    return {key: value for key, value in values.items() if key in schema.get("properties", ())}


def from_output(output: Any, schema: Schema) -> Params:
    """Make parameters of an output: an object by its keys, anything else as the one parameter."""
    if isinstance(output, dict):
        return select(output, schema)
    if output is None and not schema.get("required"):
        return {}
    names = schema.get("required") or list(schema.get("properties", ()))
    if len(names) == 1:
        return {names[0]: output}
    if not names and _is_closed(schema):
        return {}
    raise SkillValidationError(
        f"The step before it returned {type(output).__name__}, not an object, and there is no "
        "single parameter to take that. Use a SkillPipeline with an output_key or a transform."
    )


def merge(schemas: Sequence[Schema]) -> Schema:
    """Describe the parameters that several steps take between them."""
    properties: Schema = {}
    for schema in schemas:
        for name, own in schema.get("properties", {}).items():
            # Where steps disagree, or a reference would dangle, each step still checks its own.
            portable = "'$ref'" not in repr(own) and properties.get(name, own) == own
            properties[name] = own if portable else {}
    required = dict.fromkeys(name for schema in schemas for name in schema.get("required", ()))
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": not all(map(_is_closed, schemas)),
    }


def copy_json(value: Any) -> Any:
    """Copy JSON data, so that a step that changes its arguments changes no other step's."""
    if isinstance(value, dict):
        return {key: copy_json(item) for key, item in value.items()}
    return [copy_json(item) for item in value] if isinstance(value, list) else value


def _is_closed(schema: Schema) -> bool:
    return schema.get("additionalProperties") is False and "patternProperties" not in schema
