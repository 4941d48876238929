"""Makes pydantic's schemas self-contained, as model providers want them."""

from typing import Any

_PREFIX = "#/$defs/"
_HOLDS_SCHEMA = {
    "additionalProperties",
    "contains",
    "contentSchema",
    "items",
    "not",
    "propertyNames",
}
_HOLDS_LIST = {"allOf", "anyOf", "oneOf", "prefixItems"}
_HOLDS_MAPPING = {"patternProperties", "properties"}
# Titles only repeat names, and a discriminator points into the definitions that go away.
_DROPPED = {"$defs", "discriminator", "title"}


def inline(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Replace each `$ref` by its definition. Only recursive ones remain, under `$defs`.

    The walk follows schema keywords alone, so a property or a default value that is spelled
    `title` or `$ref` is left as it is.
    """
    recursive: list[str] = []

    def walk(node: Any, enclosing: tuple[str, ...]) -> Any:
        if not isinstance(node, dict):
            return node
        result: dict[str, Any] = {}
        name = node.get("$ref", "").removeprefix(_PREFIX)
        if name in enclosing or name in recursive:
            result["$ref"] = node["$ref"]
            if name not in recursive:
                recursive.append(name)
        elif name in definitions:
            result.update(walk(definitions[name], (*enclosing, name)))
        for keyword, value in node.items():
            if keyword in _HOLDS_SCHEMA:
                result[keyword] = walk(value, enclosing)
            elif keyword in _HOLDS_LIST:
                result[keyword] = [walk(item, enclosing) for item in value]
            elif keyword in _HOLDS_MAPPING:
                result[keyword] = {key: walk(item, enclosing) for key, item in value.items()}
            elif keyword not in _DROPPED and not (keyword == "$ref" and name in definitions):
                result[keyword] = value
        return result

    inlined: dict[str, Any] = walk(schema, ())
    for name in recursive:  # Grows as it is walked.
        inlined.setdefault("$defs", {})[name] = walk(definitions[name], (name,))
    return inlined
