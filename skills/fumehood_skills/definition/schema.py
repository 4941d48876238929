"""Reads JSON Schemas from a function's hints and docstring, for tools and skills alike."""

import functools
import inspect
import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import Parameter
from typing import Annotated, Any, get_args, get_origin

import docstring_parser
from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from ..errors import ConfigError, ParameterFault, SkillValidationError
from .ref_inlining import inline
from .type_hints import json_hint


@dataclass(frozen=True)
class _Input:
    parameter: Parameter
    hint: Any
    adapter: TypeAdapter[Any]

    @property
    def required(self) -> bool:
        default = self.parameter.default
        return (
            default.is_required() if isinstance(default, FieldInfo) else default is Parameter.empty
        )


@dataclass(frozen=True)
class FunctionSchema:
    """What a function takes and returns, as JSON Schema. Made by `describe`."""

    name: str
    description: str
    parameters_schema: dict[str, Any]
    returns_schema: dict[str, Any] | None
    _inputs: dict[str, _Input] = field(repr=False, compare=False)
    _extra: _Input | None = field(repr=False, compare=False)

    def coerce(self, json_params: Mapping[str, Any]) -> dict[str, Any]:
        """Turn JSON values into the models, enums and other objects that the hints name.

        Raises:
            SkillValidationError: A parameter is missing, unknown or does not fit its hint.
        """
        kwargs: dict[str, Any] = {}
        faults: list[ParameterFault] = []
        for name, value in json_params.items():
            if (known := self._inputs.get(name, self._extra)) is None:
                accepted = ", ".join(self._inputs) or "none"
                faults.append(ParameterFault(name, f"unknown parameter (it takes: {accepted})"))
                continue
            try:
                kwargs[name] = known.adapter.validate_python(value)
            except ValidationError as error:
                faults += [ParameterFault.at((name, *e["loc"]), e["msg"]) for e in error.errors()]
        for name, known in self._inputs.items():
            if name in json_params:
                continue
            if known.required:
                faults.append(ParameterFault(name, "is required"))
            elif isinstance(default := known.parameter.default, FieldInfo):
                kwargs[name] = default.get_default(call_default_factory=True)
        if faults:
            raise SkillValidationError.of(self.name, faults)
        return kwargs

    def take_positional(self, kwargs: dict[str, Any]) -> list[Any]:
        """Remove the positional-only arguments from `kwargs`, and return them in order."""
        return [
            kwargs.pop(name, known.parameter.default)
            for name, known in self._inputs.items()
            if known.parameter.kind is Parameter.POSITIONAL_ONLY
        ]


def describe(function: Callable[..., Any]) -> FunctionSchema:
    """Describe a function from its hints and its docstring (Google, NumPy or Sphinx style).

    A hint with no JSON form, or one that cannot be resolved, gives an unconstrained property.
    """
    source = _source(function)
    name = getattr(source, "__name__", type(source).__name__)
    signature = _signature(function, name)
    module = sys.modules.get(getattr(source, "__module__", ""))
    namespace = getattr(source, "__globals__", None) or getattr(module, "__dict__", {})
    docstring = docstring_parser.parse(inspect.getdoc(source) or "")
    documented = {
        arg.strip(" *\\"): entry.description
        for entry in docstring.params
        for arg in entry.arg_name.split(",")
    }

    inputs: dict[str, _Input] = {}
    extra = None
    for parameter in signature.parameters.values():
        if parameter.kind is Parameter.VAR_KEYWORD:
            extra = _read(parameter, namespace)
        elif parameter.kind is not Parameter.VAR_POSITIONAL:
            inputs[parameter.name] = _read(parameter, namespace)

    returns = None
    if signature.return_annotation is not Parameter.empty:
        adapter = TypeAdapter(json_hint(signature.return_annotation, namespace))
        returns = adapter.json_schema(mode="serialization", schema_generator=_Lenient)
        returns = inline(returns, returns.get("$defs", {}))
        if docstring.returns and docstring.returns.description:
            returns["description"] = _one_line(docstring.returns.description)

    description = (docstring.description or "").strip()
    parameters = _parameters_schema(inputs, extra, documented)
    return FunctionSchema(name, description, parameters, returns or None, inputs, extra)


class _Lenient(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}


def _source(function: Any) -> Any:
    """Find the function that holds the name, docstring and globals, beneath any wrappers."""
    function = inspect.unwrap(function)
    return _source(function.func) if isinstance(function, functools.partial) else function


def _signature(function: Callable[..., Any], name: str) -> inspect.Signature:
    try:
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            return inspect.signature(function, annotation_format=Format.FORWARDREF)
        return inspect.signature(function)
    except (TypeError, ValueError) as error:
        raise ConfigError(
            f"Cannot read the signature of {name} ({error}). Wrap it in a typed Python function."
        ) from error


def _read(parameter: Parameter, namespace: dict[str, Any]) -> _Input:
    hint: Any = Any if parameter.annotation is Parameter.empty else parameter.annotation
    if isinstance(parameter.default, FieldInfo):
        hint = Annotated[hint, parameter.default]
    hint = json_hint(hint, namespace)
    if parameter.default is None and hint is not Any:
        # `x: int = None` is common, and a schema must accept its own default.
        inner, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        if inner is not Any and type(None) not in (inner, *get_args(inner)):
            hint = Annotated[inner | None, *notes] if notes else inner | None
    return _Input(parameter, hint, TypeAdapter(hint))


def _parameters_schema(
    inputs: dict[str, _Input], extra: _Input | None, documented: Mapping[str, str | None]
) -> dict[str, Any]:
    every = {**inputs, "**": extra} if extra else inputs
    generated, shared = TypeAdapter.json_schemas(
        [(name, "validation", known.adapter) for name, known in every.items()],
        schema_generator=_Lenient,
    )
    properties = {}
    for name, known in inputs.items():
        schema = properties[name] = dict(generated[name, "validation"])
        if text := _own_description(known.hint) or documented.get(name):
            schema["description"] = _one_line(text)
        if not known.required:
            schema.update(_default(known.parameter.default))
    result: dict[str, Any] = {"type": "object", "properties": properties}
    if required := [name for name, known in inputs.items() if known.required]:
        result["required"] = required
    result["additionalProperties"] = (generated["**", "validation"] or True) if extra else False
    return inline(result, shared.get("$defs", {}))


def _own_description(hint: Any) -> str | None:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    texts = [note.description for note in notes if isinstance(note, FieldInfo) and note.description]
    return texts[-1] if texts else None


def _default(value: Any) -> dict[str, Any]:
    """Return the `default` keyword, or nothing for a value such as a sentinel or infinity."""
    try:
        plain = to_jsonable_python(value.default if isinstance(value, FieldInfo) else value)
        json.dumps(plain, allow_nan=False)
    except ValueError:
        return {}
    return {"default": plain}


def _one_line(text: str) -> str:
    return " ".join(text.split())
