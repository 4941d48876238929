"""Merges what `@skill_param` says into a skill's schema."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from ..errors import ConfigError
from .schema import FunctionSchema

UNSET: Any = object()

_JSON_TYPES: dict[Any, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
_JSON_TYPES |= {python.__name__: json for python, json in _JSON_TYPES.items()}


@dataclass(frozen=True)
class ParameterOverride:
    """The arguments of one `@skill_param`."""

    name: str
    type: Any
    description: str | None
    required: bool | None
    default: Any
    enum: Sequence[Any] | None
    min_value: float | None
    max_value: float | None
    max_length: int | None

    def applied_to(self, schema: dict[str, Any]) -> dict[str, Any]:
        """Return a property's schema with these settings laid over it."""
        nullable = {"type": "null"} in schema.get("anyOf", ())
        kind = _JSON_TYPES.get(self.type, self.type)
        enum = None if self.enum is None else to_jsonable_python(list(self.enum))
        if nullable and enum is not None and None not in enum:
            enum.append(None)
        keywords = {
            "type": [kind, "null"] if nullable and kind not in (None, "null") else kind,
            "description": self.description,
            "enum": enum,
            "minimum": self.min_value,
            "maximum": self.max_value,
        }
        kinds = [kind] if kind else [each.get("type") for each in schema.get("anyOf", [schema])]
        if "array" in kinds or None in kinds:
            keywords["maxItems"] = self.max_length
        if "array" not in kinds or "string" in kinds:
            keywords["maxLength"] = self.max_length
        merged = schema | {key: value for key, value in keywords.items() if value is not None}
        if self.default is not UNSET:
            merged["default"] = to_jsonable_python(self.default)
        return merged


def apply_overrides(
    name: str,
    base: dict[str, Any],
    function: FunctionSchema,
    parameters: Sequence[ParameterOverride],
) -> dict[str, Any]:
    """Return `base` with the parameters merged in, refusing what the function cannot take."""
    if not parameters:
        return base
    signature, schema = function.parameters_schema, copy.deepcopy(base)
    properties = schema.setdefault("properties", {})
    required = dict.fromkeys(schema.pop("required", ()))
    for each in parameters:
        if each.name not in signature["properties"] and not signature["additionalProperties"]:
            raise ConfigError(
                f"@skill_param names {each.name!r}, which the skill {name} does not take. "
                f"Use one of: {', '.join(signature['properties']) or 'none'}."
            )
        has_default = each.default is not UNSET
        if (
            each.required is False
            and not has_default
            and each.name in signature.get("required", ())
        ):
            raise ConfigError(
                f"The skill {name} cannot run without {each.name!r}, which is marked "
                "required=False. Give it a default."
            )
        is_new = each.name not in properties and each.name not in signature["properties"]
        if each.required or (each.required is None and is_new and not has_default):
            required[each.name] = None
        elif each.required is False or has_default:
            required.pop(each.name, None)
        properties[each.name] = each.applied_to(properties.get(each.name, {}))
    return schema | {"required": list(required)} if required else schema
