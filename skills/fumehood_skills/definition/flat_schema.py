"""A fast path for validating the usual call: strings, numbers and flags, checked only by type.

jsonschema would take half of the executor's time for such a call. It still checks all others.
"""

from typing import Any

_NOTES = {"title", "description", "default", "examples"}
_OF_AN_OBJECT = {"type", "properties", "required", "additionalProperties", *_NOTES}
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}


class FlatSchema:
    """The plain-typed properties of an object schema."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self._applies = schema.keys() <= _OF_AN_OBJECT and schema.get("type") == "object"
        self._required = set(schema.get("required", ())) if self._applies else set()
        self._types = {name: _types_of(each) for name, each in schema.get("properties", {}).items()}

    def surely_accepts(self, params: dict[str, Any]) -> bool:
        """Return `True` if the parameters are valid. `False` leaves it to jsonschema."""
        for name, value in params.items():
            kind = type(value)
            if kind not in self._types.get(name, ()) or (kind is int and value.bit_length() > 64):
                return False
        return self._applies and self._required <= params.keys()


def _types_of(schema: object) -> tuple[type, ...]:
    if isinstance(schema, dict) and schema.keys() - _NOTES == {"type"}:
        return _TYPES.get(str(schema["type"]), ())
    return ()
