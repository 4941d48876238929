"""Checks a call's parameters against a skill's JSON Schema."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..errors import ConfigError, ParameterFault
from .flat_schema import FlatSchema
from .long_integers import TOO_LONG, long_integers
from .skill_definition import SkillDefinition

if TYPE_CHECKING:
    from jsonschema import ValidationError

_MAX_FAULTS = 100
_MAX_MESSAGE = 300


class ParameterValidator:
    """One skill's `parameters_schema`, checked and compiled once."""

    def __init__(self, definition: SkillDefinition) -> None:
        from jsonschema import Draft202012Validator, SchemaError
        from jsonschema.validators import validator_for
        from referencing import Registry

        schema = definition.parameters_schema
        dialect = validator_for(schema, default=Draft202012Validator)
        try:
            dialect.check_schema(schema)
        except SchemaError as error:
            raise ConfigError(
                f"The parameters of the skill {definition.name} are not valid JSON Schema "
                f"({ParameterFault.at(error.absolute_path, error.message)}). Correct the schema."
            ) from error
        # With no registry of its own, jsonschema fetches remote references over the network.
        self._validator = dialect(schema, registry=Registry())
        self._flat = FlatSchema(schema)

    def faults(self, params: object) -> list[ParameterFault]:
        """Return what is wrong with the parameters: nothing, if they are valid."""
        if not isinstance(params, dict):
            return [ParameterFault("", f"they must be a JSON object, not {type(params).__name__}")]
        if self._flat.surely_accepts(params):
            return []
        # Checked before jsonschema, which would raise while quoting so long an integer.
        if paths := list(itertools.islice(long_integers(params), _MAX_FAULTS)):
            return [ParameterFault.at(path, f"holds {TOO_LONG}") for path in paths]
        errors = itertools.islice(self._validator.iter_errors(params), _MAX_FAULTS)
        return list(dict.fromkeys(fault for error in errors for fault in _explain(error)))


def _explain(error: "ValidationError") -> Iterator[ParameterFault]:
    path = tuple(error.absolute_path)
    rule, value, schema = error.validator_value, error.instance, error.schema
    # `X | None` fails as "not valid under any of the schemas": say what is wrong with the X.
    meant = [e for e in error.context or () if (e.validator, e.validator_value) != ("type", "null")]
    if len({e.relative_schema_path[0] for e in meant}) == 1:
        for inner in meant:
            yield from _explain(inner)
    elif error.validator == "required" and isinstance(rule, list) and isinstance(value, dict):
        yield from (
            ParameterFault.at((*path, name), "is required") for name in rule if name not in value
        )
    elif error.validator == "additionalProperties" and isinstance(schema, dict):
        accepted = ", ".join(schema.get("properties", ())) or "none"
        yield ParameterFault.at(path, f"{_shorten(error.message)}; it takes: {accepted}")
    else:
        yield ParameterFault.at(path, _shorten(error.message))


def _shorten(message: str) -> str:
    """Cut the middle: jsonschema quotes the whole value, and ends with the reason."""
    half = _MAX_MESSAGE // 2
    return message if len(message) <= _MAX_MESSAGE else f"{message[:half]} … {message[-half:]}"
