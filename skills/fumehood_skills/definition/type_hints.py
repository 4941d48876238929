"""Reduces type hints to the part of them that JSON can express."""

import collections.abc
import sys
import types
import typing
from typing import Annotated, Any, Union, get_args, get_origin

import typing_extensions
from pydantic import Field, PydanticUserError, TypeAdapter
from pydantic.errors import PydanticUndefinedAnnotation
from pydantic.json_schema import GenerateJsonSchema


class _AnyUse(type):
    """Lets a missing name be used as hints use names: `pd.Series[str] | None`, `Doc("...")`."""

    def __getattr__(cls, name: str) -> "_AnyUse":
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, _: object) -> "_AnyUse":
        return cls

    def __call__(cls, *args: object, **kwargs: object) -> "_AnyUse":
        return cls


class _Opaque(metaclass=_AnyUse):
    """Stands for a type that has no JSON form, or that cannot be found."""


# Pydantic would pass a lazy iterator for an `Iterable`, and has no schema for a `Collection`.
_READ_AS_LIST = (collections.abc.Iterable, collections.abc.Collection)


def json_hint(hint: object, namespace: dict[str, Any]) -> Any:
    """Return a hint that pydantic can read, with `Any` for each part that has no JSON form."""
    return _or_any(_reduce(_resolve(hint, namespace), ()))


def _resolve(hint: object, namespace: dict[str, Any]) -> Any:
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    missing: dict[str, Any] = {}
    while True:
        try:
            return typing.get_type_hints(holder, namespace, missing, include_extras=True)["hint"]
        except NameError as error:
            if error.name is None or error.name in missing:
                return _Opaque
            # Linters move imports such as `Sequence` under TYPE_CHECKING.
            known = error.name in typing.__all__
            missing[error.name] = getattr(typing, error.name) if known else _Opaque
        except (AttributeError, SyntaxError, TypeError):
            return _Opaque


def _or_any(hint: Any) -> Any:
    return Any if hint is _Opaque else hint


def _reduce(hint: Any, enclosing: tuple[type, ...]) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is _Opaque or origin in (type, collections.abc.Callable):
        return _Opaque
    if origin is Annotated:
        return _reduce_annotated(hint, enclosing)
    if origin in (Union, types.UnionType):
        members = [m for a in arguments if (m := _reduce(a, enclosing)) is not _Opaque]
        if Any in members:
            return Any
        # `DataFrame | None` must not become "only null".
        return _Opaque if members in ([], [types.NoneType]) else Union[*members]
    if origin in (typing.Required, typing.NotRequired):
        return origin[_or_any(_reduce(arguments[0], enclosing))]
    if typing_extensions.is_typeddict(hint):
        return dict[str, Any] if hint in enclosing else _reduce_typed_dict(hint, enclosing)
    if isinstance(origin, type) and arguments:
        items = tuple(a if a is ... else _or_any(_reduce(a, enclosing)) for a in arguments)
        if origin in _READ_AS_LIST:
            hint = types.GenericAlias(list, items)
        elif items != arguments:
            hint = types.GenericAlias(origin, items)
    return hint if _has_json_form(hint) else _Opaque


def _reduce_annotated(hint: Any, enclosing: tuple[type, ...]) -> Any:
    inner, *notes = get_args(hint)
    notes = [Field(description=note) if isinstance(note, str) else note for note in notes]
    reduced = _reduce(inner, enclosing)
    if reduced is _Opaque and _has_json_form(hint):
        return hint  # Its `Annotated` metadata tells pydantic how to read the type.
    notes = [note for note in notes if note is not _Opaque]
    if reduced is _Opaque:
        texts = [text for note in notes if (text := getattr(note, "description", None))]
        return Annotated[Any, Field(description=texts[-1])] if texts else _Opaque
    return Annotated[reduced, *notes] if notes else reduced


def _reduce_typed_dict(hint: Any, enclosing: tuple[type, ...]) -> Any:
    """Rebuild it field by field: before Python 3.12, pydantic refuses `typing.TypedDict`."""
    namespace = getattr(sys.modules.get(hint.__module__), "__dict__", {})
    fields = {}
    for name, annotation in hint.__annotations__.items():
        field = _or_any(_reduce(_resolve(annotation, namespace), (*enclosing, hint)))
        marked = get_origin(field) in (typing.Required, typing.NotRequired)
        fields[name] = (
            field if marked or name in hint.__required_keys__ else typing.NotRequired[field]
        )
    make: Any = typing_extensions.TypedDict
    rebuilt = make(hint.__name__, fields)
    rebuilt.__doc__ = hint.__doc__
    return rebuilt


def _has_json_form(hint: Any) -> bool:
    if any(hint is plain for plain in (str, int, float, bool, types.NoneType)):
        return True  # Asking pydantic takes a millisecond, for each parameter at each start.
    try:
        TypeAdapter(hint).json_schema(schema_generator=_Probe)
    except (PydanticUserError, PydanticUndefinedAnnotation):
        return False
    return True


class _Probe(GenerateJsonSchema):
    """Counts a model as JSON even when one of its fields is not."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "object"}
